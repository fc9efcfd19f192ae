package memory

import (
	"context"
	"crypto/md5"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

type upload struct {
	key   entry.Key
	meta  store.Meta
	parts map[int]part // by number
}

type part struct {
	body     string
	checksum entry.Checksum
}

func (s *Store) Begin(ctx context.Context, target store.Target, _ *entry.Upload) (string, error) {
	var id string
	err := s.do(ctx, Begin, target.Key, func() error {
		s.serial++
		id = fmt.Sprintf("upload-%d", s.serial)
		s.uploads[id] = &upload{key: target.Key, meta: cloneMeta(target.Meta), parts: map[int]part{}}
		return nil
	})
	if err != nil {
		return "", err
	}
	return id, nil
}

// findUpload needs the store's lock.
func (s *Store) findUpload(checkpoint *entry.Upload) (*upload, error) {
	found := s.uploads[checkpoint.ID]
	if found == nil || found.key != checkpoint.Key {
		return nil, store.ErrNoSuchUpload
	}
	return found, nil
}

func (s *Store) PutPart(ctx context.Context, checkpoint *entry.Upload, number int, body store.Body) (string, error) {
	return s.addPart(ctx, PutPart, checkpoint, number, func() (string, error) { return receive(body) })
}

func (s *Store) CopyPart(
	ctx context.Context, checkpoint *entry.Upload, number int, size int64, from *store.Origin,
) (string, error) {
	return s.addPart(ctx, CopyPart, checkpoint, number, func() (string, error) {
		if !s.opts.Limits.CopiesParts {
			return "", rejected("the store does not copy parts")
		}
		whole, err := s.bytesOf(from)
		if err != nil {
			return "", err
		}
		return rangeOf(whole, int64(number-1)*checkpoint.PartSize, size)
	})
}

func (s *Store) addPart(
	ctx context.Context, op Op, checkpoint *entry.Upload, number int, fetch func() (string, error),
) (string, error) {
	var etag string
	err := s.hooked(ctx, op, checkpoint.Key, func() error {
		body, err := fetch()
		if err != nil {
			return err
		}
		if number < 1 || number > s.opts.Limits.MaxParts || int64(len(body)) > s.opts.Limits.MaxPartSize {
			return rejected("the part's number or size is out of range")
		}
		etag = md5Hex(body)
		return s.locked(func() error {
			open, err := s.findUpload(checkpoint)
			if err == nil {
				open.parts[number] = part{body: body, checksum: ChecksumOf(checkpoint.Algorithm, body)}
			}
			return err
		})
	})
	if err != nil {
		return "", err
	}
	return etag, nil
}

func (s *Store) Parts(ctx context.Context, checkpoint *entry.Upload) ([]entry.Part, error) {
	var parts []entry.Part
	err := s.do(ctx, Parts, checkpoint.Key, func() error {
		open, err := s.findUpload(checkpoint)
		if err != nil {
			return err
		}
		for _, number := range slices.Sorted(maps.Keys(open.parts)) {
			held := open.parts[number]
			parts = append(parts, entry.Part{
				Number: number, Size: int64(len(held.body)), ETag: md5Hex(held.body), Checksum: held.checksum,
			})
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return parts, nil
}

func (s *Store) Complete(
	ctx context.Context, target store.Target, checkpoint *entry.Upload, whole entry.Checksum,
) (store.Written, error) {
	var written store.Written
	err := s.do(ctx, Complete, checkpoint.Key, func() error {
		open, err := s.findUpload(checkpoint)
		if err != nil {
			return err
		}
		body, etag, err := s.join(open, checkpoint.Parts)
		if err != nil {
			return err
		}
		if err := checkSum(body, whole); err != nil {
			return err
		}
		if s.opts.Traits.KeepsMetadata {
			target.Meta = open.meta // a bucket takes it when the upload begins
		}
		written, err = s.write(target, body, etag)
		if err == nil {
			delete(s.uploads, checkpoint.ID)
		}
		return err
	})
	if err != nil {
		return store.Written{}, err
	}
	return written, nil
}

// join returns the parts in a row, and the ETag that S3 gives them: the MD5 of their MD5s, and their number.
func (s *Store) join(open *upload, parts []entry.Part) (body, etag string, err error) {
	var joined, sums strings.Builder
	for i, wanted := range parts {
		held, found := open.parts[wanted.Number]
		switch {
		case !found || !entry.SameETag(md5Hex(held.body), wanted.ETag):
			return "", "", rejected(fmt.Sprintf("part %d was not uploaded", wanted.Number))
		case i > 0 && wanted.Number <= parts[i-1].Number:
			return "", "", rejected("the parts are out of order")
		case i < len(parts)-1 && int64(len(held.body)) < s.opts.Limits.MinPartSize:
			return "", "", rejected(fmt.Sprintf("part %d is too small", wanted.Number))
		}
		joined.WriteString(held.body)
		sum := md5.Sum([]byte(held.body))
		sums.Write(sum[:])
	}
	return joined.String(), fmt.Sprintf("%s-%d", md5Hex(sums.String()), len(parts)), nil
}

func (s *Store) Abort(ctx context.Context, checkpoint *entry.Upload) error {
	return s.do(ctx, Abort, checkpoint.Key, func() error {
		maps.DeleteFunc(s.uploads, func(id string, open *upload) bool {
			if checkpoint.ID == "" {
				return open.key == checkpoint.Key && len(open.parts) == 0 // without its ID, nobody sent a part
			}
			return id == checkpoint.ID
		})
		return nil
	})
}
