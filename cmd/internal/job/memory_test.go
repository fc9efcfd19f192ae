package job

import (
	"testing"

	"sync-agent/configs"
)

func TestAllowancesUnderALimit(t *testing.T) {
	const mib = 1 << 20
	for _, c := range []struct {
		limit    memoryLimit
		setting  configs.Size
		sharers  int
		budget   int64
		requests int
		warns    bool
	}{
		{0, 0, 9, 256 * mib, 0, false},
		{0, 4096 * mib, 1, 4096 * mib, 0, false},
		{128 * mib, 0, 1, 32 * mib, 64, false},
		{128 * mib, 0, 2, 16 * mib, 32, false},
		{128 * mib, 0, 200, 8 * mib, 4, false},
		{256 * mib, 0, 1, 80 * mib, 160, false},
		{1024 * mib, 0, 1, 256 * mib, 736, false},
		{1024 * mib, 368 * mib, 1, 368 * mib, 736, false},
		{1024 * mib, 512 * mib, 1, 368 * mib, 736, true},
	} {
		got := c.limit.allowanceOf(c.setting, c.sharers)
		if got.budget != c.budget || got.requests != c.requests || (got.warning != "") != c.warns {
			t.Errorf("%+v gives %+v", c, got)
		}
	}
}
