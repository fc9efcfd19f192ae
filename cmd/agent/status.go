package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"sync-agent/cmd/internal/cli"
	"sync-agent/cmd/internal/control"
	"sync-agent/cmd/internal/job"
	"sync-agent/cmd/internal/report"
	"sync-agent/state"
)

type statusView struct {
	console            *report.Console
	failed, runs, wait bool
	frame              *report.Frame // set with --watch
}

func statusCommand(app *cli.App) *cobra.Command {
	view := statusView{console: app.Console}
	var watch, web bool
	command := &cobra.Command{
		Use:   "status [SOURCE DEST]",
		Short: "Show each job's state, backlog and failures",
		Long: `Show each job of the config file or, without one, each that has a state.

With --wait, have the running agent scan, and return when all that had changed
before the call is at the destination. The exit code is then 3 if anything has
failed or is held, and 1 if no agent is running. A scheduled job makes a run.

With --web, print the address of the running agent's status page. It holds a
token: whoever has it can see the names of files, until the agent stops.`,
		Args: cli.SourceAndDest,
		RunE: func(command *cobra.Command, args []string) error {
			switch {
			case watch:
				return view.watch(command.Context(), app, args)
			case web:
				return printPages(command.Context(), app, args)
			}
			return eachKnownJob(command.Context(), app, args, view.show)
		},
	}
	command.Flags().BoolVar(&view.failed, "failed", false, "list the failed paths, with causes and cures")
	command.Flags().BoolVar(&view.runs, "runs", false, "list the latest runs")
	command.Flags().BoolVar(&view.wait, "wait", false, "wait until the agent has caught up")
	command.Flags().BoolVar(&watch, "watch", false, "show the status anew each second, until interrupted")
	command.Flags().BoolVar(&web, "web", false, "print the address of the status page")
	command.MarkFlagsMutuallyExclusive("wait", "watch", "web")
	for _, list := range []string{"failed", "runs"} {
		command.MarkFlagsMutuallyExclusive(list, "watch", "web")
	}
	return command
}

// eachKnownJob goes on after a job's error, and returns the worst exit code.
func eachKnownJob(ctx context.Context, app *cli.App, locations []string, do func(context.Context, job.Known) error) error {
	config, err := app.Load(locations...)
	if err != nil {
		return err
	}
	jobs, err := job.Find(ctx, config)
	if err != nil {
		return err
	}
	worst := report.Done
	for _, known := range jobs {
		if err = known.Err; err == nil {
			err = do(ctx, known)
		}
		code, said := errors.AsType[report.Exit](err)
		if ctx.Err() != nil {
			return report.Interrupted
		} else if err != nil && !said {
			code = report.CouldNotRun
			app.Console.Error(known.Name, err)
		}
		worst = report.Worst(worst, code)
	}
	return worst.Err()
}

func (v *statusView) show(ctx context.Context, known job.Known) error {
	question := control.Look
	if v.wait {
		question = control.Wait
	}
	reply, err := control.Send(ctx, known.Dir, question)
	if err != nil && (v.wait || !errors.Is(err, control.ErrNotRunning)) {
		return err
	}
	reader, err := state.OpenReader(known.Dir)
	if errors.Is(err, state.ErrNoState) {
		v.print(&report.Status{Type: "status", Job: known.Name, Source: known.Source, Destination: known.Destination, State: report.NeverRun})
		return nil
	} else if err != nil {
		return err
	}
	defer reader.Close()
	var live *control.Live
	if reply != nil {
		live = &reply.Live
	}
	status, err := report.NewStatus(reader, live, time.Now())
	if err != nil {
		return err
	}
	v.print(&status)
	if v.runs {
		err = v.showRuns(reader, &status)
	}
	if v.failed && err == nil {
		err = v.showFailures(reader, status.Job)
	}
	if err == nil && v.wait && (status.Failed > 0 || reply.Count > 0 || status.Run != nil && status.Run.Counts.DeletesHeld > 0) {
		return report.Incomplete
	}
	return err
}

func (v *statusView) print(status *report.Status) {
	switch {
	case v.frame != nil:
		v.frame.Add(status)
	case v.console.JSON:
		report.Emit(v.console, status)
	default:
		v.console.Printf("%s", strings.Join(status.Lines(time.Now()), "\n"))
	}
}

func printRow[T fmt.Stringer](console *report.Console, row T) {
	if console.JSON {
		report.Emit(console, row)
	} else {
		console.Printf("  %s", row)
	}
}

func (v *statusView) showRuns(reader *state.Reader, status *report.Status) error {
	runs, err := reader.Runs(100)
	for i := range runs {
		printRow(v.console, report.NewRunLine(status.Job, &runs[i], i == 0 && status.Run != nil))
	}
	return err
}

func (v *statusView) showFailures(reader *state.Reader, name string) error {
	for after := int64(0); ; {
		tasks, err := reader.Failures(after, 1000)
		if len(tasks) == 0 {
			return err
		}
		for i := range tasks {
			printRow(v.console, report.NewFailureLine(name, &tasks[i]))
		}
		after = tasks[len(tasks)-1].ID
	}
}
