package s3

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

const unversioned = "a file that is damaged, emptied or encrypted at the source replaces its only copy at the next sync"

// keepsVersions gives Enabled, Suspended or nothing.
func (e *examination) keepsVersions(ctx context.Context) (string, error) {
	var configuration struct{ Status string }
	err := e.call(ctx, &request{method: http.MethodGet, query: url.Values{"versioning": {""}}}, decodeInto(&configuration))
	switch {
	case errors.Is(err, store.ErrDenied) && e.sampleVersion() != "":
		return "Enabled", nil
	case isRefusal(err) && !errors.Is(err, store.ErrDenied):
		return "", nil // the server has no such feature
	}
	return configuration.Status, err
}

func (e *examination) sampleVersion() string {
	if id := e.reply.Get("X-Amz-Version-Id"); id != "null" {
		return id
	}
	return ""
}

func (e *examination) versioning(ctx context.Context) (store.Finding, error) {
	const cure = "turn on the bucket's versioning, with a lifecycle rule that expires old versions"
	switch status, err := e.keepsVersions(ctx); {
	case err != nil:
		return store.Finding{}, err
	case status == "Enabled":
		return good("the bucket keeps old versions: a file that is damaged at the source is synced like any change, but its earlier versions can be fetched, and are charged for, until a lifecycle rule expires them"), nil
	case status == "Suspended":
		return risky(cure, "versioning is suspended: %s", unversioned), nil
	}
	return risky(cure, "the bucket keeps no old versions: %s", unversioned), nil
}

func (e *examination) forget(upload *entry.Upload) {
	e.uploads = slices.DeleteFunc(e.uploads, func(open *entry.Upload) bool { return open == upload })
}

// cleanUp works in parallel, to be done in the moments that follow an interrupt.
func (e *examination) cleanUp(ctx context.Context) store.Finding {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	var chores errgroup.Group
	for _, upload := range e.uploads {
		chores.Go(func() error { return e.Abort(ctx, upload) })
	}
	for key := range e.keys {
		chores.Go(func() error { return e.Delete(ctx, key) })
	}
	err := chores.Wait()
	if status, _ := e.keepsVersions(ctx); status != "" {
		err = cmp.Or(err, e.deleteVersions(ctx))
	}
	finding := good("nothing is left behind")
	if err != nil {
		finding = risky("remove the objects, versions and uploads under "+e.opts.Prefix, "test objects are left behind: %v", err)
	}
	finding.Name = "clean-up"
	return finding
}

// deleteVersions needs one page: an examination writes a few dozen.
func (e *examination) deleteVersions(ctx context.Context) error {
	type version struct {
		Key string
		ID  string `xml:"VersionId"`
	}
	var result struct {
		Version, DeleteMarker []version
	}
	query := url.Values{"versions": {""}, "prefix": {e.opts.Prefix}}
	if err := e.call(ctx, &request{method: http.MethodGet, query: query}, decodeInto(&result)); err != nil {
		return err
	}
	for _, found := range slices.Concat(result.Version, result.DeleteMarker) {
		key, ours := strings.CutPrefix(found.Key, e.opts.Prefix)
		if !ours {
			continue
		}
		r := e.object(http.MethodDelete, entry.Key(strings.ReplaceAll(key, blot, controlCharacter)))
		r.query = url.Values{"versionId": {found.ID}}
		if err := e.call(ctx, r, nil); err != nil {
			return err
		}
	}
	return nil
}
