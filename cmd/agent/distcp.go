package main

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"sync-agent/cmd/internal/cli"
	"sync-agent/cmd/internal/job"
	"sync-agent/cmd/internal/once"
	"sync-agent/configs"
	"sync-agent/configs/compat"
)

func distcpCommand(app *cli.App) *cobra.Command {
	distcp := compat.DistCp{ReadText: configs.ReadText}
	var diff, printConfig, dryRun bool
	command := &cobra.Command{
		Use:   "distcp --src SOURCE --dest DEST",
		Short: "Make one pass, with the options of Jindo DistCp",
		Long: `Copy the contents of --src to each --dest, as agent sync --once does.

A location is hdfs://NAMENODE/PATH, file:///PATH, a path on fs.defaultFS, or
oss://BUCKET.ENDPOINT/PATH and the like for s3, cos and obs. Keys, endpoints and
name services come from --hadoopConf, then from the core-site.xml that --config
names, then from the files in HADOOP_CONF_DIR.`,
		Example: `  agent distcp --src hdfs:///data/hourly --dest oss://logs.oss-cn-hangzhou.aliyuncs.com/hourly --update
  agent distcp --src oss://logs/hourly --dest oss://archive/hourly --diff`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 { // not repeated, since it may be a secret
				return errors.New("an argument follows no option; put --hadoopConf before each KEY=VALUE")
			}
			return nil
		},
		RunE: func(command *cobra.Command, _ []string) error {
			workDir, err := os.Getwd()
			if err != nil {
				return err
			}
			distcp.WorkDir = workDir
			distcp.CoreSite = cmp.Or(app.Flags.File, compat.FindCoreSite())
			distcp.Assignments = app.Flags.Set
			app.Flags.Imported, err = distcp.Translate()
			switch {
			case err != nil:
				return err
			case printConfig:
				return printConverted(app, "")
			}
			if err := pickFileInHDFS(command.Context(), app, &distcp); err != nil {
				return err
			}
			if diff {
				return cli.RunInstead(command, verifyCommand(app))
			}
			config, err := app.LoadRunnable(command.Context())
			if err != nil {
				return err
			}
			app.Console.StatusLines = config.StatusLines
			return once.Run(command.Context(), once.Options{Console: app.Console, Config: config, DryRun: dryRun}).Err()
		},
	}
	flags := command.Flags()
	addDistCpFlags(flags, &distcp)
	flags.BoolVar(&diff, "diff", false, "copy nothing, and compare the two as agent verify does")
	flags.BoolVar(&printConfig, "print-config", false, "copy nothing, and print the job as a config file")
	flags.BoolVarP(&dryRun, "dry-run", "n", false, "say what would be done, and change nothing anywhere")
	// These fail only for a flag that does not exist.
	_ = command.MarkFlagRequired("src")
	_ = command.MarkFlagRequired("dest")
	return command
}

// pickFileInHDFS translates the command anew if its --src is a file, which only the cluster can say.
func pickFileInHDFS(ctx context.Context, app *cli.App, distcp *compat.DistCp) error {
	config, err := app.LoadJobs()
	if err != nil {
		return err
	}
	distcp.SrcIsFile = job.IsFileInHDFS(ctx, config.Jobs[0].From)
	if distcp.SrcIsFile {
		app.Flags.Imported, err = distcp.Translate()
	}
	return err
}

func addDistCpFlags(flags *pflag.FlagSet, distcp *compat.DistCp) {
	flags.StringArrayVar(&distcp.Src, "src", nil, "the `LOCATION` whose contents are copied")
	flags.StringArrayVar(&distcp.Dest, "dest", nil, "a `LOCATION` to copy them to; may be repeated")
	flags.StringArrayVar(&distcp.HadoopConf, "hadoopConf", nil, "a property of core-site.xml, as `KEY=VALUE`; may be repeated")
	flags.BoolVar(&distcp.Update, "update", false, "replace whatever differs from the source")
	flags.BoolVar(&distcp.Overwrite, "overwrite", false, "send every file again")
	flags.BoolVar(&distcp.DisableChecksum, "disableChecksum", false,
		"take an object of the right size to be the file; bodies are still checked in transit")
	flags.BoolVar(&distcp.SyncSourceDelete, "syncSourceDelete", false,
		"delete the copies of files that the source has lost")
	flags.Uint16Var(&distcp.Parallelism, "parallelism", 0, "make `N` requests at once (default automatic)")
	flags.Float64Var(&distcp.BandWidth, "bandWidth", -1, "send at most `MB` a second")
	flags.StringVar(&distcp.Policy, "policy", "", "the storage `CLASS`: Standard, IA or Archive")
	flags.StringVar(&distcp.Filters, "filters", "", "leave out the paths that a regular expression in `FILE` matches")
	flags.StringVar(&distcp.SrcPrefixesFile, "srcPrefixesFile", "",
		"copy only the paths that a regular expression in `FILE` matches")

	// The rest are refused with a reason, or have no effect.
	hidden := pflag.NewFlagSet("", pflag.ContinueOnError)
	hidden.StringVar(&distcp.Codec, "codec", "", "")
	hidden.BoolVar(&distcp.DeleteOnSuccess, "deleteOnSuccess", false, "")
	hidden.BoolVar(&distcp.EnableTransaction, "enableTransaction", false, "")
	hidden.BoolVar(&distcp.EnableCMS, "enableCMS", false, "")
	hidden.Bool("ignore", false, "")
	hidden.Bool("preserveMeta", false, "")
	hidden.Int("jobBatch", 0, "")
	hidden.Int("taskBatch", 0, "")
	hidden.String("tmp", "", "")
	hidden.VisitAll(func(flag *pflag.Flag) { flag.Hidden = true })
	flags.AddFlagSet(hidden)
}
