package s3

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
)

const (
	// listingLasts is for how long a listing may wait for its deletion.
	listingLasts = time.Second
	largestPage  = 1000
	// foreignTries is how often a batch is sent while a gateway says that the server is busy.
	foreignTries = 3
)

// batchDeleter is a bucket as a store.BatchDeleter.
type batchDeleter struct{ bucket *Bucket }

func (b *Bucket) BatchDeleter() store.BatchDeleter { return batchDeleter{bucket: b} }

// Takes leaves out a marker too, which to a server on a file system is the folder itself.
func (d batchDeleter) Takes(key entry.Key) bool {
	b := d.bucket
	full := b.fullKey(key)
	mayBeMisspelled := strings.Contains(lossySpelling(full), replacement) || isUnclean(full) || b.suspectNames(key) != nil
	return !entry.Path(key).IsDir() && !mayBeMisspelled && survivesXML(full) && !b.provider.holdsHDFSBlocks(full)
}

func (d batchDeleter) ListAmong(ctx context.Context, keys []entry.Key) (found *store.Listing, err error) {
	err = d.bucket.opts.Pace.Do(ctx, 0, func() (err error) {
		found, err = d.bucket.tryListingAmong(ctx, keys)
		return err
	})
	return found, unlessOfOneFile(ctx, err)
}

// tryListingAmong asks for a page that has room for as many other keys. A longer one would only be older when it arrives.
func (b *Bucket) tryListingAmong(ctx context.Context, keys []entry.Key) (*store.Listing, error) {
	first := keys[0]
	folder := sharedFolder(first, keys[len(keys)-1])
	l := listing{prefix: b.fullKey(folder), pageSize: min(2*len(keys), largestPage)}
	// A listing starts after its marker.
	_, width := utf8.DecodeLastRuneInString(string(first))
	if before := first[:len(first)-width]; before != folder {
		l.marker = b.fullKey(before)
	}
	asked := time.Now()
	result, err := b.tryListing(ctx, &l)
	if err != nil {
		return nil, err
	}
	if err := result.validate(l.prefix); err != nil {
		return nil, err
	}
	found := &store.Listing{Keys: keys, Objects: map[entry.Key]entry.Object{}, Received: time.Now()}
	found.ClockAhead = clockAhead(result.date, asked, found.Received)
	last := first
	for _, object := range newPager(b, l).pageOf(result).Objects {
		found.Objects[object.Key] = object
		last = max(last, object.Key)
	}
	beyond := slices.IndexFunc(keys, func(key entry.Key) bool { return key > last })
	if result.IsTruncated && beyond > 0 {
		found.Keys = keys[:beyond]
	}
	return found, nil
}

// sharedFolder is the deepest one that has both keys.
func sharedFolder(a, b entry.Key) entry.Key {
	folder := entry.Path(a).Parent()
	for !strings.HasPrefix(string(b), string(folder)) {
		folder = folder.Parent()
	}
	return entry.Key(folder)
}

// clockAhead is zero if a reply's Date, which has whole seconds, fits this machine's clock. Otherwise it errs low.
func clockAhead(date string, asked, received time.Time) time.Duration {
	answered, err := http.ParseTime(date)
	fits := answered.After(asked.Add(-time.Second)) && !answered.After(received)
	if err != nil || fits {
		return 0
	}
	return answered.Sub(received)
}

func (d batchDeleter) DeleteListed(ctx context.Context, listed *store.Listing, keys []entry.Key) ([]entry.Key, error) {
	b := d.bucket
	batch := &deletionBatch{bucket: b, listed: listed, keys: slices.Clone(keys), answers: batchAnswers{}}
	ctx = pace.Urgent(ctx) // the listing ages while it waits
	err := b.opts.Pace.Do(ctx, 0, func() error { return batch.try(ctx) })
	return batch.deleted(), unlessOfOneFile(ctx, err)
}

// deletionBatch is one DeleteObjects, over all its tries.
type deletionBatch struct {
	bucket  *Bucket
	listed  *store.Listing
	keys    []entry.Key
	sent    int
	answers batchAnswers
}

// try takes no refusal of the batch for an outage, since a gateway may block just this
// request. If the endpoint is down, the single deletions will find that out.
func (d *deletionBatch) try(ctx context.Context) error {
	b := d.bucket
	if d.sent > 0 || time.Since(d.listed.Received) > listingLasts {
		latest, err := b.tryListingAmong(ctx, d.listed.Keys)
		if err != nil {
			return err
		}
		d.keys = slices.DeleteFunc(d.keys, func(key entry.Key) bool { return !d.mayStillDelete(key, latest) })
	}
	if len(d.keys) == 0 {
		return nil
	}
	d.sent++
	err := b.try(ctx, b.deleteObjectsOperation(d.identifiers(), d.answers))
	if entry.ClassOf(err) == entry.ThisEndpoint || d.sent >= foreignTries && errors.Is(err, pace.ErrForeignReply) {
		return &entry.Failure{Class: entry.ThisFile, Err: err}
	}
	return err
}

// mayStillDelete is also true of a key that an unanswered try seems to have freed. Only the server's word counts a deletion.
func (d *deletionBatch) mayStillDelete(key entry.Key, latest *store.Listing) bool {
	now, isThere := latest.Objects[key]
	if !isThere {
		mayNotHaveReached := len(latest.Keys) == 1 // a listing has its first key even then
		return d.sent > 0 && !mayNotHaveReached && slices.Contains(latest.Keys, key)
	}
	before := d.listed.Objects[key]
	return now.ETag == before.ETag && now.Size == before.Size && now.Modified.Equal(before.Modified)
}

func (d *deletionBatch) identifiers() []types.ObjectIdentifier {
	objects := make([]types.ObjectIdentifier, len(d.keys))
	for i, key := range d.keys {
		objects[i].Key = new(d.bucket.fullKey(key))
		if d.bucket.provider.ConditionalDelete {
			objects[i].ETag = new(d.listed.Objects[key].ETag) // Amazon's example has no quotes here
		}
	}
	return objects
}

// deleted goes by keys alone, since a server may name the version that it has hidden.
func (d *deletionBatch) deleted() []entry.Key {
	isGone := map[string]bool{}
	for name, refusal := range d.answers {
		isGone[name.key] = refusal == nil || refusal.Code == "NoSuchKey" // as under a condition
	}
	return slices.DeleteFunc(d.keys, func(key entry.Key) bool { return !isGone[d.bucket.fullKey(key)] })
}
