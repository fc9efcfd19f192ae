package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// stock is what a bucket holds for scenarios that only read it. Their trials share it, and so must not change it.
type stock struct {
	fill func(*trial) error
}

var uploaded = &stock{fill: (*trial).prime}

// stocked holds the servers that have one stock of one input. They last until a table needs anything else.
type stocked struct {
	stock   *stock
	kind    endpointKind
	source  *tree
	writers map[string]*trial // those that filled them, by their contenders' names
}

func (b *bench) keepStockFor(s *stock, kind endpointKind, source *tree) {
	if b.stocked.stock != s || b.stocked.kind != kind || b.stocked.source != source {
		b.dropStock()
		b.stocked = stocked{stock: s, kind: kind, source: source, writers: map[string]*trial{}}
	}
}

func (b *bench) dropStock() {
	for _, writer := range b.stocked.writers {
		writer.end()
	}
}

// plainObjects stands for any peer that stores a file as an object.
var plainObjects = contender{program: "objects"}

// writer returns who fills the bucket that the trial's contender reads.
func (t *trial) writer() contender {
	switch {
	case t.contender.isAgent() || t.contender.isRestic():
		return t.contender
	case t.kind.isSink():
		return plainObjects
	}
	return agent
}

// useStock gives the trial the stock's server, and a copy of the state that filling it left.
func (t *trial) useStock(s *stock) error {
	name := t.writer().String()
	writer := t.bench.stocked.writers[name]
	if writer == nil {
		var err error
		if writer, err = t.bench.newTrial(t.kind, t.writer(), t.source); err != nil {
			return err
		}
		if err := writer.fill(s); err != nil {
			writer.end()
			return err
		}
		t.bench.stocked.writers[name] = writer
	}
	t.endpoint = writer.endpoint
	t.moment = writer.moment
	if _, err := os.Stat(writer.stateDir()); err != nil || !t.contender.isAgent() {
		return nil
	}
	return t.runUntimed(exec.Command("cp", "-a", writer.stateDir(), t.stateDir()))
}

func (t *trial) fill(s *stock) error {
	if err := t.startEndpoint(); err != nil {
		return err
	}
	return s.fill(t)
}

// prime brings the bucket up to date, untimed. Only the agent has a state to fill, so peers are spared the upload.
func (t *trial) prime() error {
	switch {
	case t.contender.isRestic():
		if err := t.resticBackUp(t.source.dir, wantedSnapshot); err != nil {
			return err
		}
		return t.resticPublish()
	case !t.contender.isAgent():
		return t.preload()
	}
	if err := t.store(t.source.dir); err != nil || t.endpoint.sink == nil {
		return err
	}
	t.endpoint.sink.ServeBodies(prefix, t.source.dir)
	return t.checkArrived()
}

// store has the agent upload a folder, untimed.
func (t *trial) store(dir string) error {
	t.endpoint.setFilling(true)
	defer t.endpoint.setFilling(false)
	return t.runUntimed(t.command(t.contender, append(t.flags(copySmall), dir+"/", t.contender.destination)...))
}

// preload puts the source in the bucket as plain objects.
func (t *trial) preload() error { return t.endpoint.load(prefix, t.source) }

// load stores a tree under a prefix. The sink will read the bodies from there.
func (e *endpoint) load(prefix string, from *tree) error {
	store := e.putObject
	if e.sink != nil {
		e.sink.ServeBodies(prefix, from.dir)
		store = e.sink.Preload
	}
	return inParallel(len(from.files), func(i int) error {
		name := from.files[i].name
		return store(prefix+name, filepath.Join(from.dir, name))
	})
}

func (e *endpoint) putObject(key, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = e.client.PutObject(context.Background(), &s3.PutObjectInput{Bucket: new(bucket), Key: &key, Body: file})
	return err
}
