// Package memory is a store that keeps its objects in memory, for tests. It is both a
// store.Destination and a store.Source, and behaves as its traits say: like a bucket,
// or like a directory.
//
//	bucket := memory.New(memory.Bucket())
//	bucket.Set("report.txt", "someone else's")
//	bucket.SetHook(func(call memory.Call) error {
//		if call.Op == memory.Put && call.Done {
//			return errReplyLost
//		}
//		return nil
//	})
package memory

import (
	"context"
	"crypto/rand"
	"sync"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
	"sync-agent/watcher/filter"
)

type Options struct {
	// Traits are acted on. A store that is not Conditional, for one, ignores conditions.
	Traits store.Traits
	// Limits are enforced. With a MaxCopySize of zero, the store copies nothing.
	Limits store.Limits
	// Folding says which names the store takes for one. A name keeps its first spelling.
	Folding entry.Folding
	// Versioned gives each write a version ID. Older versions are not kept.
	Versioned bool
	// Filter is what the store leaves out as a source. It may be nil.
	Filter *filter.Filter
	// Source is asked by Prune which folders to keep. If it is nil, none is kept.
	Source store.Source
	// Now dates the objects. If it is nil, time.Now does.
	Now func() time.Time
}

// Bucket is the options for a store like Amazon S3, but with parts as small as one likes.
func Bucket() Options {
	return Options{
		Traits: store.Traits{KeepsMetadata: true, ETagIsContent: true, Conditional: true},
		Limits: store.Limits{
			Checksum: entry.CRC64NVME, MinPartSize: 1, MaxPartSize: 5 << 30, MaxParts: 10_000,
			MaxObjectSize: 5 << 40, MaxCopySize: 5 << 30, CopiesParts: true, MetadataBytes: 2048,
		},
	}
}

// Directory is the options for a store like a directory of this machine.
func Directory() Options {
	return Options{
		Traits: store.Traits{Hierarchical: true, CheapToReread: true, Conditional: true},
		Limits: store.Limits{
			Checksum: entry.CRC64NVME, MinPartSize: 1, MaxPartSize: 5 << 30, MaxParts: 1 << 20,
			MaxObjectSize: store.MaxObjectBytes,
		},
	}
}

// Store may be used from several goroutines at once.
type Store struct {
	opts    Options
	account *account
	name    string

	mu      sync.Mutex
	objects map[entry.Key]*object // by folded key
	uploads map[string]*upload    // by ID
	serial  uint64                // counts writes and uploads
	hook    Hook
}

var (
	_ store.Destination = (*Store)(nil)
	_ store.Source      = (*Store)(nil)
)

// account is the stores that can copy from one another.
type account struct {
	name string

	mu     sync.Mutex
	stores map[string]*Store
}

func New(opts Options) *Store {
	return newStore(opts, &account{name: rand.Text(), stores: map[string]*Store{}})
}

// NewSibling returns another store on the same server, so that each can copy the other's objects.
func (s *Store) NewSibling(opts Options) *Store { return newStore(opts, s.account) }

func newStore(opts Options, account *account) *Store {
	if opts.Now == nil {
		opts.Now = time.Now
	}
	if opts.Filter == nil {
		opts.Filter, _ = filter.New(filter.Options{}) // only a pattern can be wrong
	}
	s := &Store{
		opts: opts, account: account, name: rand.Text(),
		objects: map[entry.Key]*object{}, uploads: map[string]*upload{},
	}
	account.mu.Lock()
	defer account.mu.Unlock()
	account.stores[s.name] = s
	return s
}

func (s *Store) Traits() store.Traits { return s.opts.Traits }
func (s *Store) Limits() store.Limits { return s.opts.Limits }

func (*Store) BatchDeleter() store.BatchDeleter { return nil }

// KeepsVersions is false: the store numbers its versions, but holds only the latest.
func (*Store) KeepsVersions(context.Context) (bool, error) { return false, nil }

func (s *Store) Check(ctx context.Context) error { return s.do(ctx, Check, "", nothing) }

func (s *Store) Finish(ctx context.Context) error { return s.do(ctx, Finish, "", nothing) }

// Flush makes its one try even if ctx has ended, as a directory's does.
func (s *Store) Flush(ctx context.Context) error {
	return s.do(context.WithoutCancel(ctx), Flush, "", nothing)
}

func nothing() error { return nil }

// FindFolding needs a sample unless the store is CheapToReread.
func (s *Store) FindFolding(ctx context.Context, known entry.Folding, sample entry.Key) (entry.Folding, error) {
	if sample == "" && !s.opts.Traits.CheapToReread {
		return known, nil
	}
	if err := s.do(ctx, FindFolding, sample, nothing); err != nil {
		return known, err
	}
	if known.Case == entry.Unknown {
		known.Case = entry.AnswerOf(s.opts.Folding.Case == entry.Yes)
	}
	if known.Unicode == entry.Unknown {
		known.Unicode = entry.AnswerOf(s.opts.Folding.Unicode == entry.Yes)
	}
	return known, nil
}
