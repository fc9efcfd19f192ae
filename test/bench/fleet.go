package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"sync-agent/test/rig/child"
	"sync-agent/test/rig/temporal"
)

// fleetScaling compares four workers with one. Each has a limit of its own, which stands for its machine's network.
var fleetScaling = scenario{
	name:      "fleet",
	goal:      "four workers are 3.5x as fast as one",
	input:     input{files: 1024, perDir: 50, size: 1 << 20},
	work:      sharded,
	endpoints: "far",
	needsSink: true,
	needs:     "temporal",
	measures:  "four workers",
	run: func(t *trial) (result, error) {
		limit := []string{"-D", "totalBandwidth=10MB/s"}
		four, err := t.runFleet(4, folder, limit, nil)
		if err == nil {
			err = t.checkArrived()
		}
		if err != nil {
			return four, err
		}
		one, err := t.runFleet(1, "alone", limit, nil)
		if err == nil && one.sent != four.sent {
			err = fmt.Errorf("one worker sent %d bytes, and four sent %d", one.sent, four.sent)
		}
		four.note = fmt.Sprintf("%.2fx as fast as one, which took %s", one.time.Seconds()/four.time.Seconds(), seconds(one.time))
		return four, err
	},
}

// fleetObjects and fleetBytes give the costs by which a fleet is sized.
var (
	fleetObjects = fleetCost("fleet-objects", input{files: 200_000, perDir: 1000, size: 4 << 10})
	fleetBytes   = fleetCost("fleet-bytes", input{files: 4, size: 1 << 30})
)

func fleetCost(name string, in input) scenario {
	return scenario{
		name: name, goal: "none; the CPU is that of one worker with one shard", input: in, work: sharded,
		endpoints: "near", needsSink: true, needs: "temporal",
		run: func(t *trial) (result, error) {
			r, err := t.runFleet(1, folder, nil, []string{"--shards", "1"})
			if err != nil {
				return r, err
			}
			return r, t.checkArrived()
		},
	}
}

// runFleet times agent-fleet run. The CPU is that of all the workers.
func (t *trial) runFleet(workers int, into string, workerFlags, runFlags []string) (result, error) {
	server, err := temporal.Start(t.dir)
	if err != nil {
		return result{}, err
	}
	defer server.Stop()
	command := func(state string, args ...string) *exec.Cmd {
		args = append(args, "--temporal", server.Address, "--provider", t.endpoint.provider, "--endpoint", t.endpoint.url)
		args = append(args, "--state", filepath.Join(t.dir, into, state), t.source.dir, "s3://"+bucket+"/"+into)
		cmd := t.command(t.contender, args...)
		cmd.Path = filepath.Join(filepath.Dir(cmd.Path), "agent-fleet")
		cmd.Args[0] = cmd.Path
		return cmd
	}
	var running []*child.Process
	for i := range workers {
		var output child.Output
		cmd := command(fmt.Sprint(i), slices.Concat([]string{"worker"}, workerFlags)...)
		cmd.Stderr = &output
		worker, err := child.Start(cmd)
		if err != nil {
			return result{}, err
		}
		defer worker.Kill()
		running = append(running, worker)
		for !strings.Contains(output.String(), "waiting for shards") {
			if worker.Exited() {
				return result{}, fmt.Errorf("a worker ended: %s", &output)
			}
			time.Sleep(pollInterval)
		}
	}
	r, err := t.measureCommand(command("run", slices.Concat(t.contender.args[sharded], runFlags)...))
	r.cpu = 0
	r.peak = 0
	for _, worker := range running {
		worker.Kill()
		r.cpu += worker.Wait().UserTime() + worker.Wait().SystemTime()
	}
	return r, err
}
