package report

import (
	"strings"
	"testing"
	"time"

	"sync-agent/syncer/verify"
)

func TestWhatAnEarlierRunHasProvenDoesNotShortenTheTimeLeft(t *testing.T) {
	const gib = 1 << 30
	progress := &verify.Progress{}
	progress.Files.Store(1)
	progress.Bytes.Store(1000 * gib)
	progress.DoneBytes.Store(900 * gib)
	progress.SparedBytes.Store(899 * gib)
	progress.ComparedBytes.Store(1 * gib)
	gauge := (&Verification{}).Gauge(progress, time.Now().Add(-1000*time.Hour))

	// One GiB took 1,000 hours, and a hundred are left.
	share, text := (&meter{live: gauge.Live, spared: gauge.Spared}).read()
	if share < 0.89 || share > 0.91 || !strings.Contains(text, "900 GiB/1000 GiB") || !strings.Contains(text, ", 10000") {
		t.Errorf("a share of %v, and %q", share, text)
	}
}
