package job

import (
	"context"
	"errors"

	"sync-agent/configs"
	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store/hdfs"
	"sync-agent/watcher/filter"
)

// hdfsRequests is how many calls and transfers a cluster gets at once. Each takes a thread of a NameNode or a DataNode.
const hdfsRequests = 64

func (w *Wiring) hdfsOptions(location configs.Location, flow pace.Direction) hdfs.Options {
	options := w.Pacing.common
	options.Flow = flow
	if options.Concurrency == 0 {
		options.Concurrency = hdfsRequests
	}
	return hdfs.Options{
		Location: location.InHDFS(),
		Pace:     w.Pacing.addEndpoint(location.String(), options),
		Span:     w.ends.span,
		Naming:   w.ends.naming,
	}
}

// wireHDFSSource makes a folder and all its snapshots one job, so that each run sends only what has changed since the last.
func (w *Wiring) wireHDFSSource() {
	source := hdfs.NewSource(w.hdfsOptions(w.Config.From, pace.Received), w.Filter)
	w.onClose(source.Close)
	w.Source = source
	w.Filter.IsOwnFolder = source.IsOwnFolder
	w.Identity.Source = w.Config.From.InHDFS().Live().String()
}

func (w *Wiring) wireHDFSDestination() error {
	config := w.Config
	switch {
	case config.To.InHDFS().IsReadOnly():
		return entry.Refusal("a snapshot of HDFS cannot be written to", "choose a destination outside .snapshot")
	case config.From.Kind == configs.HDFS && config.From.InHDFS().Live().Overlaps(config.To.InHDFS()):
		return w.overlap()
	}
	if err := w.refuseBucketSettings(); err != nil {
		return err
	}
	options := w.hdfsOptions(config.To, pace.Sent)
	fs := hdfs.NewFileSystem(options, w.Identity.Source)
	w.onClose(fs.Close)
	w.ends.hdfs = fs
	w.wireFileSystem(fs, options.Pace)
	return nil
}

// IsFileInHDFS is false if the cluster does not answer. The job's own check then says why.
func IsFileInHDFS(ctx context.Context, location configs.Location) bool {
	if location.Kind != configs.HDFS {
		return false
	}
	options := hdfs.Options{Location: location.InHDFS(), Pace: pace.NewEndpoint(pace.Options{Concurrency: 1})}
	source := hdfs.NewSource(options, &filter.Filter{})
	defer source.Close()
	return errors.Is(source.Check(ctx), hdfs.ErrSourceIsFile)
}

// TryWritingToHDFS is for a job whose destination is there.
func (w *Wiring) TryWritingToHDFS(ctx context.Context) error { return w.ends.hdfs.TryWriting(ctx) }
