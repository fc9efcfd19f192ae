package proof

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"sync-agent/configs"
	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/verify"
)

// journals are those of one command's jobs. That of a finished job is kept until the command ends, so that
// an interruption in a later job loses nothing. Only a command with the very same jobs finds it.
type journals struct {
	stateDir       string
	stateDirWasNew bool
	jobs           string // the ends of all of them, or empty if there is one
	restart        bool
	finished       []string // folders
}

func newJournals(config *configs.Config, restart bool) *journals {
	_, err := os.Stat(config.StateDir)
	j := &journals{stateDir: config.StateDir, stateDirWasNew: errors.Is(err, fs.ErrNotExist), restart: restart}
	if len(config.Jobs) > 1 {
		var ends []string
		for i := range config.Jobs {
			ends = append(ends, config.Jobs[i].From.String(), config.Jobs[i].To.String())
		}
		j.jobs = strings.Join(ends, "\x00")
	}
	return j
}

// open gives a nil journal if there can be none, since a verification needs no state.
func (j *journals) open(identity state.Identity, warn func(error)) (_ *verify.Journal, closeJournal func(finished bool)) {
	dir := identity.ProofsDir(j.stateDir, j.jobs)
	proofs, err := state.OpenProofs(dir, j.restart)
	if err != nil {
		warn(fmt.Errorf("going on without saving the progress: %w", err))
		return nil, func(bool) {}
	}
	if proofs.Resumes() {
		warn(entry.Refusal("resuming an interrupted verification", "--restart would read everything again"))
	}
	journal := verify.NewJournal(proofs, warn)
	return journal, func(finished bool) {
		journal.Close()
		if finished {
			j.finished = append(j.finished, dir)
		} else {
			warn(errors.New("run the same command again to go on from here"))
		}
	}
}

// removeFinished comes before any evidence is kept, so that no kill can leave both.
func (j *journals) removeFinished() error {
	for _, dir := range j.finished {
		if err := os.RemoveAll(dir); err != nil {
			return entry.WithCure(fmt.Errorf("remove the saved progress: %w", err), "remove "+dir+", or give the next verification --restart")
		}
	}
	if j.stateDirWasNew && len(j.finished) > 0 {
		_ = os.Remove(j.stateDir) // it stays if anything is in it
	}
	return nil
}
