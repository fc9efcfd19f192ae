//go:build fleet

package fleet

import (
	"crypto/tls"
	"net/http"
	"strings"
	"testing"

	"sync-agent/test/rig"
)

func TestWhatWouldBeIgnoredOrUnsafeIsRefused(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"a": "1", "secret": "2"})
	bucket := rig.NewBucket(t)
	g := newGroup(t, bucket, source.Root, bucket.URL("p"))
	g.worker()
	g.run("run", "-D", "deletes=mirror").WantExit(1).WantStderr("other settings")
	g.run("confirm-deletes").WantExit(1).WantStderr("no fleet has run this job")
	g.run("run", "--exclude", "secret").WantExit(1).WantStderr("other settings")
	for _, command := range []string{"run", "worker"} {
		g.run(command, "-D", "snapshotCommand=true").WantExit(1).WantStderr("a fleet cannot use snapshotCommand")
	}
	g.run("run", "--shards", "1001").WantExit(2)

	g.run("status", "--temporal-namespace", "typo").WantExit(1).WantStderr("agent-fleet: ", "--temporal-namespace")

	byName := g.machine()
	byName.Target = nil
	byName.Run("run", "--job", g.name, "--temporal", g.address, "--exclude", "secret").WantExit(1).WantStderr("would be ignored")
	bucket.WantFiles("p", rig.Files{})
	byName.Run("run", "--job", g.name, "--temporal", g.address).WantExit(0)
}

func TestAnUnmountedSourceIsNoEmptyOne(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"a": "1", "disk/": ""})
	bucket := rig.NewBucket(t)
	unmount := rig.Tmpfs(t, source.Path("disk"), rig.MiB)
	source.Write(rig.Files{"disk/b": "2"})
	g := newGroup(t, bucket, source.Root, bucket.URL("p"))
	g.worker()
	g.run("run").WantExit(0)
	unmount()
	g.run("verify").WantExit(1).WantStderr("was a mount")
	g.run("run").WantExit(1).WantStderr("was a mount")
	source.Remove("a")
	g.run("run", "--recut").WantExit(1).WantStderr("finds no files")
}

func TestTemporalIsReachedWithTLSAndAnAPIKey(t *testing.T) {
	t.Parallel()
	const key = "an-api-key"
	source := rig.NewTree(t, rig.Files{"a": "1"})
	bucket := rig.NewBucket(t)
	g := newGroup(t, bucket, source.Root, bucket.URL("p"))

	// The development server has neither, so a gateway in front of it asks for them.
	gateway := g.gateway(func(r *http.Request) (refusal int) {
		if r.Header.Get("Authorization") != "Bearer "+key {
			return http.StatusUnauthorized
		}
		return 0
	})
	cert := rig.Certificate(t)
	gateway.EnableHTTP2 = true
	gateway.TLS = cert.ServerConfig().Clone()
	gateway.TLS.NextProtos = []string{"h2"}
	gateway.TLS.ClientAuth = tls.RequireAnyClientCert
	gateway.StartTLS()

	g.worker()
	g.address = gateway.Listener.Addr().String()
	secure := []string{"run", "--temporal-ca", cert.File, "--temporal-cert", cert.File, "--temporal-key", cert.KeyFile}
	g.run(secure...).WantExit(1).WantStderr("401")
	g.console.Setenv("TEMPORAL_API_KEY", key)
	g.run("run", "--temporal-plaintext").WantExit(1).WantStderr("needs TLS")
	if untrusted := g.run("run").WantExit(1).WantStderr("certificate"); strings.Contains(untrusted.Stdout+untrusted.Stderr, key) {
		t.Error("the key was printed")
	}
	g.run(secure...).WantExit(0).WantCounts(rig.Counts{OK: 1})
}

func TestARunThatNoWorkerHasBegunIsCancelledAtOnce(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"a": "1"})
	bucket := rig.NewBucket(t)
	g := newGroup(t, bucket, source.Root, bucket.URL("p"))
	client := g.start("run")
	client.Eventually("the run waits", func() bool { return g.status().State == "no_worker" })
	g.run("cancel").WantExit(0)
	client.Wait().WantExit(130)
	g.worker()
	g.run("run").WantExit(0).WantCounts(rig.Counts{OK: 1})
}
