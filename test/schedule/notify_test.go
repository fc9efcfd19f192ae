package schedule

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

type notice struct {
	Event, Job string
	OK         bool
	Causes     []string
	StartedBy  string `json:"started_by"`
	Summary    rig.Summary
}

// notifyCommand appends each notice to a file whose name a shell would take apart.
func notifyCommand(t *testing.T, agent *rig.Agent) (setting string, notices func() []notice) {
	path := filepath.Join(agent.Home, "notices; $(touch x) *")
	argv, _ := json.Marshal([]string{"dd", "status=none", "oflag=append", "conv=notrunc", "of=" + path})
	return "notifyCommand=" + string(argv), func() (all []notice) {
		text, _ := os.ReadFile(path) // it is missing until the first notice
		for line := range strings.Lines(string(text)) {
			var next notice
			if err := json.Unmarshal([]byte(line), &next); err != nil {
				t.Fatalf("%v in %q", err, line)
			}
			all = append(all, next)
		}
		return all
	}
}

func TestNotifyTellsACommandOfEachRunsEnd(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"a": "one"})
	bucket := rig.NewBucket(t)
	agent := rig.NewAgent(t, bucket)
	setting, notices := notifyCommand(t, agent)
	agent.Sync(source.Root, bucket.URL("p"), "-D", setting, "--dry-run").WantExit(0)
	agent.Sync(source.Root, bucket.URL("p"), "-D", setting).WantExit(0)
	agent.Sync(source.Path("missing `id`"), bucket.URL("p"), "-D", setting, "-D", "retries=1", "-D", "retryDelay=1ms").WantExit(1)
	agent.Start("sync", source.Root, bucket.URL("p"), "-D", setting, "-D", "schedule=@every 1d").AwaitOutput("the next run is at")

	got := notices()
	if len(got) != 3 {
		t.Fatalf("got %+v, want three notices", got)
	}
	if first := got[0]; first.Event != "run_ended" || !first.OK || first.Summary.OK != 1 || first.StartedBy != "manual" {
		t.Errorf("the good run's notice is %+v", first)
	}
	if second := got[1]; second.OK || len(second.Causes) != 1 || !strings.Contains(second.Causes[0], "missing `id`") {
		t.Errorf("the failed run's notice is %+v", second)
	}
	if third := got[2]; !third.OK || third.Summary.Skip != 1 || third.StartedBy != "schedule" {
		t.Errorf("the scheduled run's notice is %+v", third)
	}
}

func TestNotifyTriesAWebhookAgainAndKeepsItsURLSecret(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"a": "one"})
	bucket := rig.NewBucket(t)
	var posts atomic.Int64
	bodies := make(chan string, 1)
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch {
		case r.URL.Path == "/cut/SECRET":
			panic(http.ErrAbortHandler)
		case r.URL.Path == "/moved/SECRET":
			http.Redirect(w, r, "/SECRET", http.StatusFound)
		case posts.Add(1) == 1:
			w.WriteHeader(http.StatusBadGateway)
		default:
			bodies <- fmt.Sprint(r.Method, " ", r.Header.Get("Content-Type"), " ", string(body))
		}
	}))
	defer hook.Close()
	agent := rig.NewAgent(t, bucket)
	sync := func(setting string) rig.Result {
		result := agent.Sync(source.Root, bucket.URL("p"), "-D", setting)
		if strings.Contains(result.Stdout+result.Stderr, "SECRET") {
			t.Errorf("the secret is in the output:\n%s%s", result.Stdout, result.Stderr)
		}
		return result
	}
	sync("notifyURL=" + hook.URL + "/SECRET").WantExit(0)
	if len(bodies) == 0 {
		t.Fatal("the webhook was not tried again")
	}
	if body := <-bodies; !strings.HasPrefix(body, `POST application/json {"event":"run_ended"`) {
		t.Errorf("the webhook got %s", body)
	}
	sync("notifyURL=" + hook.URL + "/cut/SECRET").WantExit(0).WantStderr("notifyURL failed")
	sync("notifyURL=" + hook.URL + "/moved/SECRET").WantExit(0).WantStderr("answered 302")
	sync("notifyURL=htps://host/SECRET").WantExit(1).WantStderr("https://")
	sync("notifyCommand=alert --token SECRET").WantExit(0).WantStderr("no shell reads it")
}

func TestNotifyTellsWhenAJobBecomesUnhealthy(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"a": "one"})
	bucket := rig.NewBucket(t)
	proxy := rig.NewProxy(t, bucket)
	proxy.On(s3op.PutObject).Key("p/a").Do(rig.Fail(400, "EntityTooLarge"))
	agent := rig.NewAgent(t, proxy)
	setting, notices := notifyCommand(t, agent)
	daemon := agent.Start("sync", source.Root, bucket.URL("p"), "-D", setting, "-D", "settle=10ms")
	daemon.Eventually("a notice comes", func() bool { return len(notices()) > 0 })
	daemon.Stop().WantExit(0)
	got := notices()
	rig.WantEqual(t, "the number of notices", len(got), 1)
	causes := strings.Join(got[0].Causes, "")
	if got[0].Event != "unhealthy" || got[0].OK || !strings.Contains(causes, "1 file failed") {
		t.Errorf("the notice is %+v", got[0])
	}
}
