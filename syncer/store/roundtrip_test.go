package store

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"sync-agent/state/entry"
)

func TestMetadataGivesBackTheEntry(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		file := entry.Entry{
			Path: entry.Path([]byte{'a', byte(dice.IntN(256)), 'b'}),
			ModTime: entry.Time{
				Sec:  []int64{0, -1, 1, math.MinInt64, math.MaxInt64, dice.Int64N(1 << 33)}[dice.IntN(6)],
				Nsec: []int32{0, 1, 999_999_999, dice.Int32N(1e9)}[dice.IntN(4)],
			},
			Attrs: entry.Attrs{
				Mode: []uint32{entry.ModeFile, entry.ModeLink, entry.ModeDir}[dice.IntN(3)] | dice.Uint32N(0o10000), UID: dice.Uint32(), GID: dice.Uint32(),
				Xattrs: entry.PackXattrs(map[string]string{"user.a&=": string([]byte{0, byte(dice.IntN(256))})}),
			},
		}
		meta := MetaOf(&Content{Entry: file}, 2048)
		modified, _ := meta.ModTime()
		raw, hasRaw := meta.RawPath()
		if modified != file.ModTime || meta.Attrs() != file.Attrs || hasRaw == utf8.ValidString(string(file.Path)) || hasRaw && raw != file.Path {
			t.Fatalf("%+v does not come back from %v", file, meta.User)
		}
	}
}

func TestMetadataOfOtherToolsIsRead(t *testing.T) {
	for _, mode := range []string{"100644", "0100644", "33188"} {
		if got := (Meta{User: map[string]string{"mode": mode}}).Attrs().Mode; got != 0o100644 {
			t.Errorf("mode %s is read as %o", mode, got)
		}
	}
	for text, want := range map[string]entry.Time{"12": {Sec: 12}, "12.5": {Sec: 12, Nsec: 5e8}, "-0.25": {Sec: -1, Nsec: 75e7}} {
		if got, ok := (Meta{User: map[string]string{"mtime": text}}).ModTime(); got != want || !ok {
			t.Errorf("mtime %s is read as %v, want %v", text, got, want)
		}
	}
}

func TestExtendedAttributesThatDoNotFitAreMarkedAsLost(t *testing.T) {
	noise := make([]byte, 4096)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	file := entry.Entry{Path: "f", Attrs: entry.Attrs{Xattrs: entry.PackXattrs(map[string]string{"user.a": string(noise)})}}
	if meta := MetaOf(&Content{Entry: file}, 2048); !meta.XattrsLost() || !meta.Fits(2048) {
		t.Fatalf("the metadata is %v", meta.User)
	}
}

// The engine looks for a rival only where MayBeShared says so.
func TestKeysAreUTF8AndEveryCollisionIsForeseen(t *testing.T) {
	pieces := []string{"a", "/a", "\xff", "%FF", "\xe9", "é", "\xd6\xd0", "中", "\x81", "\\", LinkSuffix}
	for _, charset := range []string{"", "latin1", "gbk", "shift_jis"} {
		naming, err := entry.NewNaming(charset)
		if err != nil {
			t.Fatal(err)
		}
		dice, holders := rand.New(rand.NewPCG(1, 2)), map[entry.Key]entry.Entry{}
		for range 3000 {
			file := entry.Entry{Path: "f", Kind: entry.Kind(dice.IntN(2))}
			for range dice.IntN(4) {
				file.Path += entry.Path(pieces[dice.IntN(len(pieces))])
			}
			key := naming.Key(&file)
			if !utf8.ValidString(string(key)) || strings.ContainsRune(string(key), utf8.RuneError) || strings.Count(string(key), "/") != strings.Count(string(file.Path), "/") {
				t.Fatalf("in %q, %q has the key %q", charset, file.Path, key)
			}
			if rival, taken := holders[key]; taken && rival != file && !MayBeShared(key) {
				t.Fatalf("in %q, %q and %q share the key %q unforeseen", charset, file.Path, rival.Path, key)
			}
			holders[key] = file
		}
	}
}
