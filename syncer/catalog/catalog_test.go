package catalog

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zeebo/xxh3"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/events"
	"sync-agent/syncer/store"
	"sync-agent/syncer/store/memory"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type bucket struct{ objects map[entry.Key][]byte }

func (b bucket) List(_ context.Context, prefix, after entry.Key, byFolder bool, visit func([]entry.Object, []entry.Key) bool) error {
	var objects []entry.Object
	var folders []entry.Key
	for _, key := range slices.Sorted(maps.Keys(b.objects)) {
		rest, under := strings.CutPrefix(string(key), string(prefix))
		name, _, deeper := strings.Cut(rest, "/")
		switch {
		case !under || key <= after:
		case byFolder && deeper:
			folders = append(folders, prefix+entry.Key(name)+"/")
		default:
			objects = append(objects, entry.Object{Key: key})
		}
	}
	visit(objects, slices.Compact(folders))
	return nil
}

func (b bucket) Head(_ context.Context, key entry.Key) (*store.Head, error) {
	body, found := b.objects[key]
	if !found {
		return nil, store.ErrNotFound
	}
	return &store.Head{Object: entry.Object{Key: key, Size: int64(len(body))}}, nil
}

func (b bucket) Read(_ context.Context, object entry.Ref, p []byte, offset int64) error {
	copy(p, b.objects[object.Key][offset:])
	return nil
}

// job is a state whose records change at will, and its catalog.
type job struct {
	t           testing.TB
	state       *state.DB
	destination *memory.Store
	keeper      *Keeper
}

func newJob(t testing.TB) *job {
	db, err := state.Open(state.Options{Identity: state.Identity{Source: "/a", Destination: "b"}, StateDir: t.TempDir(), Catalog: true})
	must(t, err)
	t.Cleanup(func() { db.Close() })
	identity, err := db.Job()
	must(t, err)
	j := &job{t: t, state: db, destination: memory.New(memory.Bucket())}
	j.keeper = NewKeeper(Keeper{
		Settings:    Settings{Bucket: bucket{}, Filters: []byte("{}")},
		State:       db,
		Destination: j.destination,
		Tracker:     events.NewTracker(events.Nobody{}),
		IsMass:      func(state.Deletions) bool { return false },
	}, identity)
	_, err = j.keeper.Review(t.Context())
	must(t, err)
	return j
}

func stored(path entry.Path, size int64) state.Outcome {
	record := &entry.Record{Entry: entry.Entry{Path: path, Size: size}, Key: entry.Key(path), DestETag: fmt.Sprintf("%032x", size)}
	return state.Outcome{Task: &state.Task{Notice: state.Notice{Path: path}}, Effect: entry.Stored, Record: record}
}

func outcome(path entry.Path, effect entry.Effect) state.Outcome {
	return state.Outcome{Task: &state.Task{Notice: state.Notice{Path: path}}, Effect: effect}
}

func (j *job) commit(outcomes ...state.Outcome) {
	_, err := j.state.Commit(outcomes)
	must(j.t, err)
}

func (j *job) publish() {
	now := time.Now()
	must(j.t, j.keeper.Publish(j.t.Context(), Departures{GoneBy: now, Known: now}))
}

func (j *job) bucket() bucket {
	b := bucket{objects: map[entry.Key][]byte{}}
	for key, body := range j.destination.Files() {
		b.objects[entry.Key(key)] = []byte(body)
	}
	return b
}

func describe(fate entry.Fate, size int64) string { return fmt.Sprint(fate, " ", size) }

// contents reads a catalog in all three ways, which must agree.
func contents(t testing.TB, opts Options) map[entry.Key]string {
	t.Helper()
	c, err := Open(t.Context(), opts)
	must(t, err)
	defer c.Close()
	if len(c.Faults) > 0 {
		t.Fatal(c.Faults[0])
	}
	all := map[entry.Key]string{}
	must(t, c.Walk(t.Context(), func(e *Entry) error {
		all[e.Key] = describe(e.Fate, e.Size)
		found, err := c.Find(t.Context(), e.Key)
		must(t, err)
		children, err := c.Children(t.Context(), entry.Key(e.Path.Parent()), e.Key, 1)
		for _, other := range []*Entry{found.Best(""), children[0]} {
			if other.Key != e.Key || describe(other.Fate, other.Size) != all[e.Key] {
				t.Fatalf("%s is found as %+v, and walked as %+v", e.Key, other.Change, e.Change)
			}
		}
		return err
	}))
	return all
}

