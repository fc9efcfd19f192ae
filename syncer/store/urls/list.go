package urls

import (
	"fmt"
	"slices"
	"strings"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// list is one reading of the list's files.
type list struct {
	table  Table
	origin Origin
	from   store.Source // nil for the web
	flawed bool         // some line has no key
	piped  bool         // it cannot be read again
}

// listBuilder puts lines into a list.
type listBuilder struct {
	opts *Options
	list *list

	hasText        bool   // there was a line, if only a comment
	originKnown    bool   // from listBase, or else from the first good line
	previousTarget string // the last one whose folders were added
	pending        [][2]string
}

func newListBuilder(opts *Options, table Table) *listBuilder {
	b := &listBuilder{opts: opts, list: &list{table: table}}
	if opts.Base != nil {
		b.list.origin = *opts.Base
		b.originKnown = true
	}
	return b
}

// add takes a line that cannot be read too, as a failure under the name of its place.
func (b *listBuilder) add(text, place string) error {
	if trim(text) != "" {
		b.hasText = true
	}
	if b.opts.isBlank(text) {
		return nil
	}
	parsed, err := b.parse(text)
	if err != nil {
		b.list.flawed = true
		parsed = line{key: entry.Path(place), flaw: err}
	}
	parsed.place = place
	b.pending = append(b.pending, parsed.pack())
	if err == nil && b.list.origin.Local && !parsed.renamed {
		b.addFolders(&parsed)
	}
	if len(b.pending) < batchSize {
		return nil
	}
	return b.flush()
}

// parse refuses a line of another origin than the list's. Otherwise an "/etc/passwd"
// among scraped links would be read from this machine.
func (b *listBuilder) parse(text string) (line, error) {
	origin, parsed, err := b.opts.parse(text)
	if err != nil {
		return line{}, err
	}
	if !b.originKnown {
		b.list.origin = origin
		b.originKnown = true
	}
	if origin != b.list.origin {
		cause := fmt.Sprintf("it is on %s, and the list is on %s", origin, b.list.origin)
		return line{}, entry.Refusal(cause, "move it to a list of its own")
	}
	return parsed, nil
}

// addFolders lists the folders in a file's key, so that a private one stays private.
func (b *listBuilder) addFolders(file *line) {
	above, aligned := strings.CutSuffix(file.target, string(file.key))
	if !aligned || !entry.Path(above).IsDir() {
		return
	}
	for dir := file.key; dir != entry.Root; {
		dir = dir.Parent()
		folder := line{key: dir, target: above + string(dir), place: impliedPlace}
		if b.previousTarget != "" && strings.HasPrefix(b.previousTarget, folder.target) {
			break // the rest came with the line before
		}
		b.pending = append(b.pending, folder.pack())
	}
	b.previousTarget = file.target
}

// flush puts the pending lines in the table, apart from those that lie outside the span.
func (b *listBuilder) flush() error {
	lines := slices.DeleteFunc(b.pending, func(packed [2]string) bool {
		return !b.opts.Span.MayHold(b.opts.Naming.Spell(entry.Path(packed[0])))
	})
	b.pending = b.pending[:0]
	return b.list.table.Add(lines...)
}

// find returns what the list says about a path, or fails with entry.ErrAbsent.
func (l *list) find(path entry.Path) (*line, error) {
	found, err := l.findKey(path)
	if found == nil && err == nil && path.IsDir() && l.origin.Local {
		// A line may name a directory without its final slash.
		found, err = l.findKey(path.Bare())
		if found != nil {
			found = found.asDir()
		}
	}
	if found == nil && err == nil {
		return nil, entry.ErrAbsent
	}
	return found, err
}

// findKey returns nil if no line has the key.
func (l *list) findKey(key entry.Path) (*line, error) {
	packed, err := l.table.Get(string(key))
	if err != nil || len(packed) == 0 {
		return nil, err
	}
	return new(merge(key, packed)), nil
}
