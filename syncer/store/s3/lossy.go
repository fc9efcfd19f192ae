package s3

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"sync-agent/state/entry"
)

// XML cannot hold most control characters. A server that ignores the request to encode its
// listings, as Versity Gateway does, may put U+FFFD in their place. No listing then names such
// an object, so it is not written, and one that is there already is a named failure.

const replacement = string(utf8.RuneError)

func lossySpelling(name string) string {
	return strings.Map(func(r rune) rune {
		if isIllegalInXML(r) {
			return utf8.RuneError
		}
		return r
	}, name)
}

// isListedAs is for a listing that had the key as its prefix, and so cannot hold another with the same lossy spelling.
func isListedAs(key, listed string) bool { return listed == key || listed == lossySpelling(key) }

// mayBeLossy reports whether a listed name may stand for another.
func (b *Bucket) mayBeLossy(name string) bool {
	if !strings.Contains(name, replacement) {
		return false
	}
	lossy := b.learned.listsLossily.Load()
	return lossy == nil || *lossy
}

// checkListable refuses a key that no listing would give back. It asks once: a listing repeats its prefix.
func (b *Bucket) checkListable(ctx context.Context, key entry.Key) error {
	if !strings.ContainsFunc(string(key), isIllegalInXML) {
		return nil
	}
	if b.learned.listsLossily.Load() == nil {
		full := b.fullKey(key)
		page, err := b.fetch(ctx, &listing{prefix: full, pageSize: 1})
		if entry.ClassOf(err) != entry.ThisFile || ctx.Err() != nil {
			return err
		}
		if err != nil {
			return nil //nolint:nilerr // credentials that may not list cannot find out
		}
		b.learned.listsLossily.Store(new(page.Prefix == lossySpelling(full)))
	}
	if *b.learned.listsLossily.Load() {
		return entry.Refusal("the server cannot list a key with a control character, so a restore would not find it", renameCure)
	}
	return nil
}

// checkMissing is for a listed key that the server says it does not have. If it is still
// listed, it has not been deleted: the listing has misspelled it.
func (b *Bucket) checkMissing(ctx context.Context, key entry.Key) error {
	if !b.mayBeLossy(string(key)) {
		return nil
	}
	exactPart, _, _ := strings.Cut(string(key), replacement)
	isFolder := entry.Path(key).IsDir()
	errMisspelled := entry.Refusal("the server lists its key with U+FFFD in place of a control character, so it cannot be fetched",
		"rename it on the server, or exclude it")
	return b.pages(ctx, entry.Key(exactPart), false, func(page Page, _ bool) error {
		for _, object := range page.Objects {
			if object.Key == key {
				return errMisspelled
			}
			if isFolder && strings.HasPrefix(string(object.Key), string(key)) {
				return b.failIfEmpty(ctx, key, errMisspelled)
			}
		}
		return nil
	})
}

func (b *Bucket) failIfEmpty(ctx context.Context, folder entry.Key, failure error) error {
	found, err := b.hasKeysUnder(ctx, b.fullKey(folder))
	if err != nil || found {
		return err
	}
	return failure
}

// hasKeysUnder reports whether any key starts with the prefix.
func (b *Bucket) hasKeysUnder(ctx context.Context, prefix string) (bool, error) {
	first, err := b.fetch(ctx, &listing{prefix: prefix, pageSize: 1})
	if err != nil {
		return false, err
	}
	return len(first.names()) > 0, nil
}

// exposeMisspelledFolders turns each folder that cannot be listed under its listed name into an
// object, which fails by name when it is opened. As a folder, it would pass for empty.
func (b *Bucket) exposeMisspelledFolders(ctx context.Context, page *Page) error {
	for _, folder := range slices.Clone(page.Folders) {
		if !b.mayBeLossy(string(folder)) {
			continue
		}
		found, err := b.hasKeysUnder(ctx, b.fullKey(folder))
		if err != nil {
			return err
		}
		if !found {
			page.Folders = slices.DeleteFunc(page.Folders, func(other entry.Key) bool { return other == folder })
			page.Objects = append(page.Objects, entry.Object{Key: folder})
		}
	}
	return nil
}

// safeCursor is a name of the page from which to go on. A misspelled one sorts later than its key, and would skip others.
func (b *Bucket) safeCursor(ctx context.Context, prefix, last string, names []string) (string, error) {
	isSuspect := func(name string) bool { return b.mayBeLossy(name[len(prefix):]) }
	if !isSuspect(last) {
		return last, nil
	}
	exact, err := b.hasKeysUnder(ctx, last)
	if err != nil || exact {
		return last, err
	}
	safe := slices.DeleteFunc(slices.Clone(names), isSuspect)
	if len(safe) == 0 {
		cause := fmt.Sprintf("the listing is incomplete: near %.200q, the server puts U+FFFD for control characters", last)
		return "", entry.Refusal(cause, "rename those objects on the server")
	}
	return slices.Max(safe), nil
}
