package keytree

import (
	"context"
	"math/rand/v2"
	"strings"
	"testing"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/store"
	"sync-agent/watcher/filter"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestASubstituteFitsAndReadsBack(t *testing.T) {
	long := strings.Repeat("é", 99) + "%" + strings.Repeat("é", 99) + ".pdf"
	for _, test := range []struct {
		name string
		role Role
		want string // its start, if it is shortened
	}{
		{"", Unfit, "%"}, {".", Unfit, "%2E"}, {"..", Unfit, "%2E%2E"}, {"5%\x00", Unfit, "5%25%00"},
		{"", BesideFolder, "%%file"}, {"50%", BesideFolder, "50%25%file"}, {"a%file", BesideFolder, "a%25file%file"},
		{".", Link, "%2E%link"}, {"taken", Link, "taken%link%%"}, {long, Unfit, strings.Repeat("é", 99) + "%~"},
	} {
		got, err := Substitute(test.name, test.role, func(name string) (bool, error) {
			return name == "taken%link/" || name == "taken%link%.rclonelink", nil
		})
		must(t, err)
		name, whole, ok := Original(got)
		isRight := got == test.want && name == test.name
		if !whole {
			isRight = strings.HasPrefix(got, test.want) && strings.HasSuffix(got, ".pdf") && strings.HasPrefix(test.name, name)
		}
		if !isRight || !ok || !Fits(got) {
			t.Errorf("%q becomes %q, which reads as %q; want %q", test.name, got, name, test.want)
		}
	}
}

func TestAnyKeysGetPathsOfTheirOwn(t *testing.T) {
	pieces := []string{"a", "a", ".", "/", "/", "/", "\x00", "%", "%2E", "%file", "%link", ".rclonelink", "_$folder$", strings.Repeat("n", 130)}
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		sizes := map[entry.Key]int64{}
		for range 120 {
			var key entry.Key
			for range 1 + random.IntN(4) {
				key += entry.Key(pieces[random.IntN(len(pieces))])
			}
			sizes[key] = random.Int64N(3)
		}
		wantTree(t, seed, sizes, surveyOf(t, sizes))
	}
}

func surveyOf(t *testing.T, sizes map[entry.Key]int64) *Names {
	listed, err := state.NewInventory()
	must(t, err)
	defer listed.Close()
	for key, size := range sizes {
		must(t, listed.AddAll([]entry.Object{{Key: key, Size: size}}))
	}
	names, err := Survey(t.Context(), Bucket{
		Listed: listed,
		Filter: &filter.Filter{},
		Head:   func(context.Context, entry.Key) (*store.Head, error) { return &store.Head{}, nil },
		InTree: func(context.Context, entry.Key) (entry.Answer, error) { return entry.Unknown, nil },
	})
	must(t, err)
	return names
}

// wantTree requires that each object with bytes is a file that leads back to it, and that no name is taken twice.
func wantTree(t *testing.T, seed uint64, sizes map[entry.Key]int64, names *Names) {
	files := map[entry.Path]entry.Key{}
	folders := map[entry.Path]bool{}
	for key, size := range sizes {
		isFile := false
		for _, item := range names.AppendInTree(nil, entry.Item{Entry: entry.Entry{Path: entry.Path(key), Size: size}}) {
			for dir, _ := item.Path.Split(); dir != entry.Root; dir = dir.Parent() {
				folders[dir.Bare()] = true
			}
			if item.Path.IsDir() {
				continue
			}
			isFile = true
			onDisk := entry.Path(strings.TrimSuffix(string(item.Path), entry.LinkSuffix))
			other, taken := files[onDisk]
			if back, found := names.KeyOf(item.Path); taken || !found || back != entry.Path(key) || !Fits(lastName(onDisk)) || onDisk.IsDir() {
				t.Errorf("seed %d: %q is at %q, which leads to %q, and is also the path of %q", seed, key, item.Path, back, other)
			}
			files[onDisk] = key
		}
		if size > 0 && !isFile {
			t.Errorf("seed %d: the bytes of %q are nowhere", seed, key)
		}
	}
	for folder := range folders {
		if key, isFile := files[folder]; isFile || !Fits(lastName(folder+"/")) {
			t.Errorf("seed %d: the folder %q does not fit, or is also the path of %q", seed, folder, key)
		}
	}
}
