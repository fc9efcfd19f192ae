package main

import (
	"crypto/md5"
	"html"
	"io"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
)

// relayTree sends each range on to the other server as it arrives.
func relayTree(from, to string) error {
	origin := newServer(os.Getenv("FLOOR_ORIGIN"))
	return origin.eachObject(from, func(o object) error {
		return upload(to+o.name, o.size, func(r request, offset, length int64) error {
			return origin.read(o, offset, length, func(body io.Reader) error { return putStream(r, body, length) })
		})
	})
}

// moveTree has the server copy each object, and then deletes the old ones by the thousand.
func moveTree(from, to string) error {
	bucket, folder, _ := strings.Cut(from, "/")
	var mu sync.Mutex
	var copied []string
	err := remote.eachObject(from, func(o object) error {
		mu.Lock()
		copied = append(copied, "<Object><Key>"+html.EscapeString(folder+o.name)+"</Key></Object>")
		mu.Unlock()
		return remote.do(request{method: "PUT", path: to + o.name, headers: []string{"x-amz-copy-source:" + escapePath(o.path)}})
	})
	if err != nil {
		return err
	}
	workers := newPool(requestsInFlight)
	defer workers.pending.Wait()
	for batch := range slices.Chunk(copied, 1000) {
		manifest := []byte("<Delete><Quiet>true</Quiet>" + strings.Join(batch, "") + "</Delete>")
		digest := md5.New()
		digest.Write(manifest)
		r := request{method: "POST", path: bucket, query: url.Values{"delete": {""}}, headers: []string{"content-md5:" + sum(digest)}}
		workers.run(func() error { return remote.do(r.withBody(manifest)) })
	}
	return nil
}
