//go:build servers

package conformance

import (
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3server"
)

func TestEveryServer(t *testing.T) {
	t.Parallel()
	for _, kind := range s3server.Kinds {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			withProfile := server{kind: kind, provider: kind.Provider()}
			t.Run("with its profile", withProfile.conforms)

			nginx := rig.BehindNginx(t, rig.NewBucketOn(t, kind))
			behindNginx := server{kind: kind, endpoint: nginx.Endpoint()}
			t.Run("with none behind nginx", behindNginx.conforms)
		})
	}
}

func (s server) conforms(t *testing.T) {
	t.Parallel()
	t.Run("destination", s.conformsAsDestination)
	t.Run("source", s.conformsAsSource)
}
