//go:build hdfs

// Package hdfs runs the agent against a real HDFS, and judges the result by Hadoop's own shell.
package hdfs

import (
	"os/user"
	"testing"

	library "github.com/colinmarc/hdfs/v2"

	"sync-agent/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

func superuser(t *testing.T) string {
	current, err := user.Current()
	rig.Must(t, err)
	return current.Username
}

// connect is for what the shell cannot do, or is too slow for.
func connect(t *testing.T, h *rig.HDFS) *library.Client {
	client, err := library.NewClient(library.ClientOptions{Addresses: []string{h.Cluster.Address}, User: superuser(t)})
	rig.Must(t, err)
	t.Cleanup(func() { client.Close() })
	return client
}

// finish closes a file, which takes the DataNode's word.
func finish(t *testing.T, file *library.FileWriter) {
	var err error
	rig.Eventually(t, "the file is closed", func() bool {
		err = file.Close()
		return !library.IsErrReplicating(err)
	})
	rig.Must(t, err)
}

func wantSent(t *testing.T, result rig.Result, files int) {
	t.Helper()
	rig.WantEqual(t, "the number of files sent", result.WantExit(0).Summary().OK, files)
}
