package main

import (
	"errors"
	"strings"
	"testing"
	"time"
)

func TestRatiosAreAgainstTheFastestPeerThatFinished(t *testing.T) {
	timed := func(c contender, times ...time.Duration) *row {
		r := &row{contender: c}
		for _, took := range times {
			r.add(result{time: took, cpu: 2 * took, peak: 100, requests: 10}, nil)
		}
		return r
	}
	failed := &row{contender: mc}
	failed.add(result{}, errors.New("lost files"))

	var table strings.Builder
	printTable(&table, []*row{timed(agent, 9, 1, 2), timed(rclone, 10), timed(s5cmd, 6), failed, timed(rcloneTuned, 3)}, "wall")
	for _, want := range []string{
		"at its defaults, over the agent: s5cmd, time 3.00x, CPU 3.00x, memory 1.00x, requests 1.00x",
		"tuned or not, over the agent: rclone-tuned, time 1.50x",
		"lost files",
	} {
		if !strings.Contains(table.String(), want) {
			t.Errorf("the table lacks %q:\n%s", want, &table)
		}
	}
}
