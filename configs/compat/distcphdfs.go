package compat

import (
	"cmp"
	"path"
	"strings"

	"sync-agent/configs/hadoop"
)

// defaultFS is the file system of a path that names none, or "".
func (d *distcp) defaultFS() string {
	return hadoop.Properties(d.properties("")).DefaultFS()
}

// hdfs spells out the cluster, so that a printed config means the same wherever it is read.
func (d *distcp) hdfs(flag, authority, folder string) end {
	defaultAuthority, _, _ := hadoop.CutHDFS(d.defaultFS())
	root := "hdfs://" + cmp.Or(authority, defaultAuthority)
	if !strings.HasPrefix(folder, "/") {
		d.in.refuse(flag, "is on HDFS, and is not a whole path", "write "+root+"/PATH, or file:///PATH for a directory of this machine")
	}
	return end{flag: flag, location: root + path.Clean(folder), hadoopRoot: root, ourRoot: root, isHDFS: true}
}

// properties leaves out those that came from that place.
func (d *distcp) properties(except string) map[string]string {
	properties := map[string]string{}
	for _, value := range d.in.values {
		if except == "" || value.place != except {
			properties[value.key] = value.text
		}
	}
	return properties
}
