package catalog

import (
	"context"
	"errors"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// Presence says whether the bucket has a version's bytes.
type Presence string

const (
	VersionPresent  Presence = "present"
	VersionArchived Presence = "archived"
	VersionGone     Presence = "gone"
	// VersionUnknown comes with the error that kept it from being found out.
	VersionUnknown Presence = "unknown"
)

// maxComparedBytes is the largest object that is read to see whether it has a version's bytes under another ETag.
const maxComparedBytes = 16 << 20

// Presence asks as a restore would. The objects are those under the prefix of the entry's job.
func (v *Version) Presence(ctx context.Context, objects Objects) (Presence, error) {
	own := *v.Entry
	own.Key = own.Key[len(own.Log.Base):]
	if own.Size > maxComparedBytes && !own.Log.Copied {
		own.Parts = nil
	}
	content, err := OpenAsOf(ctx, objects, &own, Hint{Superseded: own.VersionID != "", Size: entry.UnknownSize})
	if errors.Is(err, store.ErrDenied) {
		content, err = OpenAsOf(ctx, objects, &own, Hint{Size: entry.UnknownSize}) // it may be the current one
	}
	switch {
	case errors.Is(err, errExpired), errors.Is(err, errNeverKept):
		return VersionGone, nil
	case err != nil:
		return VersionUnknown, err
	}
	defer content.Close()
	if content.Thaw != nil {
		return VersionArchived, nil
	}
	return VersionPresent, nil
}
