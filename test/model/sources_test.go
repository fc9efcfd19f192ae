package model

import (
	"crypto/md5"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3server"
	"sync-agent/test/rig/web"
)

// endKind is a kind of source or destination.
type endKind string

const (
	directoryEnd endKind = "directory"
	bucketEnd    endKind = "bucket"
	neighbourEnd endKind = "neighbour" // a bucket on the destination's server, which can copy from it
	urlsEnd      endKind = "urls"
	pathsEnd     endKind = "paths"
)

// setUpSource returns the source's arguments. One that is not the tree itself is made from the tree,
// by publish.
func (m *model) setUpSource() []string {
	switch m.world.from {
	case bucketEnd:
		bucket := m.world.newBucket(m.t)
		m.publishTo(bucket)
		m.job.Agent.Target = nil // its flags would hold for both remotes
		proxy := m.network.add(rig.NewProxy(m.t, bucket))
		remotes := append(rig.RemoteFlags("s3", m.job.Proxy), rig.RemoteFlags("old", proxy)...)
		return append(remotes, "old://"+bucket.Name+"/source")
	case neighbourEnd:
		bucket := rig.NewBucket(m.t)
		m.publishTo(bucket)
		return []string{bucket.URL("source")}
	case urlsEnd:
		proxy := m.network.add(rig.NewProxy(m.t, webTarget(web.Serve(m.t, web.Routes{"/files/{name...}": m.serveFile}))))
		return []string{m.publishList(func(name string) string { return proxy.Endpoint() + "/files/" + name + "\t" + name })}
	case pathsEnd:
		list := m.publishList(func(name string) string { return strings.TrimSuffix(name, rig.LinkSuffix) })
		return []string{"-D", "listBase=" + m.job.Source.Root, list}
	default:
		m.publish = func(rig.Files) {}
		return []string{m.job.Source.Root}
	}
}

func (m *model) publishList(line func(name string) string) (location string) {
	list := m.outside.Path("list")
	m.publish = func(files rig.Files) {
		var text strings.Builder
		for _, name := range slices.Sorted(maps.Keys(files)) {
			fmt.Fprintln(&text, line(name))
		}
		m.outside.Write(rig.Files{"next list": text.String()})
		m.job.Must(os.Rename(m.outside.Path("next list"), list))
	}
	return "urls:" + list
}

// publishTo stores files as the agent would have, but for their modes: a listing would not show a
// second change of those within a second.
func (m *model) publishTo(bucket *rig.Bucket) {
	var algorithm types.ChecksumAlgorithm
	if !m.world.mixedNames && rig.ServerKind() != s3server.SeaweedFS {
		algorithm = types.ChecksumAlgorithmCrc64nvme
		m.network.checksRanges = true
	}
	m.publish = func(files rig.Files) {
		for name := range *m.published.Load() {
			if _, stays := files[name]; !stays {
				bucket.Delete("source/" + name)
			}
		}
		for name, content := range files {
			if before, had := (*m.published.Load())[name]; had && before == content {
				continue
			}
			sum := md5.Sum([]byte(content))
			mode := "0100644"
			if strings.HasSuffix(name, rig.LinkSuffix) {
				mode = "0120777"
			}
			stat := m.stat(name)
			_, err := bucket.Client.PutObject(m.t.Context(), &s3.PutObjectInput{
				Bucket: &bucket.Name, Key: new("source/" + name), Body: strings.NewReader(content), ChecksumAlgorithm: algorithm,
				Metadata: map[string]string{
					"md5": hex.EncodeToString(sum[:]), "sync-writer": "another job",
					"mode": mode, "uid": fmt.Sprint(stat.Uid), "gid": fmt.Sprint(stat.Gid),
					"mtime": fmt.Sprintf("%d.%09d", stat.Mtime.Sec, stat.Mtime.Nsec),
				},
			})
			m.job.Must(err)
		}
	}
}

// webTarget is a web server, as a proxy takes it.
type webTarget string

func (s webTarget) Endpoint() string { return string(s) }
func (webTarget) Provider() string   { return "" }

// serveFile gives half of all versions an ETag and ranges, and the others only an MD5.
func (m *model) serveFile(w http.ResponseWriter, r *http.Request) {
	content, found := (*m.published.Load())[r.PathValue("name")]
	sum := md5.Sum([]byte(content))
	switch {
	case !found:
		http.NotFound(w, r)
	case sum[0]%2 == 0:
		web.File(hex.EncodeToString(sum[:]), content)(w, r)
	default:
		w.Header().Set("Content-Md5", base64.StdEncoding.EncodeToString(sum[:]))
		_, _ = io.WriteString(w, content)
	}
}
