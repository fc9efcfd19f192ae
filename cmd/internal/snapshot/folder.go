package snapshot

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"sync-agent/configs"
	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/watcher/filter"
	"sync-agent/watcher/localfs"
)

// maxOutput is more than any path.
const maxOutput = 64 << 10

// output keeps the start of what a command prints.
type output struct{ text []byte }

func (o *output) Write(p []byte) (int, error) {
	o.text = append(o.text, p[:min(len(p), maxOutput-len(o.text))]...)
	return len(p), nil
}

// folder is the one absolute path that was printed.
func (o *output) folder() (string, error) {
	line := strings.Trim(string(o.text), "\r\n")
	switch {
	case line == "":
		return "", entry.Refusal("snapshotCommand printed nothing, so nothing is sent", "have it print the snapshot's folder on stdout")
	case strings.ContainsAny(line, "\r\n\x00"), len(o.text) == maxOutput:
		return "", refuse(line, "is more than one line", "have it print only the folder; send the output of its tools to stderr, with >&2")
	case !filepath.IsAbs(line):
		return "", refuse(line, "is not an absolute path", "have it print the folder's whole path")
	}
	return filepath.Clean(line), nil
}

func refuse(printed, flaw, cure string) error {
	return entry.Refusal(fmt.Sprintf("snapshotCommand printed %.200q, which %s, so nothing is sent", printed, flaw), cure)
}

// checkApart refuses a folder that a release command must never be given.
func (t *Taker) checkApart(folder string) error {
	resolved := localfs.RealPath(folder)
	if _, holdsSource := localfs.Under(resolved, t.Tree.Top()); holdsSource {
		return refuse(folder, "holds the source itself", "have it print the source's folder in the snapshot")
	}
	if to := t.Config.To; to.Kind == configs.Directory && treeAt(resolved).Overlaps(treeAt(to.Path)) {
		return refuse(folder, "overlaps the destination", "keep the snapshots elsewhere")
	}
	return nil
}

func treeAt(folder string) *localfs.Tree {
	return localfs.New(localfs.Options{Root: folder, Filter: new(filter.Filter)})
}

// outset is how things stood before the command ran.
type outset struct {
	time          time.Time
	sourceIsEmpty bool
	// occupied are the folders that still had an earlier snapshot.
	occupied []string
}

func (t *Taker) lookBefore(leftovers []state.Snapshot) outset {
	before := outset{time: time.Now(), sourceIsEmpty: t.Tree.IsEmpty()}
	for _, leftover := range leftovers {
		if remains(leftover) {
			before.occupied = append(before.occupied, string(leftover.Folder))
		}
	}
	return before
}

// remains reports whether the snapshot can be seen to be there still.
func remains(note state.Snapshot) bool {
	return note.Folder != "" && !treeAt(string(note.Folder)).IsEmpty()
}

// read has the tree read the folder, unless that would make files look deleted or old.
func (t *Taker) read(folder string, before outset) error {
	if slices.Contains(before.occupied, folder) {
		return refuse(folder, "may still be the earlier snapshot that could not be released", "mend snapshotReleaseCommand, or remove that snapshot")
	}
	if below := t.Tree.RootBelow(folder); below != "" {
		return refuse(folder, "is a snapshot of more than the source", "have it print "+entry.Printable(below))
	}
	if err := t.Tree.ReadSnapshot(folder, before.time); err != nil {
		return refuse(folder, "is no folder that can be opened", "have it exit with an error when it cannot make the snapshot")
	}
	sourceHasFiles := !before.sourceIsEmpty && !t.Tree.IsEmpty()
	if sourceHasFiles && treeAt(folder).IsEmpty() {
		return refuse(folder, "is empty though the source is not", "check that the snapshot is of the source's own volume, and is mounted there")
	}
	return nil
}
