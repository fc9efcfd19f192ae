package main

import (
	"context"
	"fmt"
	"io/fs"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"golang.org/x/sync/errgroup"

	"sync-agent/test/bench/sink"
	"sync-agent/test/rig/s3server"
)

// parallelism is for the work around a trial: writing inputs and checking results.
const parallelism = 8

// checkArrived compares the size and CRC of every file in the source with its object's.
func (t *trial) checkArrived() error {
	keys, err := t.endpoint.keys()
	if err != nil {
		return err
	}
	missing := 0
	for _, f := range t.source.files {
		if _, found := slices.BinarySearch(keys, prefix+f.name); !found {
			missing++
		}
	}
	if missing > 0 {
		return fmt.Errorf("%d of %d files did not arrive", missing, len(t.source.files))
	}
	return inParallel(len(t.source.files), func(i int) error {
		f := t.source.files[i]
		stored, err := t.endpoint.content(prefix + f.name)
		if err == nil && stored != f.content {
			err = fmt.Errorf("%s arrived as %+v, but is %+v", f.name, stored, f.content)
		}
		return err
	})
}

// keys returns the keys in the bucket, in order.
func (e *endpoint) keys() ([]string, error) {
	if e.sink != nil {
		return e.sink.Keys(), nil
	}
	keys, err := s3server.Keys(context.Background(), e.client, bucket, prefix)
	slices.Sort(keys)
	return keys, err
}

func (e *endpoint) content(key string) (sink.Content, error) {
	if e.sink != nil {
		if object := e.sink.Lookup(key); object != nil {
			return object.Content, nil
		}
		return sink.Content{}, fmt.Errorf("%s: %w", key, fs.ErrNotExist)
	}
	object, err := e.client.GetObject(context.Background(), &s3.GetObjectInput{Bucket: aws.String(bucket), Key: &key})
	if err != nil {
		return sink.Content{}, err
	}
	defer object.Body.Close()
	return sink.Measure(object.Body)
}

// inParallel calls f for each number below n, and gives each goroutine a run of neighbours.
func inParallel(n int, f func(int) error) error {
	var group errgroup.Group
	for worker := range parallelism {
		group.Go(func() error {
			for i := worker * n / parallelism; i < (worker+1)*n/parallelism; i++ {
				if err := f(i); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}
