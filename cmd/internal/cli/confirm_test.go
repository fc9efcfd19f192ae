package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"sync-agent/state/entry"
)

func TestOnlyAWholeYesConfirms(t *testing.T) {
	for typed, want := range map[string]error{
		"y\n": nil, "yes\n": nil, "YES\r\n": nil,
		"": errDeclined, "\n": errDeclined, "n\n": errDeclined, "yes": errDeclined, "yesterday\n": errDeclined, "no\nyes\n": errDeclined,
	} {
		if err := awaitYes(t.Context(), strings.NewReader(typed)); !errors.Is(err, want) {
			t.Errorf("%q gives %v, want %v", typed, err, want)
		}
	}
}

func TestASignalEndsTheQuestion(t *testing.T) {
	silent, typist := io.Pipe()
	defer typist.Close()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := awaitYes(ctx, silent); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAPipedYesIsRefused(t *testing.T) {
	input, script, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer input.Close()
	defer script.Close()
	if _, err := script.WriteString("yes\n"); err != nil {
		t.Fatal(err)
	}
	stdin := os.Stdin
	os.Stdin = input
	defer func() { os.Stdin = stdin }()

	err = New("agent", "", "").Confirm(t.Context(), "Go on?")
	if !errors.Is(err, errNoTerminal) || !strings.Contains(entry.CureOf(err), "--yes") {
		t.Errorf("got %v", err)
	}
}