func TestACatalogEqualsItsIndexAtEveryHead(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 2))
	j := newJob(t)
	want := map[entry.Key]string{}
	past := map[time.Time]map[entry.Key]string{}
	for round := range 150 {
		for range []int{1, 1, 3, 40}[dice.IntN(4)] {
			path := entry.Path([]string{"", "a/", "a/b/", "a-/", "ab/"}[dice.IntN(5)] + fmt.Sprint("f", dice.IntN(30)))
			record, err := j.state.Lookup(path)
			must(t, err)
			switch choice := dice.IntN(4); {
			case choice == 0 && record != nil:
				j.commit(outcome(path, entry.Left))
				want[record.Key] = describe(entry.Departed, record.Size)
			case choice == 1:
				j.commit(outcome(path, entry.Forgotten))
				delete(want, entry.Key(path))
			default:
				j.commit(stored(path, int64(round)))
				want[entry.Key(path)] = describe(entry.Live, int64(round))
			}
		}
		if round == 100 {
			must(t, j.state.DistrustCatalog())
		}
		j.publish()
		if round%10 == 9 {
			past[time.Now()] = maps.Clone(want)
		}
	}
	b := j.bucket()
	for moment, want := range past {
		if got := contents(t, Options{Bucket: b, At: moment}); !maps.Equal(got, want) {
			t.Fatalf("the catalog has\n%v, want\n%v", got, want)
		}
	}
	below := contents(t, Options{Bucket: b, Prefix: "a/"})
	for key, described := range want {
		if rest, isBelow := strings.CutPrefix(string(key), "a/"); isBelow && below[entry.Key(rest)] == described {
			delete(below, entry.Key(rest))
		} else if isBelow {
			t.Errorf("%s is not found from its folder", key)
		}
	}
	if len(below) > 0 {
		t.Errorf("the folder also has %v", below)
	}
}

func TestAJournalLargerThanMemoryKeepsEachKeysLastChange(t *testing.T) {
	j := newJob(t)
	long := strings.Repeat("x", 2000)
	want := map[entry.Key]string{}
	for round := range int64(3) {
		var outcomes []state.Outcome
		for i := range runBytes / len(long) / 2 {
			path := entry.Path(fmt.Sprint(i%7, "/", i, long))
			outcomes = append(outcomes, stored(path, round))
			want[entry.Key(path)] = describe(entry.Live, round)
		}
		j.commit(outcomes...)
	}
	j.publish()
	b := j.bucket()
	if got := contents(t, Options{Bucket: b}); !maps.Equal(got, want) || len(b.objects) != 1 {
		t.Fatalf("%d objects have %d entries, want one with the last of %d", len(b.objects), len(got), len(want))
	}
}

func TestAChainStaysShortAndItsWritesFollowTheChanges(t *testing.T) {
	dice := rand.New(rand.NewPCG(3, 4))
	for name, size := range map[string]func() int64{
		"one change at a time": func() int64 { return 1 },
		"any sizes":            func() int64 { return 1 << dice.IntN(12) },
	} {
		var chain []link
		var changes, written int64
		// That is a month of a daemon that never rests.
		for range 31 * 24 * time.Hour / period {
			head := link{Changes: size()}
			changes += head.Changes
			kept := keptLinks(chain, head.Changes)
			for _, taken := range chain[kept:] {
				head.Changes += taken.Changes
			}
			written += head.Changes
			if chain = append(chain[:kept], head); len(chain) > maxChain {
				t.Fatalf("%s: the chain has %d links", name, len(chain))
			}
		}
		if written > 10*changes {
			t.Errorf("%s: each change is written %d times", name, written/changes)
		}
	}
}

func TestSpansCover(t *testing.T) {
	spans := []entry.Span{{After: "f", Through: "m"}, {Through: "c"}, {After: "b", Through: "f"}, {After: "p"}}
	for wanted, want := range map[entry.Span]bool{
		{}: false, {Through: "m"}: true, {After: "d", Through: "n"}: false, {After: "p"}: true, {After: "m", Through: "q"}: false,
	} {
		if cover(spans, wanted) != want {
			t.Errorf("%v is covered: %t", wanted, !want)
		}
	}
}

