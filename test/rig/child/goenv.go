package child

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
)

// GoEnv returns one of the go command's settings, such as GOROOT.
func GoEnv(name string) (string, error) {
	value, err := exec.Command("go", "env", name).Output()
	if err != nil {
		return "", fmt.Errorf("go env %s: %w", name, err)
	}
	return strings.TrimSpace(string(value)), nil
}

// ModuleRoot returns the top of the checkout that holds the working directory.
func ModuleRoot() (string, error) {
	goMod, err := GoEnv("GOMOD")
	return filepath.Dir(goMod), err
}
