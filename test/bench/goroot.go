package main

import (
	"fmt"
	"os/exec"
	"time"
)

// goroot copies a real tree, the Go installation, and has rclone judge the copy.
var goroot = scenario{
	name:      "goroot",
	title:     "Upload a real tree",
	goal:      "3x far; rclone finds no difference, and a second run uploads nothing",
	input:     input{goroot: true},
	work:      copySmall,
	hasFloor:  true,
	endpoints: "far-tls,far,versity,minio",
	run: func(t *trial) (result, error) {
		r, err := upload(t)
		if err != nil || r.capped || !t.contender.isAgent() {
			return r, err
		}
		again, err := t.measureRescan()
		if err != nil {
			return r, err
		}
		r.note = fmt.Sprintf("second run: nothing sent, %v", again.time.Round(time.Millisecond))
		if _, err := exec.LookPath(rclone.program); err != nil || t.endpoint.sink != nil {
			return r, nil
		}
		r.note += "; rclone check --download agrees"
		return r, t.runUntimed(t.command(rclone, "check", "--download", "--links", t.source.dir, rclone.destination))
	},
}
