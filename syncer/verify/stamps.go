package verify

import (
	"encoding/binary"
	"fmt"
	"strings"

	"sync-agent/state/entry"
	"sync-agent/syncer/hashing"
)

// A stamp is a digest of all that would differ if a file or an object had been written to.

// stampOfPair is for a content that has been opened, and its object. That has an inode if it is a file.
func stampOfPair(version *entry.Entry, object *entry.Object, inode uint64) entry.Digest {
	fields := appendVersion(make([]byte, 0, 512), version)
	fields = appendNumbers(fields, object.Size, object.Modified.Unix(), int64(object.Modified.Nanosecond()), int64(inode))
	return hashing.DigestBytes(appendTexts(fields, string(object.Key), strings.ToLower(object.ETag)))
}

// stampOfObject has only what a listing and a look at the object agree on.
func stampOfObject(key entry.Key, object *entry.Object) entry.Digest {
	fields := appendNumbers(make([]byte, 0, 512), object.Size)
	return hashing.DigestBytes(appendTexts(fields, string(key), strings.ToLower(object.ETag)))
}

// stampOfItem is for what a listing shows.
func stampOfItem(item *entry.Item, inodesMayChange bool) entry.Digest {
	version := item.Entry
	if version.Path.IsDir() {
		// Its times also move with the files in it that the filters leave out.
		version = entry.Entry{Path: version.Path, ETag: version.ETag, Attrs: version.Attrs}
	}
	if inodesMayChange {
		version.Inode = 0
	}
	fields := append(make([]byte, 0, 512), byte(item.Verdict))
	return hashing.DigestBytes(appendVersion(fields, &version))
}

func appendVersion(fields []byte, e *entry.Entry) []byte {
	fields = appendNumbers(fields,
		int64(e.Kind), e.Size, e.ModTime.Sec, int64(e.ModTime.Nsec), e.ChangeTime.Sec, int64(e.ChangeTime.Nsec),
		int64(e.Inode), int64(e.Links), int64(e.MetaSum), int64(e.Mode), int64(e.UID), int64(e.GID))
	if plain := (entry.Attrs{Mode: e.Mode, UID: e.UID, GID: e.GID}); e.Attrs != plain {
		fields = fmt.Appendf(fields, "%#v", e.Attrs) // too slow for every file, and misses no attribute
	}
	return appendTexts(fields, string(e.Path), e.ETag)
}

func appendNumbers(fields []byte, numbers ...int64) []byte {
	for _, n := range numbers {
		fields = binary.LittleEndian.AppendUint64(fields, uint64(n))
	}
	return fields
}

func appendTexts(fields []byte, texts ...string) []byte {
	for _, text := range texts {
		fields = binary.AppendUvarint(fields, uint64(len(text)))
		fields = append(fields, text...)
	}
	return fields
}
