package rig

import (
	"io/fs"
	"os"
	"os/exec"
	"testing"
)

// Must fails the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// WantEqual fails the test unless got equals want. what begins the sentence "... is got".
func WantEqual[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s is %#v, want %#v", what, got, want)
	}
}

// WantMode fails the test unless the path has these permissions.
func WantMode(t testing.TB, path string, want fs.FileMode) {
	t.Helper()
	info, err := os.Lstat(path)
	Must(t, err)
	if got := info.Mode().Perm(); got != want {
		t.Fatalf("%s has the mode %v, want %v", path, got, want)
	}
}

// Output runs a command that must succeed, and returns all that it prints.
func Output(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
	return string(output)
}

// Exec is Output for a program and its arguments.
func Exec(t testing.TB, program string, args ...string) string {
	t.Helper()
	return Output(t, exec.Command(program, args...))
}
