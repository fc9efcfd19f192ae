package main

import (
	"fmt"
	"path/filepath"
	"strings"
)

var (
	restoreSmall = fromBucket("restore-small", small.input, download, restore)
	restoreLarge = fromBucket("restore-large", large.input, download, restore)
	bucketsSmall = fromBucket("buckets-small", small.input, relay, betweenBuckets)
	bucketsLarge = fromBucket("buckets-large", large.input, relay, betweenBuckets)
)

func fromBucket(name string, in input, w work, run func(*trial) (result, error)) scenario {
	return scenario{
		name: name, goal: "2x", input: in, work: w, endpoints: "far", needsSink: true, hasFloor: in == small.input, run: run,
	}
}

// restore is not quite fair to the agent, which alone syncs each file to the disk before it says ok.
func restore(t *trial) (result, error) {
	t.endpoint.sink.ServeBodies(prefix, t.source.dir)
	if err := t.preload(t.endpoint.sink); err != nil {
		return result{}, err
	}
	return t.measureRestore(t.flags(download))
}

func (t *trial) measureRestore(flags []string) (result, error) {
	from := t.contender.destination
	to := filepath.Join(t.dir, "restored")
	if t.contender.program == s5cmd.program {
		from += "*"
	}
	r, err := t.measureCommand(t.command(t.contender, append(flags, from, to+"/")...))
	if err != nil || r.capped {
		return r, err
	}
	return r, inParallel(len(t.source.files), func(i int) error {
		want := t.source.files[i]
		got, err := measureFile(filepath.Join(to, want.name))
		if err == nil && got != want.content {
			err = fmt.Errorf("%s came back as %+v, but is %+v", want.name, got, want.content)
		}
		return err
	})
}

// betweenBuckets copies from a second endpoint behind the same kind of network. Only the destination's requests are counted.
func betweenBuckets(t *trial) (result, error) {
	origin, err := t.kind.start(t.dir, t.bench.cert)
	if err != nil {
		return result{}, err
	}
	defer origin.stop()
	origin.sink.ServeBodies(prefix, t.source.dir)
	if err := t.preload(origin.sink); err != nil {
		return result{}, err
	}
	args := t.flags(relay)
	if t.contender.isAgent() {
		args = append(args, "-D", "remotes.origin.provider="+origin.provider, "-D", "remotes.origin.endpoint="+origin.url)
	}
	from := "origin" + strings.TrimPrefix(strings.TrimPrefix(t.contender.destination, "s3"), "remote") + "/"
	cmd := t.command(t.contender, append(args, from, t.contender.destination)...)
	cmd.Env = append(cmd.Env,
		"RCLONE_CONFIG_ORIGIN_TYPE=s3", "RCLONE_CONFIG_ORIGIN_PROVIDER=Minio", "RCLONE_CONFIG_ORIGIN_ENV_AUTH=true",
		"RCLONE_CONFIG_ORIGIN_ENDPOINT="+origin.url,
		"MC_HOST_origin="+mcHost(origin.url))
	r, err := t.measureCommand(cmd)
	if err != nil || r.capped {
		return r, err
	}
	return r, t.checkArrived()
}
