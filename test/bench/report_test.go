package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// timed returns a row of restores that took so many seconds.
func timed(c contender, times ...time.Duration) *row {
	r := &row{contender: c, work: downloadSmall}
	for _, took := range times {
		r.add(result{time: took * time.Second, cpu: 2 * took * time.Second, peak: 100, requests: 10}, nil)
	}
	return r
}

func TestRatiosAreAgainstTheFastestPeerThatDidTheSameWork(t *testing.T) {
	failed := &row{contender: mc}
	failed.add(result{}, errors.New("lost files"))

	var table strings.Builder
	printTable(&table, []*row{
		timed(agent, 9, 1, 2), timed(floor, 1), timed(rclone, 10), failed, timed(rcloneTuned, 3), timed(resticTuned, 2),
	}, "wall")
	for _, want := range []string{
		"fastest peer, over the agent: rclone-tuned, time 1.50x, CPU 1.50x, memory 1.00x, requests 1.00x",
		"bare loop, over the agent: floor, time 0.50x",
		"not compared, as it reads its own packs",
		"lost files",
	} {
		if !strings.Contains(table.String(), want) {
			t.Errorf("the table lacks %q:\n%s", want, &table)
		}
	}
}

func TestOnlyAPeerThatIsFarBehindAnotherIsGivenUp(t *testing.T) {
	b := &bench{options: options{behind: 1.25}}
	slow := timed(mc, 13)
	rows := []*row{timed(agent, 20), timed(floor, 1), timed(resticTuned, 2), timed(s5cmd, 10), timed(rclone, 12), slow}
	for _, r := range rows {
		if got := r.settled(b.cutoff(restoreSmall, r, rows)); got != (r == slow) {
			t.Errorf("%s is settled: %t", r.contender, got)
		}
	}
}

func TestALaterRunReplacesOnlyItsOwnRowOfTheReport(t *testing.T) {
	dir := t.TempDir()
	measured := func(s scenario, peer time.Duration) {
		rows := []*row{timed(agent, 2), timed(s5cmd, peer)}
		if err := record(dir, summarize(s, endpointKind{name: "far-tls", tls: true}, &tree{}, rows[0], rows)); err != nil {
			t.Fatal(err)
		}
	}
	measured(restoreSmall, 6)
	measured(restoreLarge, 8)
	measured(restoreSmall, 10)
	for _, name := range []string{"results.md", "speed.svg"} {
		written, err := os.ReadFile(filepath.Join(dir, name))
		text := strings.ReplaceAll(string(written), "00x", "0x")
		if err != nil || strings.Contains(text, "3.0x") || !strings.Contains(text, "4.0x") || !strings.Contains(text, "5.0x") {
			t.Errorf("%s should have 4x and 5x, and not 3x: %v\n%s", name, err, written)
		}
	}
}
