package cli

import (
	"bufio"
	"context"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"sync-agent/state/entry"
)

var (
	errNoTerminal = entry.Refusal("nothing was changed, since there is no terminal to ask on", "pass --yes to go ahead without being asked")
	errDeclined   = entry.Refusal("nothing was changed, since the answer was not yes", "run it again and answer yes, or pass --yes")
)

// Confirm asks a question, such as "Remove them?", and returns nil only if a user at a terminal answers yes.
// The results that have been printed so far come first.
func (app *App) Confirm(ctx context.Context, question string) error {
	if err := app.Console.Flush(); err != nil {
		return err
	}
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return errNoTerminal
	}
	app.Console.Ask(question)
	return awaitYes(ctx, os.Stdin)
}

// awaitYes reads one line. A signal ends the wait, though not the read.
func awaitYes(ctx context.Context, input io.Reader) error {
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(input).ReadString('\n') // a line that is not ended has no newline, and is no yes
		answers <- line
	}()
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case line := <-answers:
		answer := strings.ToLower(strings.TrimSpace(line))
		if strings.HasSuffix(line, "\n") && (answer == "y" || answer == "yes") {
			return nil
		}
		return errDeclined
	}
}
