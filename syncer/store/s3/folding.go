package s3

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// FindFolding takes what the profile knows. For the rest, it asks for the sample under other spellings.
func (b *Bucket) FindFolding(ctx context.Context, known entry.Folding, sample entry.Key) (entry.Folding, error) {
	found := known
	profile := b.provider.folding()
	for _, dimension := range []struct {
		answer  *entry.Answer
		profile entry.Answer
		respell func(string) string
	}{
		{&found.Case, profile.Case, otherCase},
		{&found.Unicode, profile.Unicode, otherNormalForm},
	} {
		if *dimension.answer == entry.Unknown {
			*dimension.answer = dimension.profile
		}
		if *dimension.answer != entry.Unknown {
			continue
		}
		answer, err := b.probeFolding(ctx, sample, dimension.respell)
		if err != nil && !errors.Is(err, store.ErrDenied) {
			return found, err
		}
		*dimension.answer = answer
	}
	return found, nil
}

// folding is unknown for a server that an operator runs, since that may be on any file system.
func (p *Provider) folding() entry.Folding {
	if !p.isHosted() {
		return entry.Folding{}
	}
	return entry.Folding{Case: entry.No, Unicode: entry.AnswerOf(p.FoldsUnicode)}
}

// probeFolding respells one name of the sample, the last that has another spelling. The folders above
// it keep theirs: a server on a file system lists those as they were asked for, not as they are stored.
func (b *Bucket) probeFolding(ctx context.Context, sample entry.Key, respell func(string) string) (entry.Answer, error) {
	names := strings.SplitAfter(string(sample), "/")
	for i, name := range slices.Backward(names) {
		other := respell(name)
		if other == name {
			continue
		}
		above := strings.Join(names[:i], "")
		below := strings.Join(names[i+1:], "")
		if b.provider.flaw(b.opts.Prefix+above+other+below) != "" {
			break
		}
		_, err := b.head(ctx, entry.Key(above+other+below), noExpectation)
		if errors.Is(err, store.ErrNotFound) {
			return entry.No, nil
		}
		if err != nil {
			return entry.Unknown, err
		}
		distinct, err := b.listsAll(ctx, entry.Key(above+other), entry.Key(above+name))
		if err != nil {
			return entry.Unknown, err
		}
		return entry.AnswerOf(!distinct), nil
	}
	return entry.Unknown, nil
}

var errListed = errors.New("the key is listed")

// listsAll reports whether listings give each of these objects or folders in exactly that spelling.
func (b *Bucket) listsAll(ctx context.Context, keys ...entry.Key) (bool, error) {
	for _, key := range keys {
		err := b.ListDir(ctx, bareKey(key), func(page Page) error {
			isKey := func(object entry.Object) bool { return object.Key == key }
			if slices.ContainsFunc(page.Objects, isKey) || slices.Contains(page.Folders, key) {
				return errListed
			}
			return nil
		})
		if errors.Is(err, errOutsidePrefix) {
			return false, nil // the server has folded the prefix too
		}
		if !errors.Is(err, errListed) {
			return false, err
		}
	}
	return true, nil
}

// otherCase swaps the case of one letter. It prefers an ASCII one, which every server that folds case folds.
func otherCase(name string) string {
	letters := []rune(name)
	hasCase := func(r rune) bool { return swapCase(r) != r && swapCase(swapCase(r)) == r }
	at := slices.IndexFunc(letters, func(r rune) bool { return r <= unicode.MaxASCII && hasCase(r) })
	if at < 0 {
		at = slices.IndexFunc(letters, hasCase)
	}
	if at < 0 {
		return name
	}
	letters[at] = swapCase(letters[at])
	return string(letters)
}

func swapCase(r rune) rune {
	if unicode.IsUpper(r) {
		return unicode.ToLower(r)
	}
	return unicode.ToUpper(r)
}

func otherNormalForm(name string) string {
	if decomposed := norm.NFD.String(name); decomposed != name {
		return decomposed
	}
	return norm.NFC.String(name)
}
