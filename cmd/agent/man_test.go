package main

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func TestTheManPageCoversEveryCommandAndFlag(t *testing.T) {
	root := newApp().Root
	page, err := manPage(root)
	if err != nil {
		t.Fatal(err)
	}
	sections := map[string]string{}
	for section := range strings.SplitSeq(strings.ReplaceAll(page, `\-`, "-"), "\n.SH ") {
		heading, body, _ := strings.Cut(section, "\n")
		sections[heading] = body
	}
	want := map[string][]string{
		"OPTIONS":     flagNames(root.PersistentFlags()),
		"EXIT STATUS": {`\fB0\fP`, `\fB1\fP`, `\fB2\fP`, `\fB3\fP`, `\fB130\fP`},
		"ENVIRONMENT": {"SYNCAGENT_", "AWS_"},
		"FILES":       {"/etc/sync-agent/config.yaml", "/var/lib/sync-agent"},
	}
	addCommands(want, root)
	for heading, phrases := range want {
		for _, phrase := range phrases {
			if !strings.Contains(sections[heading], phrase) {
				t.Errorf("the section %q lacks %q", heading, phrase)
			}
		}
	}
}

func addCommands(want map[string][]string, parent *cobra.Command) {
	for _, command := range parent.Commands() {
		if command.IsAvailableCommand() {
			want[command.CommandPath()] = append(flagNames(command.LocalFlags()), command.Use, command.Short)
			addCommands(want, command)
		}
	}
}

func flagNames(flags *pflag.FlagSet) []string {
	var names []string
	flags.VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden {
			names = append(names, "--"+flag.Name)
		}
	})
	return names
}
