package dir

import (
	"fmt"
	"maps"
	"sync"

	"sync-agent/state/entry"
)

// A file's ETag is its stat. That has the ctime, which shows an edit even if the mtime was put back. But the
// ctime also moves when another name of the file comes or goes. Where the job itself does that, the file keeps
// its ETag through an alias. So all names of a file have one ETag, for as long as nobody else touches it.

// statETag leaves out the inode: some network and FUSE file systems number their files anew at each mount.
func statETag(e *entry.Entry) string {
	if e.Path.IsDir() {
		return FolderETag
	}
	return fmt.Sprintf("stat-%x-%x.%x-%x.%x", e.Size, e.ModTime.Sec, e.ModTime.Nsec, e.ChangeTime.Sec, e.ChangeTime.Nsec)
}

// AliasStore keeps aliases from one run to the next.
type AliasStore interface {
	HasETagAliases() (bool, error)
	ETagAlias(file string) (*entry.ETagAlias, error)
	SaveETagAliases(map[string]entry.ETagAlias) error
}

// KeepAliases is called before any other use. Each Flush saves the new ones.
func (d *Disk) KeepAliases(in AliasStore) (err error) {
	d.etags.store = in
	d.etags.anySaved, err = in.HasETagAliases()
	return err
}

// etags gives files their ETags. It is the writer's localfs.NameObserver.
type etags struct {
	store  AliasStore // nil outside a run
	saving sync.Mutex

	mu       sync.Mutex
	unsaved  map[string]entry.ETagAlias
	anySaved bool
}

// aliasKey is the same for all names of a file, until that is written to.
func aliasKey(file *entry.Entry) string {
	return fmt.Sprintf("%x-%x-%x.%x", file.Inode, file.Size, file.ModTime.Sec, file.ModTime.Nsec)
}

func (e *etags) of(file *entry.Entry) string {
	stat := statETag(file)
	if alias := e.aliasOf(file); alias.Stat == stat {
		return alias.ETag
	}
	return stat
}

// aliasOf takes a state that cannot be read for one without the alias. The file then seems changed, which is safe.
func (e *etags) aliasOf(file *entry.Entry) entry.ETagAlias {
	e.mu.Lock()
	if file.Path.IsDir() || len(e.unsaved) == 0 && !e.anySaved {
		e.mu.Unlock()
		return entry.ETagAlias{}
	}
	key := aliasKey(file)
	alias, isUnsaved := e.unsaved[key]
	mayBeSaved := e.anySaved
	e.mu.Unlock()

	if isUnsaved || !mayBeSaved {
		return alias
	}
	if saved, _ := e.store.ETagAlias(key); saved != nil {
		return *saved
	}
	return entry.ETagAlias{}
}

func (e *etags) set(file *entry.Entry, alias entry.ETagAlias) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.unsaved == nil {
		e.unsaved = map[string]entry.ETagAlias{}
	}
	e.unsaved[aliasKey(file)] = alias
}

func (e *etags) Relinked(before, after *entry.Entry) {
	touchedMeanwhile := aliasKey(before) != aliasKey(after) || before.Attrs != after.Attrs
	if !touchedMeanwhile && before.ChangeTime != after.ChangeTime {
		e.set(after, entry.ETagAlias{Stat: statETag(after), ETag: e.of(before)})
	}
}

func (e *etags) LastNameChanged(before *entry.Entry) {
	if e.aliasOf(before) != (entry.ETagAlias{}) {
		e.set(before, entry.ETagAlias{})
	}
}

func (e *etags) save() error {
	e.saving.Lock()
	defer e.saving.Unlock()
	e.mu.Lock()
	batch := maps.Clone(e.unsaved)
	e.mu.Unlock()
	if e.store == nil || len(batch) == 0 {
		return nil
	}
	if err := e.store.SaveETagAliases(batch); err != nil {
		return err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.anySaved = true
	maps.DeleteFunc(e.unsaved, func(file string, alias entry.ETagAlias) bool {
		saved, inBatch := batch[file]
		return inBatch && saved == alias
	})
	return nil
}
