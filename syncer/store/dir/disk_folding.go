package dir

import (
	"context"
	"os"

	"sync-agent/state/entry"
)

func (d *Disk) FindFolding(ctx context.Context, known entry.Folding) (entry.Folding, error) {
	if known.Case == entry.Unknown {
		known.Case = d.takesForOne("a", "A")
	}
	if known.Unicode == entry.Unknown {
		known.Unicode = d.takesForOne("\u00e9", "e\u0301")
	}
	return known, context.Cause(ctx)
}

// takesForOne is Yes if any file system of the destination takes the two spellings for
// one name, and No only if each is known not to.
func (d *Disk) takesForOne(spelling, other string) entry.Answer {
	combined := entry.No
	for _, top := range d.tree.Tops() {
		if info, err := os.Lstat(top); err == nil && !info.IsDir() && top != d.tree.Root {
			continue // a single file can be mounted too
		}
		switch d.writer.TakesForOne(top, spelling, other) {
		case entry.Yes:
			return entry.Yes
		case entry.Unknown:
			combined = entry.Unknown
		}
	}
	return combined
}
