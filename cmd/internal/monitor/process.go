package monitor

import (
	"fmt"
	"os"
	"runtime"
	"runtime/metrics"
)

// exposeProcess uses the names of Prometheus's Go client, which dashboards know.
// What comes from /proc is left out on systems that have none.
func exposeProcess(e *exposition) {
	e.addAs("go_goroutines", "Number of goroutines that currently exist.", float64(runtime.NumGoroutine()))
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(heap)
	e.addAs("go_gc_heap_live_bytes", "Heap in use after the last garbage collection.", float64(heap[0].Value.Uint64()))
	if open, err := os.ReadDir("/proc/self/fd"); err == nil {
		e.addAs("process_open_fds", "Number of open file descriptors.", float64(len(open)))
	}
	var total, resident int
	statm, _ := os.ReadFile("/proc/self/statm")
	if _, err := fmt.Sscan(string(statm), &total, &resident); err == nil {
		e.addAs("process_resident_memory_bytes", "Resident memory size in bytes.", float64(resident)*float64(os.Getpagesize()))
	}
}
