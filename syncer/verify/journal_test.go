package verify

import (
	"testing"
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
)

func TestWhichEarlierProofsAreBuiltOn(t *testing.T) {
	now := time.Now()
	fresh := state.Proof{Stamp: entry.Digest{1}, Compared: now}
	for name, c := range map[string]struct {
		earlier         state.Proof
		needsHash, want bool
	}{
		"yesterday's":         {state.Proof{Stamp: fresh.Stamp, Compared: now.Add(-24 * time.Hour)}, false, true},
		"of another version":  {state.Proof{Stamp: entry.Digest{2}, Compared: now}, false, false},
		"too old":             {state.Proof{Stamp: fresh.Stamp, Compared: now.Add(-proofLifetime)}, false, false},
		"from the future":     {state.Proof{Stamp: fresh.Stamp, Compared: now.Add(time.Hour)}, false, false},
		"of too many bytes":   {state.Proof{Stamp: fresh.Stamp, Compared: now, Bytes: 11}, false, false},
		"without a hash":      {state.Proof{Stamp: fresh.Stamp, Compared: now}, true, false},
		"with the hash asked": {state.Proof{Stamp: fresh.Stamp, Compared: now, Hash: make([]byte, 32)}, true, true},
	} {
		if got := mayBuildOn(&c.earlier, &fresh, 10, c.needsHash); got != c.want {
			t.Errorf("a proof that is %s: got %v", name, got)
		}
	}
}

func TestWhenAListingSparesALookAtAProvenObject(t *testing.T) {
	object := entry.Object{Size: 10, Modified: time.Unix(1000, 0)}
	later := object.Modified.Add(time.Minute)
	for name, c := range map[string]struct {
		earlier state.Proof
		want    bool
	}{
		"whole":                   {state.Proof{Bytes: 10, HasAttrs: true, Compared: later}, true},
		"of a part":               {state.Proof{Bytes: 4, HasAttrs: true, Compared: later}, false},
		"helped by a catalog":     {state.Proof{Bytes: 10, Compared: later}, false},
		"of the object's own age": {state.Proof{Bytes: 10, HasAttrs: true, Compared: object.Modified.Add(time.Second)}, false},
	} {
		if got := listingVouches(&c.earlier, &object); got != c.want {
			t.Errorf("a proof that is %s: got %v", name, got)
		}
	}
}
