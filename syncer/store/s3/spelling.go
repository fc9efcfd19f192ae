package s3

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// A server on a file system may store a key under another name, or where no listing shows it,
// and answer as if it had not. Where the profile or the server's replies say so, such a key is
// never sent. On any other server it counts only if a listing gives it back.

// software is a server program that keeps some names for itself.
type software string

const (
	minio     software = "MinIO"
	seaweedFS software = "SeaweedFS"
	versity   software = "VersityGW"
)

// ownerOf gives the software that keeps a name for itself, if any does. A folder's name ends in a slash.
func ownerOf(name string) software {
	switch {
	case strings.HasSuffix(strings.TrimSuffix(name, "/"), "__XLDIR__"):
		return minio // its spelling of a folder's marker
	case name == ".uploads/", strings.HasSuffix(name, ".versions/"):
		return seaweedFS
	case name == ".sgwtmp/":
		return versity
	}
	return ""
}

// learnSoftware looks at listings and refusals, one of which comes before any write that it matters to.
func (b *Bucket) learnSoftware(r *reply) {
	isListingOrRefusal := r.root != "" || r.refuses()
	if !isListingOrRefusal || b.learned.software.Load() != nil {
		return
	}
	server := strings.ToLower(r.header.Get("Server"))
	// A proxy replaces Server, but passes these on.
	switch {
	case r.header.Get("X-Minio-Error-Code") != "":
		server = "minio"
	case r.hasSeaweedFSRequestID():
		server = "seaweedfs"
	}
	for _, known := range []software{minio, seaweedFS, versity} {
		if strings.Contains(server, strings.ToLower(string(known))) {
			b.learned.software.Store(&known)
		}
	}
}

// runs reports whether the server has said that it is that software.
func (b *Bucket) runs(program software) bool {
	found := b.learned.software.Load()
	return found != nil && *found == program
}

// mayRun is also true of a server that neither the profile nor its replies name, as behind a proxy.
func (b *Bucket) mayRun(program software) bool {
	return b.runs(program) || b.provider.Name == generic && b.learned.software.Load() == nil
}

// hasSeaweedFSRequestID knows it by its form: the time in nanoseconds and four random bytes, in hex.
func (r *reply) hasSeaweedFSRequestID() bool {
	id := r.header.Get("X-Amz-Request-Id")
	if len(id) != 24 || r.header.Get("X-Amz-Id-2") != "" {
		return false
	}
	nanoseconds, idErr := strconv.ParseInt(id[:16], 16, 64)
	date, dateErr := http.ParseTime(r.header.Get("Date"))
	return idErr == nil && dateErr == nil && date.Sub(time.Unix(0, nanoseconds)).Abs() < 24*time.Hour
}

// isSeaweedFS also takes the profile's word, since a proxy may hide the server's.
func (b *Bucket) isSeaweedFS() bool { return b.runs(seaweedFS) || b.provider.Software == seaweedFS }

// checkInternalNames refuses a key with a name that the server is known to keep for itself.
func (b *Bucket) checkInternalNames(key entry.Key) error {
	for name := range strings.SplitAfterSeq(string(key), "/") {
		owner := ownerOf(name)
		if owner != "" && (owner == b.provider.Software || b.runs(owner)) {
			return entry.Refusal(fmt.Sprintf("%s cannot hold this key: it keeps names like %q for itself", owner, name), renameCure)
		}
	}
	return nil
}

// suspectNames gives the key up to each name that a server of unknown make might keep for itself.
func (b *Bucket) suspectNames(key entry.Key) (suspects []entry.Key) {
	if b.provider.isHosted() || b.learned.software.Load() != nil {
		return nil
	}
	end := 0
	for name := range strings.SplitAfterSeq(string(key), "/") {
		end += len(name)
		if ownerOf(name) != "" {
			suspects = append(suspects, key[:end])
		}
	}
	return suspects
}

// cleaned is what a server on a file system makes of "a//b", "a/./b" or `a\b`.
func cleaned(key string) string { return path.Clean("./" + strings.ReplaceAll(key, `\`, "/")) }

func isUnclean(key string) bool { return key != "" && cleaned(key) != strings.TrimSuffix(key, "/") }

func (b *Bucket) mayBeCleaned(key entry.Key) bool {
	return b.provider.Name == generic && isUnclean(string(key))
}

// checkWritable keeps a write from replacing the object of another key, or from making one that cannot be found.
func (b *Bucket) checkWritable(ctx context.Context, key entry.Key) error {
	if b.mayBeCleaned(key) || b.suspectNames(key) != nil {
		_, err := b.Head(ctx, key)
		if err != nil && !errors.Is(err, store.ErrNotFound) && !errors.Is(err, store.ErrDenied) {
			return err
		}
	}
	if err := b.checkInternalNames(key); err != nil {
		return err
	}
	return b.checkListable(ctx, key)
}

// checkSpelling is for a key that the server has answered for. Without the right to list, it is believed.
func (b *Bucket) checkSpelling(ctx context.Context, key entry.Key) error {
	listed, err := b.listsAll(ctx, b.suspectNames(key)...)
	switch {
	case errors.Is(err, store.ErrDenied):
		return nil
	case err != nil:
		return err
	case !listed:
		return entry.Refusal("the server keeps a name in its key for itself: it may hold a copy, but lists none there", renameCure)
	case !b.mayBeCleaned(key):
		return nil
	}
	listed, err = b.listsUnclean(ctx, key)
	switch {
	case listed, errors.Is(err, store.ErrDenied):
		return nil
	case err != nil && !errors.Is(err, store.ErrRejected):
		return err
	}
	return entry.Refusal("the server takes its key for "+entry.Printable(cleaned(string(key)))+", and may hold a copy there",
		renameCure+", and set provider to seaweedfs or minio, under which such keys are never sent")
}

// listsUnclean reports whether a listing has the key in its own spelling.
func (b *Bucket) listsUnclean(ctx context.Context, key entry.Key) (bool, error) {
	spelling := b.fullKey(key)
	l := listing{prefix: spelling, pageSize: 1}
	if emptyName := strings.Index("/"+string(key), "//"); emptyName >= 0 {
		// SeaweedFS echoes a prefix with a doubled slash, so the second slash must come from the server itself.
		l.prefix = b.fullKey(key[:emptyName])
		l.marker = l.prefix + "." + string(utf8.MaxRune)
		spelling = l.prefix + "/"
	}
	first, err := b.fetch(ctx, &l)
	if err != nil || len(first.names()) == 0 {
		return false, err
	}
	return strings.HasPrefix(lossySpelling(first.names()[0]), lossySpelling(spelling)), nil
}
