package main

import (
	"bytes"
	"crypto/md5"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync/atomic"
)

// checkTree compares the MD5 of each object's file with its ETag.
func checkTree(root, location string) error {
	var matching atomic.Int64
	cores := make(chan struct{}, runtime.NumCPU())
	err := remote.list(location, func(page []object) error {
		cores <- struct{}{}
		defer func() { <-cores }()
		for _, o := range page {
			digest := md5.New()
			err := readRange(root+o.name, 0, o.size, func(file io.Reader) error { return copyN(digest, file, o.size) })
			if err != nil {
				return err
			}
			if hex.EncodeToString(digest.Sum(nil)) == o.etag {
				matching.Add(1)
			}
		}
		return nil
	})
	printMatching(matching.Load())
	return err
}

// compareTree compares the bytes of each object with its file's.
func compareTree(root, location string) error {
	var matching atomic.Int64
	err := remote.eachObject(location, func(o object) (err error) {
		compare := func(offset, length int64) error {
			return remote.read(o, offset, length, func(body io.Reader) error {
				return readRange(root+o.name, offset, length, func(file io.Reader) error { return compareN(body, file, length) })
			})
		}
		if o.size <= partSize {
			err = compare(0, o.size)
		} else {
			eachPart(o.size, compare)
		}
		matching.Add(1) // or else the program ends
		return err
	})
	printMatching(matching.Load())
	return err
}

func compareN(a, b io.Reader, length int64) error {
	return inPieces(a, length, func(first []byte) error {
		return inPieces(b, int64(len(first)), func(second []byte) error {
			if !bytes.Equal(first, second) {
				return errors.New("a file differs from its object")
			}
			return nil
		})
	})
}

// printMatching speaks as rclone check does.
func printMatching(files int64) { fmt.Printf("floor: %d matching files\n", files) }
