package hdfs

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"google.golang.org/protobuf/encoding/prototext"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

func TestFindsTheNameNodesOfOneCluster(t *testing.T) {
	properties := map[string]string{
		"dfs.ha.namenodes.lake": "a, b", "dfs.namenode.rpc-address.lake.a": "NN1:9000", "dfs.namenode.rpc-address.lake.b": "nn2",
		"dfs.ha.namenodes.half": "a", "dfs.namenode.rpc-address.single": "nn3:1",
	}
	for authority, want := range map[string]string{
		"lake": "lake nn1:9000 nn2:8020", "single": "single nn3:1", "Host": "host:8020 host:8020", "[::1]:9": "[::1]:9 [::1]:9",
		"half": "dfs.namenode.rpc-address.half.a cannot be", "me:hunter2@host": "names no NameNode", "host:99999": "names no NameNode",
	} {
		cluster, err := FindCluster(authority, "user", func(name string) string { return properties[name] })
		switch {
		case err != nil && (!strings.Contains(err.Error(), want) || strings.Contains(entry.Explain(err), "hunter2")):
			t.Errorf("%s gives %v, want %s", authority, err, want)
		case err == nil && cluster.Name+" "+strings.Join(cluster.NameNodes, " ") != want:
			t.Errorf("%s gives %+v, want %s", authority, cluster, want)
		}
	}
}

func TestHasTheLibraryWhosePrivatePartsAreKnown(t *testing.T) {
	const known = "github.com/colinmarc/hdfs/v2 v2.4.0\n"
	module, err := os.ReadFile("../../../go.mod")
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(string(module), known) || strings.Count(string(module), "colinmarc/hdfs") != 1 {
		t.Fatalf("go.mod no longer has only %sCompare library.go with the new Client.namenode and Client.wrapDatanodeDial, "+
			"run make test-hdfs, and then name the new version here", known)
	}
}

func TestReadsABlockSize(t *testing.T) {
	for text, want := range map[string]int64{
		"": 128 << 20, "268435456": 256 << 20, "64M": 64 << 20, "1g": 1 << 30, "1000": 0, "128mb": 0, "1mm": 0, "-1m": 0, "9999999999g": 0,
	} {
		if got, err := parseBlockSize(text); got != want || (err == nil) != (want > 0) {
			t.Errorf("%q gives %d, %v", text, got, err)
		}
	}
}

func TestKnowsTheFolderOfASnapshot(t *testing.T) {
	for path, want := range map[string]string{"/a": "/a", "/a/.snapshot/s": "/a", "/a/.snapshot/s/b/c": "/a/b/c", "/.snapshot/s": "/"} {
		if got := (Location{Path: path}).Live().Path; got != want {
			t.Errorf("%s is of %s, want %s", path, got, want)
		}
	}
}

func statusOf(t *testing.T, text string) *status {
	st := new(status)
	if err := (prototext.UnmarshalOptions{AllowPartial: true}).Unmarshal([]byte(text), st); err != nil {
		t.Fatal(err)
	}
	return st
}

func TestRefusesTheFilesThatItWouldMisread(t *testing.T) {
	for text, want := range map[string]error{
		"fileType: IS_FILE": nil, "fileType: IS_FILE ecPolicy {id: 1}": errErasureCoded, "fileType: IS_DIR ecPolicy {id: 1}": nil,
		"fileType: IS_FILE fileEncryptionInfo {}": errEncrypted, "fileType: IS_SYMLINK": errLink,
	} {
		if got := unsupported(statusOf(t, text)); !errors.Is(got, want) {
			t.Errorf("%s gives %v, want %v", text, got, want)
		}
	}
}

func TestEachChangeOfAStatusIsAnotherVersion(t *testing.T) {
	var versions []entry.Entry
	for _, change := range []string{
		"", "fileId: 1", "length: 1", "modification_time: 1", "permission {perm: 1}", `owner: "a"`, `group: "a"`, "flags: 1",
		"locations {lastBlock {b {blockId: 1}}}", "locations {lastBlock {b {generationStamp: 1}}}", "locations {underConstruction: true}",
	} {
		version := new(entryOf("f", statusOf(t, "fileType: IS_FILE "+change))).Version()
		if slices.Contains(versions, version) {
			t.Errorf("%s is not noticed", change)
		}
		versions = append(versions, version)
	}
}

func TestOnlyTheNameNodeSaysThatSomethingIsAbsent(t *testing.T) {
	const hadoop = "org.apache.hadoop."
	for i, c := range []struct {
		err   error
		is    error
		class entry.Class
	}{
		{explain(&fs.PathError{Err: fs.ErrNotExist}), entry.ErrAbsent, entry.ThisFile},
		{explain(&net.OpError{Err: syscall.ENOENT}), syscall.ENOENT, entry.Transient},
		{explain(&net.OpError{Err: syscall.EACCES}), syscall.EACCES, entry.Transient},
		{explainReply("java.io.FileNotFoundException", ""), entry.ErrAbsent, entry.ThisFile},
		{explainReply(hadoop+"security.AccessControlException", "Permission denied"), store.ErrDenied, entry.ThisFile},
		{explainReply(hadoop+"security.AccessControlException", "SIMPLE authentication is not enabled."), nil, entry.ThisEndpoint},
		{explainReply(hadoop+"hdfs.server.namenode.SafeModeException", ""), nil, entry.ThisEndpoint},
		{explainReply(hadoop+"hdfs.protocol.DSQuotaExceededException", ""), nil, entry.ThisEndpoint},
		{explainReply("java.io.IOException", "File /f could only be replicated to 0 nodes\n\tat"), nil, entry.ThisEndpoint},
		{explainReply("java.io.IOException", "anything else"), store.ErrRejected, entry.ThisFile},
	} {
		absent := errors.Is(c.err, entry.ErrAbsent)
		if c.is != nil && !errors.Is(c.err, c.is) || entry.ClassOf(c.err) != c.class || absent != errors.Is(c.is, entry.ErrAbsent) {
			t.Errorf("case %d: %v has the class %s", i, c.err, entry.ClassOf(c.err))
		}
	}
}
