package packaging

import (
	"debug/buildinfo"
	"strings"
	"testing"

	"sync-agent/test/rig"
)

func TestFleetAddsNothingToTheAgent(t *testing.T) {
	t.Parallel()
	info, err := buildinfo.ReadFile(rig.Binary(t))
	if err != nil || len(info.Deps) == 0 {
		t.Fatalf("the agent's modules cannot be read: %v", err)
	}
	for _, module := range info.Deps {
		if strings.HasPrefix(module.Path, "go.temporal.io/") || module.Path == "google.golang.org/grpc" {
			t.Errorf("the agent links %s", module.Path)
		}
	}
}
