package transfer

import (
	"slices"
	"sync"

	"sync-agent/state/entry"
	"sync-agent/syncer/hashing"
)

// md5Chain checks a download against an MD5 that does not follow its parts. They are fetched side by
// side and hashed in order. Each part's checkpoint has the hash's state, so a later run can carry on.
type md5Chain []md5Link

// md5Link is one part's turn at the hash.
type md5Link struct {
	previous *md5Link // nil for the first
	offset   int64
	hash     *hashing.ETagHash // nil if the state before this part is not known
	awaited  bool              // the previous link has been waited for

	reserved, hashed signal
	state            []byte // set before hashed
}

// signal is something that happens once.
type signal struct {
	happened chan struct{}
	give     func()
}

func newSignal() signal {
	happened := make(chan struct{})
	return signal{happened: happened, give: sync.OnceFunc(func() { close(happened) })}
}

// needsChain is true if the claim's sum cannot be found from parts of that size, each hashed by itself.
func (c *claim) needsChain(partSize int64) bool {
	return c.Algorithm == entry.MD5 && (c.partSize == 0 || partSize%c.partSize != 0)
}

// newMD5Chain takes from the upload the parts that it cannot carry on from.
func newMD5Chain(stated *claim, upload *entry.Upload) md5Chain {
	chain := make(md5Chain, hashing.CountParts(upload.Entry.Size, upload.PartSize))
	for i := range chain {
		link := &chain[i]
		link.offset = int64(i) * upload.PartSize
		link.hash = hashing.NewETagHash(stated.partSize)
		link.reserved = newSignal()
		link.hashed = newSignal()
		if i > 0 {
			link.previous = &chain[i-1]
		}
	}
	upload.Parts = unbroken(upload.Parts)
	for _, part := range upload.Parts {
		chain[part.Number-1].state = part.SourceSum
		chain.pass(part.Number)
	}
	return chain
}

// unbroken drops the parts that follow a gap, since they were hashed onto bytes that are now read anew.
// Parts that the server has copied were never hashed, and all stay.
func unbroken(parts []entry.Part) []entry.Part {
	if slices.ContainsFunc(parts, func(part entry.Part) bool { return part.Digest == entry.Digest{} }) {
		return parts
	}
	for i, part := range parts {
		if part.Number != i+1 || part.SourceSum == nil {
			return parts[:i]
		}
	}
	return parts
}

// inTurn has the parts reserve their memory in order, or later ones could take it all and wait for an earlier one.
func (c md5Chain) inTurn(number int, reserve func()) {
	if c == nil {
		reserve()
		return
	}
	link := &c[number-1]
	if link.previous != nil {
		<-link.previous.reserved.happened
	}
	reserve()
	link.reserved.give()
}

// pass lets the next part go on, whatever has become of this one.
func (c md5Chain) pass(number int) {
	if c != nil {
		c[number-1].reserved.give()
		c[number-1].hashed.give()
	}
}

func (l *md5Link) Write(p []byte) (int, error) {
	if l.previous != nil && !l.awaited {
		l.awaited = true
		<-l.previous.hashed.happened
		if err := l.hash.Resume(l.previous.state, l.offset); err != nil {
			l.hash = nil // that part has failed, or the server has copied it
		}
	}
	if l.hash == nil {
		return len(p), nil
	}
	return l.hash.Write(p)
}

// Sum gives the state after the part.
func (l *md5Link) Sum(to []byte) []byte {
	defer l.hashed.give()
	if l.hash != nil {
		l.state = l.hash.State()
	}
	return append(to, l.state...)
}

// sum is nil if the chain was broken.
func (c md5Chain) sum(upload *entry.Upload) []byte {
	last := &c[len(c)-1]
	if last.hash == nil || last.hash.Resume(last.state, upload.Entry.Size) != nil {
		return nil
	}
	return last.hash.Sum(nil)
}
