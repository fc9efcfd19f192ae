package hook

import (
	"context"
	"os/exec"
)

// runInGroup can end only the program itself here.
func runInGroup(_ context.Context, command *exec.Cmd) error { return command.Run() }
