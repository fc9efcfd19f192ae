package proof

import (
	"fmt"
	"os"
	"strings"

	"sync-agent/cmd/internal/report"
	"sync-agent/configs"
	"sync-agent/state"
	"sync-agent/state/entry"
)

// previousSuffix names the manifest that was in the way of a new one.
const previousSuffix = ".previous"

// manifest is the sums that sha256sum -c checks. That program passes any part of a list,
// so not a line is written, not even to a pipe, before the whole copy is verified.
type manifest struct {
	draft *report.Draft
	sums  *state.Groups // by the names
}

// newManifest moves an earlier manifest aside. It would pass for that of this verification, if this one fails.
func newManifest(config *configs.Config, path string) (*manifest, error) {
	draft, err := newDraft(config, path)
	if err != nil {
		return nil, err
	}
	config.AddOwnPaths(path + previousSuffix)
	sums, err := state.NewGroups()
	if err != nil {
		draft.Discard()
		return nil, err
	}
	m := &manifest{draft: draft, sums: sums}
	if err := moveAside(path); err != nil {
		m.close()
		return nil, err
	}
	return m, nil
}

// moveAside leaves a pipe or a device where it is, and an empty file, which is no manifest.
func moveAside(path string) error {
	if !hasBytes(path) {
		return nil
	}
	if err := os.Rename(path, path+previousSuffix); err != nil {
		return entry.WithCure(fmt.Errorf("move the earlier manifest aside: %w", err), "choose another name")
	}
	return nil
}

func (m *manifest) close() {
	m.draft.Discard()
	m.sums.Close()
}

// add takes no name for a folder, or for a link, which sha256sum would follow.
func (m *manifest) add(name entry.Path, sum string) error {
	if name == "" {
		return nil
	}
	return m.sums.Add([2]string{string(name), sum})
}

func (m *manifest) keep() error {
	err := m.sums.Each(func(name string, sums []string) error {
		for _, sum := range sums {
			m.draft.Console.Printf("%s", manifestLine(sum, name))
		}
		return nil
	})
	if err != nil {
		return err
	}
	return keepDraft(m.draft)
}

var nameEscaper = strings.NewReplacer(`\`, `\\`, "\n", `\n`)

// manifestLine is in the format of GNU coreutils, where a backslash before the sum says that the name has escapes.
func manifestLine(sum, name string) string {
	if name == "-" {
		name = "./" + name // or it would name the standard input
	}
	escaped := nameEscaper.Replace(name)
	// Older releases of sha256sum lack this escape, so it is used only where the character would pass for the line's end.
	if rest, endsInReturn := strings.CutSuffix(escaped, "\r"); endsInReturn {
		escaped = rest + `\r`
	}
	if escaped != name {
		sum = `\` + sum
	}
	return sum + "  " + escaped
}
