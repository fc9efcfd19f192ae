package main

import (
	_ "embed"
	"regexp"
	"strings"

	"github.com/cpuguy83/go-md2man/v2/md2man"
	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"sync-agent/cmd/internal/cli"
)

// manCommand is for make install and make package.
func manCommand(app *cli.App) *cobra.Command {
	return &cobra.Command{
		Use:    "man",
		Short:  "Print the man page, in roff",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			page, err := manPage(app.Root)
			if err != nil {
				return err
			}
			app.Console.Printf("%s", strings.TrimSuffix(page, "\n"))
			return nil
		},
	}
}

// manOutline has the sections that no command's help holds.
//
//go:embed man.md
var manOutline string

// manPage is one page for all commands, where doc.GenManTree would write one for each.
func manPage(root *cobra.Command) (string, error) {
	commands, err := describeSubcommands(root)
	if err != nil {
		return "", err
	}
	markdown := strings.NewReplacer(
		"@VERSION@", root.Version,
		"@SHORT@", root.Short,
		"@OPTIONS@", root.PersistentFlags().FlagUsagesWrapped(manWidth),
		"@COMMANDS@", commands,
	).Replace(manOutline)
	return string(md2man.Render([]byte(markdown))), nil
}

const manWidth = 100

// describeSubcommands returns Markdown.
func describeSubcommands(parent *cobra.Command) (string, error) {
	// Cobra ends each command's text with the common flags, which the page has once, and with links to other pages.
	ending := regexp.MustCompile(`(?s)### (Options inherited|SEE ALSO).*`)
	var sections strings.Builder
	for _, command := range parent.Commands() {
		if !command.IsAvailableCommand() {
			continue
		}
		var text strings.Builder
		if err := doc.GenMarkdown(command, &text); err != nil {
			return "", err
		}
		sections.WriteString(ending.ReplaceAllString(text.String(), ""))
		if command.Name() == "completion" {
			continue // the instructions for four shells would take a third of the page
		}
		nested, err := describeSubcommands(command)
		if err != nil {
			return "", err
		}
		sections.WriteString(nested)
	}
	return sections.String(), nil
}
