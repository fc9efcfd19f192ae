package verify

import (
	"sync/atomic"

	"sync-agent/state/entry"
)

// Progress is how far a comparison has come. It may be read while that runs.
type Progress struct {
	// Listing is set during the first listing, while the totals grow, and during the last.
	Listing      atomic.Bool
	Files, Bytes atomic.Int64
	// DoneBytes also has a part of each file that is being read.
	DoneFiles, DoneBytes atomic.Int64
	// ComparedBytes are those of DoneBytes that were neither missing nor proven by an earlier run.
	ComparedBytes atomic.Int64
	// SparedFiles and SparedBytes are those of the done that an earlier run has proven.
	SparedFiles, SparedBytes atomic.Int64
}

func (p *Progress) add(listed *entry.Entry) {
	if !isFolder(listed.Path, listed.Size) {
		p.Files.Add(1)
		p.Bytes.Add(max(listed.Size, 0))
	}
}

// fileProgress is one file's share of a Progress.
type fileProgress struct {
	whole *Progress
	left  atomic.Int64 // of the size that was listed; negative if there was more to read
}

func (f *fileProgress) begin(whole *Progress, listedSize int64) {
	f.whole = whole
	f.left.Store(listedSize)
}

func (f *fileProgress) advance(bytes int64) {
	leftBefore := f.left.Add(-bytes) + bytes
	f.whole.DoneBytes.Add(min(bytes, max(leftBefore, 0)))
}

func (f *fileProgress) compared(bytes int64) {
	f.advance(bytes)
	f.whole.ComparedBytes.Add(bytes)
}

func (f *fileProgress) resumed(bytes int64, isWhole bool) {
	f.advance(bytes)
	f.whole.SparedBytes.Add(bytes)
	if isWhole {
		f.whole.SparedFiles.Add(1)
	}
}

func (f *fileProgress) finish() {
	f.advance(max(f.left.Load(), 0))
	f.whole.DoneFiles.Add(1)
}
