package dir

import (
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
	"sync-agent/watcher/localfs"
)

// Key undoes what a bucket's key did to a path.
func (d *Destination) Key(e *entry.Entry, meta *store.Meta) (entry.Key, error) {
	path := e.Path
	if meta != nil {
		path = OriginalPath(e, meta)
	}
	flaw := localfs.Unfit(path)
	if flaw == "" && path.IsDir() && e.Size > 0 {
		flaw = "it names a directory but holds data"
	}
	if flaw != "" {
		return "", entry.Refusal("a directory cannot hold this key: "+flaw, "exclude it, or copy it to another key first")
	}
	return entry.Key(path), nil
}

// OriginalPath is the path that an object's file had before it was stored.
func OriginalPath(e *entry.Entry, meta *store.Meta) entry.Path {
	path := e.Path
	switch {
	case meta.SaysFolder() && e.Size == 0 && !path.IsDir():
		path += "/"
	case meta.MayBeLink() && (e.ETag != "" || meta.Attrs().Mode != 0):
		path = entry.Path(strings.TrimSuffix(string(path), store.LinkSuffix))
	}
	if raw, ok := meta.RawPath(); ok && raw.IsDir() == path.IsDir() {
		return withRawNames(path, raw)
	}
	return path
}

// withRawNames takes the names from raw, matched from the end, since either path may
// start higher up than the other. Metadata outlives a rename in the bucket, so a
// name that no longer spells its raw one stays.
func withRawNames(path, raw entry.Path) entry.Path {
	names := strings.Split(string(path), "/")
	rawNames := strings.Split(string(raw), "/")
	for back := 1; back <= min(len(names), len(rawNames)); back++ {
		at := len(names) - back
		rawName := rawNames[len(rawNames)-back]
		if spells(entry.Path(names[at]), entry.Path(rawName)) {
			names[at] = rawName
		}
	}
	return entry.Path(strings.Join(names, "/"))
}

// spells reports whether raw becomes name under some nameEncoding: an object does not say which it had.
func spells(name, raw entry.Path) bool {
	if (entry.Naming{}).Spell(raw) == name {
		return true
	}
	charsets := slices.Concat(simplifiedchinese.All, traditionalchinese.All, japanese.All, korean.All, charmap.All)
	return slices.ContainsFunc(charsets, func(charset encoding.Encoding) bool {
		label, _ := htmlindex.Name(charset) // one without a label cannot have been configured
		naming, err := entry.NewNaming(label)
		return err == nil && naming.Spell(raw) == name
	})
}
