package main

import (
	"io"
	"sync"
)

// These keep two cores busy on the far network.
const (
	requestsInFlight = 512
	partsInFlight    = 96
	partSize         = 8 << 20
)

// pool runs jobs on goroutines that last, so that their stacks grow only once. A job that fails ends the program.
type pool struct {
	jobs    chan func() error
	workers chan struct{}
	pending sync.WaitGroup
}

func newPool(workers int) *pool {
	return &pool{jobs: make(chan func() error), workers: make(chan struct{}, workers)}
}

// run waits for a worker.
func (p *pool) run(job func() error) {
	p.pending.Add(1)
	select {
	case p.jobs <- job:
		return
	default:
	}
	select {
	case p.jobs <- job:
	case p.workers <- struct{}{}:
		go p.work(job)
	}
}

func (p *pool) work(job func() error) {
	for ; ; job = <-p.jobs {
		must(job())
		p.pending.Done()
	}
}

var parts = newPool(partsInFlight)

// eachPart calls f for the parts of so many bytes, several at once.
func eachPart(size int64, f func(offset, length int64) error) {
	var done sync.WaitGroup
	for offset := int64(0); offset < size; offset += partSize {
		done.Add(1)
		parts.run(func() error {
			defer done.Done()
			return f(offset, min(partSize, size-offset))
		})
	}
	done.Wait()
}

// bufferSize keeps system calls few, and the data in the processor's cache.
const bufferSize = 256 << 10

var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

// inPieces passes on length bytes of a reader, a full buffer at a time.
func inPieces(from io.Reader, length int64, use func(piece []byte) error) error {
	var buffer []byte
	if length <= bufferSize/16 {
		buffer = make([]byte, length)
	} else {
		pooled := buffers.Get().(*[bufferSize]byte)
		defer buffers.Put(pooled)
		buffer = pooled[:]
	}
	for length > 0 {
		piece := buffer[:min(length, int64(len(buffer)))]
		if _, err := io.ReadFull(from, piece); err != nil {
			return err
		}
		if err := use(piece); err != nil {
			return err
		}
		length -= int64(len(piece))
	}
	return nil
}

func copyN(to io.Writer, from io.Reader, length int64) error {
	return inPieces(from, length, func(piece []byte) error {
		_, err := to.Write(piece)
		return err
	})
}
