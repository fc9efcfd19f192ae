package job

import (
	"testing"

	"sync-agent/state"
	"sync-agent/state/entry"
)

func TestWhichPartOfAJobReversesAnother(t *testing.T) {
	known := state.Identity{Source: "/srv/projects", Destination: "https://s3/b/projects/"}
	for name, test := range map[string]struct {
		source, destination string
		wantPart            entry.Path
		wantReversed        bool
	}{
		"swapped":               {"https://s3/b/projects/", "/srv/projects", entry.Root, true},
		"a folder of it":        {"https://s3/b/projects/2026/", "/srv/projects/2026", entry.Root, true},
		"the folder above":      {"https://s3/b/", "/srv", "projects/", true},
		"a restore elsewhere":   {"https://s3/b/projects/", "/srv/restored", "", false},
		"a name that is longer": {"https://s3/b/projects-old/", "/srv/projects-old", "", false},
	} {
		part, reversed := reversedPart(state.Identity{Source: test.source, Destination: test.destination}, known)
		if reversed != test.wantReversed || reversed && part != test.wantPart {
			t.Errorf("%s: reversed is %t for %q", name, reversed, part)
		}
	}
}
