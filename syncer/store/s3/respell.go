package s3

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"sync-agent/state/entry"
)

// blot is what servers written in Go list in place of a control character, if
// they ignore the request for encoding.
const blot = "\uFFFD"

// blotted is what a blot can stand for, in order.
const blotted = "\x01\x02\x03\x04\x05\x06\a\b\v\f\x0e\x0f\x10\x11\x12\x13\x14\x15\x16\x17\x18\x19\x1a\x1b\x1c\x1d\x1e\x1f\uFFFD\uFFFE\uFFFF"

// maxGuesses is enough for a name with a hundred blots, and ends the search on a server that says yes to all.
const maxGuesses = 4000

func blotOut(name string) string {
	return strings.Map(func(character rune) rune {
		if strings.ContainsRune(blotted, character) {
			return utf8.RuneError
		}
		return character
	}, name)
}

// respeller finds the names behind blots, by asking which prefixes exist.
type respeller struct {
	bucket *Bucket
	under  string
	exists map[string]*listedObject // the first under each prefix asked for, or nil
	asked  int                      // for the present name
	// latest is the last spelling given to each listed name, since several keys may share one.
	latest map[string]string
}

func (b *Bucket) respell(ctx context.Context, l *listing, result *listResult) error {
	// SeaweedFS encodes its keys but blots its cursors, which then skip keys.
	if strings.Contains(result.NextMarker+result.NextContinuationToken, blot) {
		result.NextMarker, result.NextContinuationToken = "", ""
	}
	if !l.encoded || result.EncodingType == "url" {
		return nil
	}
	r := respeller{bucket: b, under: l.prefix, exists: map[string]*listedObject{}, latest: map[string]string{blotOut(l.marker): l.marker}}
	for i, name := range result.names() {
		if !strings.Contains(*name, blot) {
			continue
		}
		var object *listedObject
		if i < len(result.Contents) {
			object = &result.Contents[i]
		}
		first, rest, _ := strings.Cut(*name, blot)
		r.asked = 0
		spelling, err := r.find(ctx, first, rest, object)
		if err != nil {
			return err
		}
		if spelling != "" { // else it has been deleted meanwhile
			r.latest[*name] = spelling
			*name = spelling
		}
	}
	return nil
}

// find spells the blot between known and rest, and those after it. A nil object is a folder.
func (r *respeller) find(ctx context.Context, known, rest string, object *listedObject) (string, error) {
	literal, rest, more := strings.Cut(rest, blot)
	for _, character := range blotted {
		guess := known + string(character) + literal
		if !more && guess <= r.latest[blotOut(guess)] || !strings.HasPrefix(guess, r.under) && !strings.HasPrefix(r.under, guess) {
			continue
		}
		// A folder is asked for once, however many keys it has.
		if slash := strings.LastIndexByte(literal, '/'); slash >= 0 {
			if first, err := r.first(ctx, strings.TrimSuffix(guess, literal[slash+1:])); err != nil {
				return "", err
			} else if first == nil {
				continue
			}
		}
		first, err := r.first(ctx, guess)
		switch {
		case err != nil:
			return "", err
		case first == nil:
		case more:
			if spelling, err := r.find(ctx, guess, rest, object); spelling != "" || err != nil {
				return spelling, err
			}
		case object == nil, first.Key == object.Key && first.ETag == object.ETag:
			return guess, nil
		}
	}
	return "", nil
}

// first is nil if no key has that prefix.
func (r *respeller) first(ctx context.Context, prefix string) (*listedObject, error) {
	if object, known := r.exists[prefix]; known {
		return object, nil
	}
	if r.asked++; r.asked > maxGuesses {
		return nil, entry.Refusal(fmt.Sprintf("the server lists a key near %.200q with U+FFFD in it, and its true spelling cannot be found", prefix), "rename it at the source, or run agent check")
	}
	result, err := r.bucket.fetch(ctx, &listing{prefix: prefix, pageSize: 1})
	if r.exists[prefix] = nil; err == nil && len(result.Contents) > 0 {
		r.exists[prefix] = new(result.Contents[0])
	}
	return r.exists[prefix], err
}
