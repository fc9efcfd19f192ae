// Package rig tests the built agent from outside: real servers, a proxy that injects faults, and a
// client that shares no code with the product. It needs Linux.
//
//	func TestMain(m *testing.M) { rig.Main(m) }
//
//	func TestRetriesAThrottledUpload(t *testing.T) {
//		source := rig.NewTree(t, rig.Files{"a.txt": "hello"})
//		bucket := rig.NewBucket(t)
//		proxy := rig.NewProxy(t, bucket)
//		proxy.On(s3op.PutObject).Times(2).Do(rig.Fail(503, "SlowDown"))
//
//		rig.NewAgent(t, proxy).Run("sync", "--once", source.Root, bucket.URL("backup")).WantExit(0)
//		bucket.WantTree("backup", source)
//	}
//
// Helpers fail the test themselves and clean up after it. The servers start on first use, and are shared
// by all tests of a package. A Job has a tree, a bucket, a proxy and an agent in one.
// TEST_S3_SERVER=minio, seaweedfs, ceph, garage or moto replaces Versity Gateway.
package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"

	"sync-agent/test/rig/child"
	"sync-agent/test/rig/s3server"
)

// Patience is how long the rig waits for anything. It is only ever used up by a failing test.
const Patience = 2 * time.Minute

const scratchVariable = "TEST_RIG_SCRATCH"

// Main runs a package's tests in a second process with a mount namespace of its own. So no mount is
// seen outside, and the scratch folder is removed even after a panic or a time-out.
func Main(m *testing.M) {
	if os.Getenv(fuseVariable) != "" {
		if err := serveFUSE(os.Args[1], os.Args[2]); err != nil {
			fmt.Fprintln(os.Stderr, "rig:", err)
		}
		return
	}
	if os.Getenv(scratchVariable) != "" {
		syscall.Umask(0o022)
		os.Exit(m.Run())
	}
	code, err := supervise()
	if err != nil {
		fmt.Fprintln(os.Stderr, "rig:", err)
		code = 1
	}
	os.Exit(code)
}

func supervise() (int, error) {
	scratch, err := os.MkdirTemp("", "rig")
	if err != nil {
		return 0, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	if err := os.Chmod(scratch, 0o755); err != nil { // for unprivileged agents
		return 0, err
	}
	start := func(isolation *syscall.SysProcAttr) (*child.Process, error) {
		cmd := exec.Command("/proc/self/exe", os.Args[1:]...)
		cmd.Env = append(os.Environ(), scratchVariable+"="+scratch)
		cmd.Stdout = os.Stdout
		cmd.Stderr = os.Stderr
		cmd.SysProcAttr = isolation
		return child.Start(cmd)
	}
	tests, err := start(privateMounts())
	if err != nil {
		// Containers often forbid namespaces. Only the tests that mount need one.
		if tests, err = start(nil); err != nil {
			return 0, err
		}
	}
	return tests.Wait().ExitCode(), nil
}

// Dir returns a new directory that, unlike t.TempDir, any user can reach and has a path short enough
// for a socket.
func Dir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp(scratch(), "")
	Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) }) // Main removes what is left.
	Must(t, os.Chmod(dir, 0o755))
	return dir
}

func scratch() string {
	dir := os.Getenv(scratchVariable)
	if dir == "" {
		panic("rig: call rig.Main from TestMain")
	}
	return dir
}

var certificate = sync.OnceValues(func() (*s3server.Certificate, error) {
	return s3server.NewCertificate(filepath.Join(scratch(), "tls"))
})

// Certificate is the one that every TLS server of the rig presents and every Agent trusts.
func Certificate(t testing.TB) *s3server.Certificate {
	t.Helper()
	cert, err := certificate()
	Must(t, err)
	return cert
}

// Eventually waits until cond holds. what finishes the sentence "waiting until ...".
func Eventually(t testing.TB, what string, cond func() bool) {
	t.Helper()
	if !poll(cond) {
		t.Fatalf("gave up waiting until %s", what)
	}
}

func poll(cond func() bool) bool {
	deadline := time.Now().Add(Patience)
	for pause := time.Millisecond; !cond(); pause = min(2*pause, 100*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}
