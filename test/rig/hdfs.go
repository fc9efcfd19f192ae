package rig

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"sync-agent/test/rig/hadoop"
)

// The cluster ends with the tests' process. Its blocks are small, so that a small file has several.
var sharedCluster = sync.OnceValues(func() (*hadoop.Cluster, error) {
	dir, err := os.MkdirTemp(scratch(), "hdfs")
	if err != nil {
		return nil, err
	}
	return hadoop.Start(dir, hadoop.Options{DataNodes: 1, Properties: hadoop.Properties{"dfs.blocksize": "1m"}})
})

// HDFS is a test's folder in a real HDFS. Its methods go through Hadoop's own shell, and take names relative to the folder.
type HDFS struct {
	Cluster *hadoop.Cluster
	Root    string
	t       testing.TB
}

// NewHDFS returns an empty folder of the cluster that all tests of a package share.
func NewHDFS(t testing.TB) *HDFS {
	t.Helper()
	cluster, err := sharedCluster()
	Must(t, err)
	return HDFSIn(t, cluster)
}

func HDFSIn(t testing.TB, cluster *hadoop.Cluster) *HDFS {
	t.Helper()
	h := &HDFS{Cluster: cluster, Root: "/" + filepath.Base(Dir(t)), t: t}
	h.DFS("-mkdir", h.Root)
	return h
}

func (h *HDFS) Path(name string) string { return path.Join(h.Root, name) }
func (h *HDFS) URL(name string) string  { return h.Cluster.URL(h.Path(name)) }

// Agent returns one that has the cluster's configuration.
func (h *HDFS) Agent(target Target) *Agent {
	return NewAgent(h.t, target).Setenv("HADOOP_CONF_DIR", h.Cluster.ConfDir)
}

// DFS gives the output of hdfs dfs, which takes whole paths.
func (h *HDFS) DFS(args ...string) string {
	h.t.Helper()
	output, err := h.Cluster.DFS(args...)
	Must(h.t, err)
	return output
}

// Write puts the files in a folder, and replaces those that are there.
func (h *HDFS) Write(folder string, files Files) {
	h.t.Helper()
	local := NewTree(h.t, nil)
	TreeAt(h.t, local.Path(path.Base(folder))).Write(files)
	parent := path.Dir(h.Path(folder))
	h.DFS("-mkdir", "-p", parent)
	h.DFS("-put", "-f", local.Path(path.Base(folder)), parent)
}

// Files reads all that is in a folder.
func (h *HDFS) Files(folder string) Files {
	h.t.Helper()
	local := filepath.Join(Dir(h.t), "copy")
	h.DFS("-get", h.Path(folder), local)
	return TreeAt(h.t, local).Files()
}

func (h *HDFS) WantFiles(folder string, want Files) {
	h.t.Helper()
	if diff := want.Diff(h.Files(folder)); diff != "" {
		h.t.Fatalf("%s in HDFS is not as it should be:\n%s", folder, diff)
	}
}

// Describe has a line for the folder and for each thing below it: its mode, owners, size, time in milliseconds and name.
func (h *HDFS) Describe(folder string) []string {
	h.t.Helper()
	top := h.Path(folder)
	var lines, names []string
	for line := range strings.Lines(h.DFS("-ls", "-d", top) + h.DFS("-ls", "-R", top)) {
		fields := strings.Fields(line)
		_, below, _ := strings.Cut(strings.TrimSuffix(line, "\n"), top)
		names = append(names, top+below)
		lines = append(lines, strings.Join([]string{fields[0], fields[2], fields[3], fields[4], "." + below}, " "))
	}
	for i, modified := range strings.Fields(h.DFS(append([]string{"-stat", "%Y"}, names...)...)) {
		lines[i] += " " + modified
	}
	return lines
}

// WantIdentical compares two folders by their bytes and by Describe.
func (h *HDFS) WantIdentical(original, copied string) {
	h.t.Helper()
	want, got := h.Describe(original), h.Describe(copied)
	if !slices.Equal(got, want) {
		h.t.Fatalf("%s has\n%s\nand %s has\n%s", original, strings.Join(want, "\n"), copied, strings.Join(got, "\n"))
	}
	h.WantFiles(copied, h.Files(original))
}
