package catalog

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
)

func hour(n int) time.Time { return time.Date(2027, 3, 1, n, 0, 0, 0, time.Local) }

func (b bucket) putHead(t *testing.T, written time.Time, writer byte, claims Claims) {
	var packed bytes.Buffer
	must(t, (&segmentWriter{to: &packed}).end(Header{Claims: claims, Written: written}))
	b.objects[folderOf(claims.Job)+entry.Key(newName(written, claims.Span, []byte{writer}))] = packed.Bytes()
}

func (b bucket) putThinning(t *testing.T, kept ...time.Time) {
	key, content, err := NewThinning("", "a", &Thinning{Since: hour(1), Kept: kept})
	must(t, err)
	b.objects[key] = content
}

func TestReadersTakeOnlyTheMomentsThatAllPrunesHaveKept(t *testing.T) {
	t.Parallel()
	b := bucket{objects: map[entry.Key][]byte{}}
	for n := 1; n <= 8; n++ {
		b.putHead(t, hour(n), 1, Claims{Job: "a", Complete: true})
	}
	b.putThinning(t, hour(2), hour(3), hour(6))
	b.putThinning(t, hour(2), hour(4), hour(6), hour(7))

	for asked, want := range []int{0, 0, 2, 2, 2, 2, 6, 7, 8} {
		c, err := Open(t.Context(), Options{Bucket: b, At: hour(asked).Add(time.Minute)})
		must(t, err)
		got := 0
		if len(c.logs) > 0 {
			got = c.logs[0].Header.Written.Local().Hour()
		}
		if got != want || (len(c.Pruned) > 0) != (asked == 1) {
			t.Errorf("hour %d gives hour %d, want %d; pruned: %v", asked, got, want, c.Pruned)
		}
		c.Close()
	}
	moments, err := LastMoments(t.Context(), Options{Bucket: b}, Hour, time.Time{})
	if want := []time.Time{hour(8), hour(7), hour(6), hour(2)}; err != nil || !slices.EqualFunc(moments, want, time.Time.Equal) {
		t.Errorf("the moments are %v (%v), want %v", moments, err, want)
	}
}

func TestALedgerHasEveryHeadThatAReaderOpens(t *testing.T) {
	t.Parallel()
	spans := []entry.Span{{}, {Through: "g"}, {After: "g"}, {After: "g", Through: "p"}, {After: "p"}}
	random := rand.New(rand.NewPCG(1, 0))
	for range 20 {
		b := bucket{objects: map[entry.Key][]byte{}}
		for n := range 12 {
			writer := random.IntN(2 * len(spans))
			b.putHead(t, hour(n), byte(writer), Claims{Job: "a", Span: spans[writer%len(spans)], Complete: random.IntN(4) > 0})
		}
		ledgers, err := ReadLedgers(t.Context(), Options{Bucket: b}, func(entry.Key, []state.Mention) error { return nil })
		must(t, err)
		for _, moment := range ledgers[0].Moments() {
			c, err := Open(t.Context(), Options{Bucket: b, At: moment})
			must(t, err)
			heads := ledgers[0].HeadsAt(moment)
			same := slices.EqualFunc(heads, c.logs, func(s *Segment, l *Log) bool { return s.name.text == l.head.text })
			if !same {
				t.Fatalf("at %v the ledger has %d heads, and a reader other %d", moment, len(heads), len(c.logs))
			}
			c.Close()
		}
	}
}
