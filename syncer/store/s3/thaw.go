package s3

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync/atomic"

	"github.com/dustin/go-humanize"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// thawDays is how long a thawed copy stays readable, and is charged for.
const thawDays = 7

// announceThaw says how much is archived before any of it is asked for, since retrieval is charged by the byte.
func (s *Source) announceThaw(ctx context.Context) error {
	var count, bytes atomic.Int64
	err := s.List(ctx, func(objects []entry.Object) error {
		for i := range objects {
			if objects[i].Archived && !s.skips(objects[i].Key) && s.Filter.Judge(new(entryOf(&objects[i]))) == "" {
				count.Add(1)
				bytes.Add(objects[i].Size)
			}
		}
		return nil
	})
	if observer := s.opts.Pace.Observer; err == nil && count.Load() > 0 && observer != nil {
		observer.Noticed(fmt.Sprintf("%d objects of %s (%d bytes) are archived; those that the destination lacks are thawed, for %d days, and waited for",
			count.Load(), humanize.IBytes(uint64(bytes.Load())), bytes.Load(), thawDays))
	}
	return err
}

// thaw returns nil once the object can be read.
func (s *Source) thaw(ctx context.Context, object *objectBytes) error {
	// Some servers record an archive class and serve the bytes all the same.
	err := object.ReadAt(ctx, make([]byte, 1), 0)
	if !errors.Is(err, store.ErrArchived) || !s.Thaw {
		return err
	}
	ask := func(days int) error {
		r := s.object(http.MethodPost, entry.Key(object.version.Path))
		r.query = url.Values{"restore": {""}}
		return s.call(ctx, withDocument(r, struct {
			XMLName xml.Name `xml:"http://s3.amazonaws.com/doc/2006-03-01/ RestoreRequest"`
			Days    int      `xml:",omitempty"`
			Tier    string   `xml:"GlacierJobParameters>Tier"`
		}{Days: days, Tier: "Standard"}), nil)
	}
	if err = ask(thawDays); codeOf(err) == "InvalidArgument" {
		err = ask(0) // Intelligent-Tiering thaws for good, and refuses a number of days
	}
	if err == nil || codeOf(err) == "RestoreAlreadyInProgress" {
		return store.ErrThawing
	}
	return fmt.Errorf("ask for it to be thawed: %w", err)
}
