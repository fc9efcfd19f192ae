package main

import (
	"html"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
)

type object struct {
	path string // BUCKET/KEY
	name string // below the folder that was listed, with a leading slash
	size int64
	etag string
}

// element returns the text of the first XML element with that name.
func element(document, name string) string {
	_, rest, _ := strings.Cut(document, "<"+name+">")
	text, _, _ := strings.Cut(rest, "<")
	return html.UnescapeString(text)
}

// list calls found with each page of each folder's objects, for many folders at once. It leaves out the agent's own.
func (s *server) list(location string, found func(page []object) error) error {
	bucket, top, _ := strings.Cut(location, "/")
	var folders errgroup.Group
	turns := make(chan struct{}, 128)
	var listFolder func(prefix string) error
	listFolder = func(prefix string) error {
		turns <- struct{}{}
		defer func() { <-turns }()
		query := url.Values{"list-type": {"2"}, "delimiter": {"/"}, "prefix": {prefix}}
		for {
			document, err := s.document(request{method: "GET", path: bucket, query: query})
			if err != nil {
				return err
			}
			for _, entry := range strings.Split(document, "<CommonPrefixes>")[1:] {
				if folder := element(entry, "Prefix"); !strings.HasSuffix(folder, "/.sync-agent/") {
					folders.Go(func() error { return listFolder(folder) })
				}
			}
			if err := found(parseObjects(document, bucket, top)); err != nil {
				return err
			}
			token := element(document, "NextContinuationToken")
			if token == "" {
				return nil
			}
			query.Set("continuation-token", token)
		}
	}
	folders.Go(func() error { return listFolder(top + "/") })
	return folders.Wait()
}

func parseObjects(document, bucket, top string) (page []object) {
	for _, entry := range strings.Split(document, "<Contents>")[1:] {
		key := element(entry, "Key")
		size, _ := strconv.ParseInt(element(entry, "Size"), 10, 64) // A wrong size fails the trial.
		if !strings.HasSuffix(key, "/") {
			etag := strings.Trim(element(entry, "ETag"), `"`)
			page = append(page, object{path: bucket + "/" + key, name: key[len(top):], size: size, etag: etag})
		}
	}
	return page
}

// eachObject calls f for each object under a location, for many at once.
func (s *server) eachObject(location string, f func(object) error) error {
	workers := newPool(requestsInFlight)
	defer workers.pending.Wait()
	return s.list(location, func(page []object) error {
		for _, o := range page {
			workers.run(func() error { return f(o) })
		}
		return nil
	})
}
