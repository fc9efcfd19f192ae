package hdfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"path"
	"time"

	library "github.com/colinmarc/hdfs/v2"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store/dir"
)

// newFile is a file that has been created, and is open for writing.
type newFile struct {
	session *session
	writer  *library.FileWriter
	name    string
}

// create fails with entry.ErrExists if something has the name.
func (s *session) create(name string, cluster *Cluster) (*newFile, error) {
	replication := cluster.Replication
	if replication == 0 {
		defaults, err := s.client.ServerDefaults()
		if err != nil {
			return nil, explain(err)
		}
		replication = defaults.Replication
	}
	writer, err := s.client.CreateFile(name, replication, cluster.BlockSize, privateFile)
	if err != nil {
		return nil, explain(err)
	}
	return &newFile{session: s, writer: writer, name: name}, nil
}

// fillAndClose returns the status that the file had while it was empty, and the ETag of its bytes.
func (f *newFile) fillAndClose(ctx context.Context, fill dir.Fill) (created *status, etag string, err error) {
	// The library would write plain replicas where a folder's policy wants stripes.
	created, err = f.session.stat(f.name)
	if err == nil {
		err = unsupported(created)
	}
	if err == nil {
		etag, err = fill(f)
	}
	if err != nil {
		f.writer.Close() // this ends the library's goroutines, and the file is about to be removed
		return nil, "", err
	}
	return created, etag, f.close(ctx)
}

func (f *newFile) Write(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil // the library would begin a block for it
	}
	n, err := f.writer.Write(p)
	return n, f.session.explainWrite(err)
}

// replicationPatience is how long the DataNodes get to report a file's last block.
const replicationPatience = time.Minute

// close asks again until the NameNode has heard of all the blocks. Until then the file is still open.
func (f *newFile) close(ctx context.Context) error {
	delays := pace.Backoff(2*time.Millisecond, time.Second)
	deadline := time.Now().Add(replicationPatience)
	for {
		err := f.writer.Close()
		switch {
		case !library.IsErrReplicating(err):
			return f.session.explainWrite(err)
		case time.Now().After(deadline):
			return dataNodeOutage(errors.New("none has reported a file's last block to the NameNode"))
		}
		if err := pace.Sleep(ctx, delays.NextBackOff()); err != nil {
			return err
		}
	}
}

// TryWriting writes a byte to the nearest folder that exists, and removes it.
func (f *FileSystem) TryWriting(ctx context.Context) error {
	return f.client.check(ctx, func(s *session) error {
		folder, err := s.nearestFolder(f.client.Location.Path)
		if err != nil {
			return err
		}
		name := path.Join(folder, fmt.Sprintf("%scheck-%d", entry.TempPrefix, rand.Uint32()))
		file, err := s.create(name, f.client.Location.Cluster)
		if err != nil {
			return err
		}
		_, _, err = file.fillAndClose(ctx, func(to io.Writer) (string, error) {
			_, err := to.Write([]byte{0})
			return "", err
		})
		return cmp.Or(err, s.delete(name, false))
	})
}
