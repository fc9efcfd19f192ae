package main

import (
	"errors"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"sync-agent/cmd/internal/cli"
	"sync-agent/cmd/internal/planning"
	"sync-agent/configs"
	"sync-agent/syncer/calendar"
)

func planCommand(app *cli.App) *cobra.Command {
	var options planning.Options
	command := &cobra.Command{
		Use:        "plan [SOURCE DEST]",
		SuggestFor: []string{"estimate", "size"},
		Short:      "Say what one pass would do, how long it would take and what it would cost",
		Long: `Make the pass of agent sync --dry-run, and sum it up. Nothing is written, unless
--probe is given: that sends test objects for some seconds, and removes them.
The bucket need not exist yet.

The time comes from the job's limits and window, and from --rate or --probe.
Prices are numbers in any one currency. With -v, every path that would fail is named.

Exit codes: 0 the run would do all; 1 could not plan; 2 usage; 3 something would
fail or be held; 130 interrupted.`,
		Example: `  agent plan /srv/projects s3://my-bucket/projects --rate 500Mbit/s
  agent plan --config /etc/sync-agent/config.yaml --probe
  agent plan --storage-price 0.0125 --write-price 0.01 --min-billable-size 128KiB`,
		Args: cli.SourceAndDest,
		RunE: func(command *cobra.Command, args []string) (err error) {
			options.Console = app.Console
			options.Config, err = app.LoadRunnable(command.Context(), args...)
			if err != nil {
				return err
			}
			return planning.Run(command.Context(), options).Err()
		},
	}
	flags := command.Flags()
	flags.BoolVar(&options.AssumeEmpty, "assume-empty", false, "ask the destination nothing, and take it for empty")
	flags.BoolVar(&options.Probe, "probe", false, "measure the link with test objects, which are removed")
	flags.Func("rate", "what the link carries, as a `RATE` such as 500Mbit/s", rateInto(&options.Given.Total))
	flags.Func("round-trip", "the `TIME` of one small request, such as 30ms (default measured)", secondsInto(&options.Given.RoundTrip))
	flags.Func("storage-price", "the `PRICE` of storing a GiB for a month", priceInto(&options.Prices.Storage))
	flags.Func("transfer-price", "the `PRICE` of moving a GiB", priceInto(&options.Prices.Transfer))
	flags.Func("write-price", "the `PRICE` of 1,000 requests that write, copy or list", priceInto(&options.Prices.Write))
	flags.Func("read-price", "the `PRICE` of 1,000 requests that read", priceInto(&options.Prices.Read))
	flags.Func("min-billable-size", "the `SIZE` that a smaller object is billed for, such as 128KiB", func(text string) error {
		return (*configs.Size)(&options.MinBilledSize).UnmarshalText([]byte(text))
	})
	for _, other := range []string{"rate", "round-trip", "assume-empty"} {
		command.MarkFlagsMutuallyExclusive("probe", other)
	}
	return command
}

func rateInto(bytesPerSecond *float64) func(string) error {
	return func(text string) error {
		var rate configs.Rate
		err := rate.UnmarshalText([]byte(text))
		if err != nil || rate.PerSecond == 0 || rate.Hours != calendar.Always() {
			return errors.New("write a rate of 10kB/s or more with its unit, such as 10MiB/s or 80Mbit/s")
		}
		*bytesPerSecond = rate.PerSecond
		return nil
	}
}

func secondsInto(seconds *float64) func(string) error {
	return func(text string) error {
		var duration configs.Duration
		err := duration.UnmarshalText([]byte(text))
		*seconds = time.Duration(duration).Seconds()
		return err
	}
}

func priceInto(price *float64) func(string) error {
	return func(text string) (err error) {
		const highest = 1e12
		*price, err = strconv.ParseFloat(text, 64)
		inRange := *price >= 0 && *price <= highest
		if err != nil || !inRange {
			return errors.New("write a number with a decimal point and no currency, such as 0.023")
		}
		return nil
	}
}
