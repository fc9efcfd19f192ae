package provider

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
	"sync-agent/test/rig/s3server"
)

const (
	roleARN     = "arn:aws:iam::" + ownerID + ":role/backup"
	tokenHeader = "X-Amz-Security-Token"
)

// tokenService plays STS. It hands out the real server's keys, with the tokens token-1, token-2 and so on.
type tokenService struct {
	*gateway
	mu    sync.Mutex
	calls []url.Values
}

// newTokenService refuses any external ID but "agreed".
func newTokenService(t *testing.T, region string) *tokenService {
	service := &tokenService{gateway: &gateway{}}
	service.serve(t, "sts."+region+".amazonaws.com", func(w http.ResponseWriter, r *http.Request) {
		action := r.FormValue("Action")
		if action == "AssumeRole" && !strings.Contains(r.Header.Get("Authorization"), "=own-key/") {
			t.Errorf("the role is asked for by %q", r.Header.Get("Authorization"))
		}
		if action == "AssumeRole" && r.FormValue("ExternalId") != "agreed" {
			http.Error(w, "<ErrorResponse><Error><Code>AccessDenied</Code></Error></ErrorResponse>", http.StatusForbidden)
			return
		}
		service.mu.Lock()
		defer service.mu.Unlock()
		service.calls = append(service.calls, r.Form)
		lifetime := time.Hour
		if len(service.calls) == 1 {
			lifetime = 30 * time.Second // so short that the next request must renew it
		}
		fmt.Fprintf(w, "<%[1]sResponse><%[1]sResult><Credentials><AccessKeyId>%s</AccessKeyId><SecretAccessKey>%s</SecretAccessKey>"+
			"<SessionToken>token-%d</SessionToken><Expiration>%s</Expiration></Credentials></%[1]sResult></%[1]sResponse>",
			action, s3server.AccessKey, s3server.SecretKey, len(service.calls), time.Now().Add(lifetime).UTC().Format(time.RFC3339))
	})
	return service
}

func (s *tokenService) answered() []url.Values {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

// newRoleScene has a bucket in eu-west-3, and an agent with no keys.
func newRoleScene(t *testing.T) (hostedBucket, *tokenService, *rig.Agent) {
	hosted := newHostedBucket(t, "aws")
	hosted.proxy.On().Do(rig.IgnoreHeaders(tokenHeader))
	service := newTokenService(t, "eu-west-3")
	agent := agentBehind(t, hosted.gateway, service.gateway).Setenv("AWS_ACCESS_KEY_ID", "").Setenv("AWS_SECRET_ACCESS_KEY", "")
	return hosted, service, agent
}

func TestProviderAssumesARoleAndRenewsIt(t *testing.T) {
	t.Parallel()
	hosted, service, agent := newRoleScene(t)
	source := rig.NewTree(t, rig.Files{"a": "1", "b": "2"}) // a lone file would not wait for the listing
	args := hosted.with(source.Root, hosted.location, "-D", "roleArn="+roleARN, "-D", "roleSessionName=nas-1")
	agent.Sync(args...).WantExit(1).WantStderr("set AWS_ACCESS_KEY_ID")
	agent.UseKey("own-key")
	agent.Sync(args...).WantExit(1).WantStderr("AccessDenied", "trust policy")
	agent.Setenv("SYNCAGENT_EXTERNAL_ID", "agreed").Sync(args...).WantExit(0)
	hosted.bucket.WantTree("p", source)

	calls := service.answered()
	rig.WantEqual(t, "calls of STS", len(calls), 2)
	rig.WantEqual(t, "the role", calls[0].Get("RoleArn"), roleARN)
	rig.WantEqual(t, "the session", calls[0].Get("RoleSessionName"), "nas-1")
	rig.WantEqual(t, "the upload's token", hosted.proxy.Requests(s3op.PutObject)[0].Header.Get(tokenHeader), "token-2")
}

func TestProviderProfilesAskSTSInTheRemotesRegion(t *testing.T) {
	t.Parallel()
	for action, profile := range map[string]string{
		"AssumeRole":                "source_profile = own\nexternal_id = agreed\n",
		"AssumeRoleWithWebIdentity": "web_identity_token_file = token\n",
	} {
		hosted, service, agent := newRoleScene(t)
		agent.Setenv("AWS_CA_BUNDLE", agent.WriteFile("sts.pem", service.authority))
		agent.WriteFile("token", "a token")
		agent.WriteFile(".aws/config", "[profile own]\naws_access_key_id = own-key\naws_secret_access_key = secret\n"+
			"[default]\nrole_arn = "+roleARN+"\n"+profile)
		source := rig.NewTree(t, rig.Files{"a": "1"})
		agent.Sync(hosted.with(source.Root, hosted.location)...).WantExit(0)
		hosted.bucket.WantTree("p", source)
		rig.WantEqual(t, "the action", service.answered()[0].Get("Action"), action)
	}
}
