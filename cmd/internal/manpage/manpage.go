// Package manpage writes the man page from the commands' own help, so that the two cannot differ.
//
// Cobra's generator makes a page for each command, and would bring a Markdown parser into the binary.
package manpage

import (
	_ "embed"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// The sections that no command's help holds.
var (
	//go:embed opening.roff
	opening string
	//go:embed closing.roff
	closing string
)

// Page is the page for root and all its commands, in roff.
func Page(root *cobra.Command) string {
	var p page
	p.macro("TH", strings.ToUpper(root.Name()), "1", "", "sync-agent "+root.Version, "User Commands")
	p.macro("SH", "NAME")
	p.text(root.Name() + " - " + root.Short)
	p.WriteString(opening)
	p.macro("SH", "OPTIONS")
	p.flags(root.PersistentFlags())
	p.macro("SH", "COMMANDS")
	p.commandsOf(root)
	p.WriteString(closing)
	return p.String()
}

type page struct{ strings.Builder }

func (p *page) commandsOf(parent *cobra.Command) {
	for _, command := range parent.Commands() {
		if !command.IsAvailableCommand() {
			continue
		}
		p.macro("SS", parent.CommandPath()+" "+command.Use)
		p.text(command.Short + ".")
		if command.Name() == "completion" {
			continue // cobra's four shells would take a third of the page
		}
		for paragraph := range strings.SplitSeq(command.Long+"\n\n"+command.Example, "\n\n") {
			p.paragraph(paragraph)
		}
		p.flags(command.LocalFlags())
		p.commandsOf(command)
	}
}

// paragraph keeps the lines of one that has any indented.
func (p *page) paragraph(text string) {
	if text == "" {
		return
	}
	p.macro("PP")
	if strings.Contains("\n"+text, "\n ") {
		p.macro("EX")
		defer p.macro("EE")
	}
	p.text(text)
}

func (p *page) flags(flags *pflag.FlagSet) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden || flag.Name == "help" {
			return
		}
		names := "--" + flag.Name
		if flag.Shorthand != "" {
			names = "-" + flag.Shorthand + ", " + names
		}
		value, usage := pflag.UnquoteUsage(flag)
		p.macro("TP")
		p.macro("BI", names+" ", value)
		p.text(usage)
	})
}

func escape(text string) string {
	return strings.NewReplacer(`\`, `\e`, `-`, `\-`, `"`, `\(dq`, `'`, `\(aq`, "`", `\(ga`, "\n.", "\n\\&.").Replace("\n" + text)[1:]
}

func (p *page) text(text string) { fmt.Fprintln(p, escape(text)) }

func (p *page) macro(name string, arguments ...string) {
	p.WriteString("." + name)
	for _, argument := range arguments {
		p.WriteString(` "` + escape(argument) + `"`)
	}
	p.WriteByte('\n')
}
