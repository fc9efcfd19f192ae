package busy

import (
	"database/sql"
	"path/filepath"
	"sync"
	"time"

	_ "github.com/mattn/go-sqlite3"

	"sync-agent/test/rig"
)

// startLongBusy stores the source, and starts a daemon to which all its files have been busy for a day.
// Their changes then wait for hours, however slow the test is.
func startLongBusy(j *rig.Job) *rig.Job {
	j.T.Helper()
	j.Set("maxLag=24h")
	j.Source.AwaitSteady()
	j.Sync().WantExit(0)
	states, err := filepath.Glob(filepath.Join(j.Agent.State, "*", "*.db"))
	j.Must(err)
	rig.WantEqual(j.T, "the number of states", len(states), 1)
	state, err := sql.Open("sqlite3", states[0])
	j.Must(err)
	_, err = state.Exec("UPDATE files SET spacing = ? WHERE name != x''", 20*time.Hour)
	j.Must(err)
	j.Must(state.Close())
	return j.Start()
}

func addLine(j *rig.Job, name string) {
	j.T.Helper()
	j.Must(rig.Append(j.Source.Path(name), "one more line\n"))
}

func awaitBusy(j *rig.Job, files int) {
	j.T.Helper()
	j.AwaitStatus("the busy files wait", func(s rig.Status) bool { return s.Busy == files && s.Backlog == files })
}

// keepAppending adds lines to app.log until the test ends, or stop is called.
func keepAppending(j *rig.Job, gap time.Duration) (stop func()) {
	stopped := make(chan struct{})
	var writer sync.WaitGroup
	writer.Go(func() {
		for {
			if err := rig.Append(j.Source.Path("app.log"), "one more line\n"); err != nil {
				j.T.Error(err)
			}
			select {
			case <-stopped:
				return
			case <-time.After(gap):
			}
		}
	})
	stop = sync.OnceFunc(func() {
		close(stopped)
		writer.Wait()
	})
	j.T.Cleanup(stop)
	return stop
}
