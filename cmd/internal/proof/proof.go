// Package proof verifies each of a config's jobs in turn, repairs it if asked, and saves the evidence.
//
// A repair has no way of its own to the destination: it is one run of the engine
// over the paths found wrong, which are then compared again. A catalog that is
// wrong takes a run over the whole source besides, since only that can tell what has left.
package proof

import (
	"context"
	"errors"

	"sync-agent/cmd/internal/job"
	"sync-agent/cmd/internal/report"
	"sync-agent/configs"
	"sync-agent/state/entry"
)

type Options struct {
	Console *report.Console
	Config  *configs.Config
	Version string // of the program
	Deep    bool
	Repair  bool
	// Restart takes nothing over from an interrupted verification.
	Restart bool
	// Report and Manifest are files, or empty.
	Report, Manifest string
}

// command is what the passes over the jobs share.
type command struct {
	options  Options
	saved    *report.Draft // may be nil
	manifest *manifest     // may be nil
	journals *journals
}

func Run(ctx context.Context, options Options) (err error) {
	if options.Manifest != "" && len(options.Config.Jobs) > 1 {
		return entry.Refusal("a manifest lists the files of one job, and there are several", "choose one with --job")
	}
	if err := refuseOverwrites(&options); err != nil {
		return err
	}
	job.TuneCollector(options.Config, true)
	c := &command{options: options, journals: newJournals(options.Config, options.Restart)}
	if options.Report != "" {
		c.saved, err = newDraft(options.Config, options.Report)
		if err != nil {
			return err
		}
		defer c.saved.Discard()
	}
	if options.Manifest != "" {
		c.manifest, err = newManifest(options.Config, options.Manifest)
		if err != nil {
			return err
		}
		defer c.manifest.close()
	}
	return c.run(ctx)
}

func newDraft(config *configs.Config, path string) (*report.Draft, error) {
	draft, err := report.NewDraft(path)
	if err != nil {
		return nil, err
	}
	config.AddOwnPaths(path)
	return draft, nil
}

// keepDraft removes other drafts only now, since one may be that of a verification that is still running.
func keepDraft(draft *report.Draft) error {
	if err := draft.Keep(); err != nil {
		return err
	}
	draft.RemoveLeftovers()
	return nil
}

func (c *command) run(ctx context.Context) error {
	var code report.Exit
	jobs := c.options.Config.Jobs
	for i, config := range jobs {
		p := c.newPass(&config)
		end := p.run(ctx)
		if ctx.Err() != nil {
			end.Err = context.Cause(ctx)
			return report.Worst(report.Interrupted, Conclude(p.report, p.verdict, end))
		}
		// A report that did not fit must end the command before it says "verified" and drops its progress.
		if c.saved != nil {
			if err := c.saved.Flush(); err != nil {
				return err
			}
		}
		if i == len(jobs)-1 {
			end.Err = errors.Join(end.Err, c.journals.removeFinished())
		}
		if c.manifest != nil {
			end.Err = c.finishManifest(p, end)
		}
		code = report.Worst(code, Conclude(p.report, p.verdict, end))
	}
	if c.saved != nil {
		if err := keepDraft(c.saved); err != nil {
			return err
		}
	}
	return code.Err()
}

// finishManifest returns the job's error, which may now be that the manifest could not be written.
func (c *command) finishManifest(p *pass, end Ending) error {
	if verified, _ := end.judge(&p.verdict.Counts); verified {
		return c.manifest.keep()
	}
	p.report.Warn(errors.New("no manifest is written, since the copy is not verified"))
	return end.Err
}
