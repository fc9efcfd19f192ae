package provider

import (
	"strings"
	"testing"

	"sync-agent/test/rig"
)

func TestProviderProxiesAndPrivateAuthorities(t *testing.T) {
	t.Parallel()
	bucket := rig.NewBucket(t)
	g := newGateway(t, bucket, "s3.test", "us-east-1")
	source := rig.NewTree(t, rig.Files{"a.txt": "hello"})
	sync := func(agent *rig.Agent, settings ...string) rig.Result {
		run := agent.Sync(append(settings, "--endpoint", "s3.test", source.Root, bucket.URL("p"))...)
		if strings.Contains(run.Stdout+run.Stderr, "-password") {
			t.Errorf("the proxy's password was shown:\n%s%s", run.Stdout, run.Stderr)
		}
		return run
	}
	proxy := startHTTPProxy(t, g)
	wrongLogin := strings.Replace(proxy, "proxy-password", "wrong-password", 1)
	sync(agentBehind(t, g), "-D", "proxy="+wrongLogin).WantExit(1).WantStderr("the proxy answered 407", "login")
	sync(agentBehind(t, g).Setenv("SYNCAGENT_CA_FILE", "")).WantExit(1).WantStderr("unknown authority", "caFile")
	sync(agentBehind(t, g), "-D", "caFile=missing.pem").WantExit(1).WantStderr("read the CA file")
	bucket.WantFiles("p", nil)

	// The remote's proxy beats the variable's, and caFile adds to the system's authorities.
	agent := agentBehind(t, g).Setenv("HTTPS_PROXY", wrongLogin)
	agent.Setenv("SSL_CERT_FILE", agent.WriteFile("system.pem", g.authority))
	sync(agent, "-D", "proxy="+proxy, "-D", "caFile="+rig.Certificate(t).File).WantExit(0)
	bucket.WantTree("p", source)
}

func TestProviderFollowsAmazonToTheBucketsRegion(t *testing.T) {
	t.Parallel()
	bucket := rig.NewBucket(t)
	right := newGateway(t, bucket, bucket.Name+".s3.eu-west-3.amazonaws.com", "eu-west-3")
	wrong := newGateway(t, bucket, bucket.Name+".s3.us-east-1.amazonaws.com", "us-east-1")
	wrong.proxy.On().Do(func(*rig.Exchange) *rig.Reply {
		reply := rig.ErrorReply(301, "PermanentRedirect")
		reply.Header.Set("X-Amz-Bucket-Region", "eu-west-3")
		return reply
	})
	source := rig.NewTree(t, rig.Files{"a.txt": "hello", "b.txt": "again"})
	agentBehind(t, right, wrong).Sync(source.Root, bucket.URL("p")).WantExit(0)
	bucket.WantTree("p", source)
	if wrong.proxy.Count() != 1 {
		t.Errorf("%d requests went to the wrong region", wrong.proxy.Count())
	}

	lone := rig.NewTree(t, rig.Files{"a.txt": "sent beside the first listing"})
	agentBehind(t, right, wrong).Sync(lone.Root, bucket.URL("q")).WantExit(0).WantCounts(rig.Counts{OK: 1})
	bucket.WantTree("q", lone)
}
