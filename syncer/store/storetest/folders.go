package storetest

import (
	"slices"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

func folderChecks(sample store.Destination) []destinationCheck {
	if !sample.Traits().Hierarchical {
		return nil
	}
	return []destinationCheck{
		{"GivesANameToOneKindOfThing", givesANameToOneKindOfThing},
		{"KeepsAFoldersMode", keepsAFoldersMode},
		{"DeletesOnlyAnEmptyFolder", deletesOnlyAnEmptyFolder},
		{"PrunesOnlyEmptyFoldersThatNobodyWants", prunesOnlyEmptyFoldersThatNobodyWants},
		{"ClearsOnlyATreeOfFolders", clearsOnlyATreeOfFolders},
		{"Respells", respells},
	}
}

// wantFolders compares the listing's folders, apart from the root.
func (d *destination) wantFolders(want ...entry.Key) {
	d.t.Helper()
	var got []entry.Key
	for key := range d.list() {
		if key != "" && entry.Path(key).IsDir() {
			got = append(got, key)
		}
	}
	slices.Sort(got)
	if !slices.Equal(got, want) {
		d.t.Errorf("the folders are %q, want %q", got, want)
	}
}

func sparing(paths ...entry.Path) func(entry.Path) bool {
	return func(path entry.Path) bool { return slices.Contains(paths, path) }
}

func givesANameToOneKindOfThing(d *destination) {
	d.put("file", "hello")
	d.put("folder/f", "hello")
	d.wantAbsent("file/")
	d.wantAbsent("folder")
	for _, key := range []entry.Key{"file/f", "folder"} {
		if _, err := d.store.Put(d.ctx, fileTarget(key), d.body("in the way")); entry.CureOf(err) == "" {
			d.t.Errorf("writing %q gives %v, want an error with a cure", key, err)
		}
	}
	d.wantFiles("file", "folder/f")
}

func keepsAFoldersMode(d *destination) {
	d.put("a/f", "hello")
	target := folderTarget("a/")
	d.wantWritten(d.putTarget(target, ""), "a/")
	d.wantMeta("a/", target.Meta)
	d.wantBytes("a/f", "hello")
}

func deletesOnlyAnEmptyFolder(d *destination) {
	d.put("full/f", "hello")
	d.putTarget(folderTarget("empty/"), "")
	for _, key := range []entry.Key{"full/", "full", "full/f/", "empty/"} {
		must(d.t, d.store.Delete(d.ctx, key))
	}
	d.wantFolders("full/")
	d.wantFiles("full/f")
}

func prunesOnlyEmptyFoldersThatNobodyWants(d *destination) {
	d.source.Set("in-source/other", "")
	d.put("full/other", "hello")
	for _, key := range []entry.Key{"unwanted/a/f", "in-source/a/f", "full/a/f", "above/spared/a/f"} {
		d.put(key, "hello")
		must(d.t, d.store.Delete(d.ctx, key))
		must(d.t, d.store.Folders().Prune(d.ctx, key, sparing("above/spared/")))
	}
	d.wantFolders("above/", "above/spared/", "full/", "in-source/")
	d.wantFiles("full/other")
}

func clearsOnlyATreeOfFolders(d *destination) {
	for _, key := range []entry.Key{"empty/a/b/", "empty/c/", "spared/a/", "full/a/"} {
		d.putTarget(folderTarget(key), "")
	}
	d.put("full/b/f", "hello")
	d.put("file", "hello")
	for key, want := range map[entry.Key]bool{"empty": true, "spared": false, "full": false, "file": true, "missing": true} {
		got, err := d.store.Clear(d.ctx, key, sparing("spared/a/"))
		must(d.t, err)
		if got != want {
			d.t.Errorf("%q is free of a folder: %t", key, got)
		}
	}
	d.wantFolders("full/", "full/a/", "full/b/", "spared/", "spared/a/")
	d.wantFiles("file", "full/b/f")
}

func respells(d *destination) {
	d.put("docs/readme", "hello")
	folding, err := d.store.FindFolding(d.ctx, entry.Folding{}, "docs/readme")
	must(d.t, err)
	respell := func(key, wantFile entry.Key) {
		ref, err := d.store.Folders().Respell(d.ctx, key)
		must(d.t, err)
		d.wantWritten(store.Written{Ref: ref}, key)
		d.wantFiles(wantFile)
		d.wantBytes(wantFile, "hello")
	}
	respell("docs/readme", "docs/readme")
	missing := []entry.Key{"docs/other", "other/readme", "docs", "docs/readme/"}
	if folding.Case == entry.Yes {
		respell("DOCS/README", "docs/README")
		respell("Docs/", "Docs/README")
	} else {
		missing = append(missing, "docs/README")
	}
	for _, key := range missing {
		_, err := d.store.Folders().Respell(d.ctx, key)
		wantError(d.t, "respell "+string(key), err, store.ErrNotFound)
	}
	must(d.t, d.store.Flush(d.ctx))
}
