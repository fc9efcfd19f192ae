package main

import (
	"crypto/md5"
	"encoding/base64"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/minio/crc64nvme"
	md5simd "github.com/minio/md5-simd"
	"golang.org/x/sys/unix"
)

const crcHeader = "x-amz-checksum-crc64nvme"

var (
	sendsMD5 = os.Getenv("FLOOR_MD5") == "true"
	md5Lanes = sync.OnceValue(md5simd.NewServer)
)

func sum(h hash.Hash) string { return base64.StdEncoding.EncodeToString(h.Sum(nil)) }

func putTree(root, location string) error {
	workers := newPool(requestsInFlight)
	defer workers.pending.Wait()
	return fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			workers.run(func() error { return putFile(root+"/"+name, location+"/"+name) })
		}
		return err
	})
}

func putFile(path, to string) error {
	file, err := open(path, unix.O_RDONLY)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return upload(to, info.Size(), func(r request, offset, length int64) error {
		return putRange(r, path, io.NewSectionReader(file, offset, length))
	})
}

// upload has put send the one request of a small object, or each part of a large one.
func upload(to string, size int64, put func(r request, offset, length int64) error) error {
	if size <= partSize {
		return put(request{method: "PUT", path: to}, 0, size)
	}
	begun, err := remote.document(request{
		method: "POST", path: to, query: url.Values{"uploads": {""}},
		headers: []string{"x-amz-checksum-algorithm:CRC64NVME", "x-amz-checksum-type:FULL_OBJECT"},
	})
	if err != nil {
		return err
	}
	id := element(begun, "UploadId")
	stored := make([]string, (size+partSize-1)/partSize)
	eachPart(size, func(offset, length int64) error {
		number := int(offset/partSize) + 1
		query := url.Values{"uploadId": {id}, "partNumber": {strconv.Itoa(number)}}
		return put(request{method: "PUT", path: to, query: query, receive: func(reply *http.Response) error {
			const part = "<Part><PartNumber>%d</PartNumber><ETag>%s</ETag><ChecksumCRC64NVME>%s</ChecksumCRC64NVME></Part>"
			stored[number-1] = fmt.Sprintf(part, number, reply.Header.Get("Etag"), reply.Header.Get(crcHeader))
			return nil
		}}, offset, length)
	})
	manifest := "<CompleteMultipartUpload>" + strings.Join(stored, "") + "</CompleteMultipartUpload>"
	return remote.do(request{method: "POST", path: to, query: url.Values{"uploadId": {id}}}.withBody([]byte(manifest)))
}

// putRange reads a range once where it can. MD5 must go first, and without TLS the kernel can do the sending.
func putRange(r request, path string, section *io.SectionReader) error {
	_, offset, length := section.Outer()
	if length <= bufferSize || remote.tls && !sendsMD5 {
		return putStream(r, section, length)
	}
	name, digest := crcHeader, hash.Hash(crc64nvme.New())
	if sendsMD5 {
		lane := md5Lanes().NewHash()
		defer lane.Close()
		name, digest = "content-md5", lane
	}
	if err := copyN(digest, section, length); err != nil {
		return err
	}
	r.headers = []string{name + ":" + sum(digest)}
	r.length = length
	r.send = func(c *connection) error {
		if remote.tls {
			return copyN(c.out, io.NewSectionReader(section, 0, length), length)
		}
		return sendFile(c.socket, path, offset, length)
	}
	return remote.do(r)
}

func sendFile(to *bufferedSocket, path string, offset, length int64) error {
	own, err := open(path, unix.O_RDONLY) // each part has its own offset
	if err != nil {
		return err
	}
	defer own.Close()
	if _, err := own.Seek(offset, io.SeekStart); err != nil {
		return err
	}
	if err := to.out.Flush(); err != nil {
		return err
	}
	_, err = io.CopyN(to.Conn, own, length)
	return err
}

// putStream sends a short body with its checksum in a header, and a long one with its checksum after it.
func putStream(r request, body io.Reader, length int64) error {
	crc := crc64nvme.New()
	if length <= bufferSize {
		whole := make([]byte, length)
		if _, err := io.ReadFull(body, whole); err != nil {
			return err
		}
		name, digest := crcHeader, hash.Hash(crc)
		if sendsMD5 {
			name, digest = "content-md5", md5.New()
		}
		digest.Write(whole)
		r.headers = []string{name + ":" + sum(digest)}
		return remote.do(r.withBody(whole))
	}
	head := fmt.Sprintf("%x\r\n", length)
	tail := func() string { return "\r\n0\r\n" + crcHeader + ":" + sum(crc) + "\r\n\r\n" }
	r.payload = "STREAMING-UNSIGNED-PAYLOAD-TRAILER"
	r.headers = []string{"content-encoding:aws-chunked", fmt.Sprint("x-amz-decoded-content-length:", length), "x-amz-trailer:" + crcHeader}
	r.length = length + int64(len(head)+len(tail()))
	r.send = func(c *connection) error {
		// The socket keeps its first error for the read of the answer.
		_, _ = io.WriteString(c.out, head)
		err := copyN(io.MultiWriter(crc, c.out), body, length)
		_, _ = io.WriteString(c.out, tail())
		return err
	}
	return remote.do(r)
}
