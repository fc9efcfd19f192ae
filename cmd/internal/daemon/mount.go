package daemon

import (
	"context"

	"sync-agent/cmd/internal/job"
)

func (d *daemon) mountView(context.Context, *job.Job) (unmount func(), err error) {
	return func() {}, nil
}