func TestANameHoldsItsSpanHoweverLong(t *testing.T) {
	long := entry.Key(strings.Repeat("é", 100))
	written := time.Unix(1e9, 7)
	for _, span := range []entry.Span{{}, {Through: "b"}, {After: long + "a", Through: long + "c"}} {
		text := newName(written, span, []byte("secret"))
		parsed, ok := parseName(text)
		if !ok || len(text) > 255 || !parsed.written.Equal(written) || !cover([]entry.Span{parsed.span}, span) {
			t.Errorf("%q is read as %+v", text, parsed)
		}
	}
}

// sealed is a segment with the right checksums for whatever it holds.
func sealed(t testing.TB, changes []byte, index string) []byte {
	var out bytes.Buffer
	w := &segmentWriter{to: &out, open: changes, last: entry.PackedChange{0}}
	if split, err := entry.SplitChanges(changes); err == nil && len(split) > 0 {
		w.last = split[len(split)-1]
	}
	if index == "" {
		must(t, w.end(Header{Claims: Claims{Job: "j"}}))
		return out.Bytes()
	}
	must(t, w.endBlock())
	compressed := compressor().EncodeAll([]byte(index), nil)
	tail := binary.BigEndian.AppendUint32(compressed, uint32(len(compressed)))
	tail = binary.BigEndian.AppendUint64(tail, xxh3.Hash(compressed))
	return slices.Concat(out.Bytes(), binary.BigEndian.AppendUint32(tail, format), []byte(magic))
}

// readAll returns the number of entries, or the fault.
func readAll(t *testing.T, object []byte, prefix entry.Key) (entries int, fault error) {
	key := folderOf("j") + entry.Key(newName(time.Unix(1e9, 0), entry.Span{}, nil))
	c, err := Open(t.Context(), Options{Bucket: bucket{objects: map[entry.Key][]byte{key: object}}, Prefix: prefix})
	must(t, err)
	defer c.Close()
	if len(c.Faults) > 0 {
		return 0, c.Faults[0]
	}
	err = c.Walk(t.Context(), func(e *Entry) error {
		entries++
		e.FileID()
		namesakes(e.Key)
		found, err := c.Find(t.Context(), e.Key)
		if err == nil && found.Best("") == nil {
			t.Fatalf("%q is walked, and cannot be found", e.Key)
		}
		return err
	})
	if _, isFault := errors.AsType[*Fault](err); err != nil && !isFault {
		t.Fatalf("%v is no fault of the catalog's", err)
	}
	return entries, err
}

func sampleChanges() (packed []byte) {
	for _, change := range []entry.Change{
		{Record: entry.Record{Key: "a/", Entry: entry.Entry{Path: "a/", Kind: entry.ImpliedDir}}},
		{Record: entry.Record{Key: "gone"}, Fate: entry.Dropped},
		{Record: entry.Record{Key: "a/%FF", DestETag: "e-2", Entry: entry.Entry{Path: "a/\xff", Size: 9, Links: 2, Inode: 7}}},
		{Record: entry.Record{Key: "a/l.rclonelink", Target: "t", Entry: entry.Entry{Path: "a/l", Kind: entry.Link}}, Fate: entry.Departed},
	} {
		packed = change.Pack(packed)
	}
	return packed
}

func TestEveryChangedOrMissingByteOfASegmentShows(t *testing.T) {
	object := sealed(t, sampleChanges(), "")
	if entries, err := readAll(t, object, ""); entries != 3 || err != nil {
		t.Fatalf("the sound segment gives %d entries and %v", entries, err)
	}
	for i := range object {
		flipped := slices.Clone(object)
		flipped[i] ^= 0x10
		for _, damaged := range [][]byte{flipped, object[:i], object[i+1:]} {
			if _, err := readAll(t, damaged, ""); err == nil {
				t.Fatalf("damage at byte %d of %d does not show", i, len(object))
			}
		}
	}
}

// The checksums are made to fit, so that the fuzzer gets past them.
func FuzzReader(f *testing.F) {
	f.Add(sampleChanges(), "")
	f.Add([]byte{}, `{"job":"j","chain":[{"name":"../x"}],"span":{"after":"a"},"blocks":[]}`)
	f.Add(sampleChanges(), `{"job":"j","blocks":[{"last":"a","size":-1,"sum":"1"}]}`)
	f.Fuzz(func(t *testing.T, changes []byte, index string) {
		for _, prefix := range []entry.Key{"", "a/"} {
			_, _ = readAll(t, sealed(t, changes, index), prefix) // a fault is as good an answer as any
		}
	})
}
