package main

import (
	"errors"
	"path/filepath"

	"github.com/spf13/cobra"

	"sync-agent/cmd/internal/cli"
	"sync-agent/cmd/internal/proof"
)

func verifyCommand(app *cli.App) *cobra.Command {
	options := proof.Options{Console: app.Console, Version: app.Root.Version}
	command := &cobra.Command{
		Use:   "verify [SOURCE DEST]",
		Short: "Compare the source and the destination themselves",
		Long: `List both sides, and report what is missing, different or extra, and what could not
be compared. It needs no state, and may run beside the agent.

Every local file is read and held against a checksum of its object; a size or a time
is never taken as proof. --deep reads the objects too, and compares modes, owners,
times and extended attributes. If it is interrupted, the same command goes on where
it stopped, and reads again what has changed on either side.

--report and --manifest save the evidence. sha256sum -c checks a manifest against a
restore or the view. It is written only if the copy is verified.

--repair sends again what is missing or different. It replaces even a newer object,
unless overwrite is never or newer, and it deletes nothing.

Exit codes: 0 every file is the same at the destination; 1 could not run; 2 usage;
3 something is missing, different, unverified or too young to have been sent, or is
extra and deletes is mirror, or something changed meanwhile, or there was no file to
compare; 130 interrupted.`,
		Example: `  agent verify /srv/projects s3://my-bucket/projects
  agent verify --deep --report proof.jsonl --manifest SHA256SUMS --job projects
  agent verify --repair --job projects`,
		Args: cobra.MatchAll(cli.SourceAndDest, func(*cobra.Command, []string) error { return checkVerifyFlags(&options) }),
		RunE: func(command *cobra.Command, args []string) error {
			config, err := app.LoadRunnable(command.Context(), args...)
			if err != nil {
				return err
			}
			options.Config = config
			return proof.Run(command.Context(), options)
		},
	}
	command.Flags().BoolVar(&options.Deep, "deep", false, "read every byte of both sides, and compare attributes")
	command.Flags().BoolVar(&options.Repair, "repair", false, "send again what is missing or different")
	command.Flags().StringVar(&options.Report, "report", "", "save a line for every file, and the summary, in `FILE`, as JSON")
	command.Flags().StringVar(&options.Manifest, "manifest", "", "with --deep, save SHA-256 sums in `FILE`, for sha256sum -c")
	command.Flags().BoolVar(&options.Restart, "restart", false, "with --deep, do not go on from an interrupted verification")
	return command
}

func checkVerifyFlags(options *proof.Options) error {
	if options.Manifest == "" {
		return nil
	}
	if !options.Deep {
		return errors.New("--manifest needs --deep, since its sums are of the bytes that were read back")
	}
	// If the working directory is gone, neither can be written.
	manifest, _ := filepath.Abs(options.Manifest)
	report, _ := filepath.Abs(options.Report)
	if options.Report != "" && report == manifest {
		return errors.New("--report and --manifest name the same file")
	}
	return nil
}
