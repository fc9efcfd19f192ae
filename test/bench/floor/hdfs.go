package main

import (
	"errors"
	"io"
	"net/url"
	"os"

	"github.com/colinmarc/hdfs/v2"
	"golang.org/x/sync/errgroup"
)

const (
	hdfsReaders = 16
	hdfsBlock   = 128 << 20
)

// fileBlock is a block of a file, by its offset.
type fileBlock struct {
	name   string
	offset int64
}

// readHDFS reads each block once, with a client for each reader, and throws the bytes away.
func readHDFS(location string) error {
	address, err := url.Parse(location)
	if err != nil {
		return err
	}
	options := hdfs.ClientOptions{Addresses: []string{address.Host}, User: os.Getenv("HADOOP_USER_NAME")}
	lister, err := hdfs.NewClient(options)
	if err != nil {
		return err
	}
	blocks := make(chan fileBlock, 1<<20)
	var readers errgroup.Group
	for range hdfsReaders {
		readers.Go(func() error { return readBlocks(options, blocks) })
	}
	err = listBlocks(lister, address.Path, blocks)
	close(blocks)
	return errors.Join(err, readers.Wait())
}

func listBlocks(client *hdfs.Client, folder string, blocks chan<- fileBlock) error {
	children, err := client.ReadDir(folder)
	if err != nil {
		return err
	}
	for _, child := range children {
		name := folder + "/" + child.Name()
		if child.IsDir() {
			if err := listBlocks(client, name, blocks); err != nil {
				return err
			}
		}
		for offset := int64(0); offset < child.Size(); offset += hdfsBlock {
			blocks <- fileBlock{name: name, offset: offset}
		}
	}
	return nil
}

func readBlocks(options hdfs.ClientOptions, blocks <-chan fileBlock) error {
	client, err := hdfs.NewClient(options)
	if err != nil {
		return err
	}
	buffer := make([]byte, 256<<10)
	for block := range blocks {
		file, err := client.Open(block.name)
		if err != nil {
			return err
		}
		_, seekErr := file.Seek(block.offset, io.SeekStart)
		// The bare Writer hides ReadFrom, which has a small buffer of its own.
		_, readErr := io.CopyBuffer(struct{ io.Writer }{io.Discard}, io.LimitReader(file, hdfsBlock), buffer)
		if err := errors.Join(seekErr, readErr, file.Close()); err != nil {
			return err
		}
	}
	return nil
}
