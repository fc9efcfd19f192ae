// Floor does the bare work of a scenario in Go, with no state, retries, metadata or checks of what it downloads,
// and with its concurrency set by hand. It shows how much there is left to win.
//
//	floor put|stat|check|compare DIR BUCKET/PREFIX
//	floor get|mount|mount-listed BUCKET/PREFIX DIR
//	floor relay|move BUCKET/PREFIX BUCKET/PREFIX
//	floor read hdfs://NAMENODE/PATH IGNORED
//
// S3_ENDPOINT_URL is the server, and FLOOR_ORIGIN the one that relay reads. With FLOOR_MD5=true, put sends Content-MD5.
package main

import (
	"fmt"
	"os"
	"runtime/debug"
	"strings"
)

var commands = map[string]func(from, to string) error{
	"put":          putTree,
	"stat":         statTree,
	"check":        checkTree,
	"compare":      compareTree,
	"get":          getTree,
	"mount":        func(from, to string) error { return mount(from, to, false) },
	"mount-listed": func(from, to string) error { return mount(from, to, true) },
	"relay":        relayTree,
	"move":         moveTree,
	"read":         func(from, _ string) error { return readHDFS(from) },
}

func main() {
	debug.SetGCPercent(800)
	must(commands[os.Args[1]](strings.TrimSuffix(os.Args[2], "/"), strings.TrimSuffix(os.Args[3], "/")))
}

func must(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "floor:", err)
		os.Exit(1)
	}
}
