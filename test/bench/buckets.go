package main

import "strings"

var (
	bucketsSmall = bucketsScenario("buckets-small", small.input, relaySmall).titled("Bucket to bucket, small files")
	bucketsLarge = bucketsScenario("buckets-large", large.input, relayLarge).titled("Bucket to bucket, large files")
)

func bucketsScenario(name string, in input, w work) scenario {
	return scenario{
		name: name, goal: "2x", input: in, work: w, endpoints: "far-tls", stock: uploaded, hasFloor: true, run: betweenBuckets,
	}
}

// betweenBuckets copies the stock to a second endpoint of the same kind. It counts the requests to both.
func betweenBuckets(t *trial) (result, error) {
	t.loseState()
	origin := t.endpoint
	if err := t.startEndpoint(); err != nil {
		return result{}, err
	}
	args := t.flags(t.work)
	if t.contender.isAgent() {
		args = append(args, "-D", "remotes.origin.provider="+origin.provider, "-D", "remotes.origin.endpoint="+origin.url)
	}
	from := t.contender.destination
	if !t.contender.isFloor() {
		from = "origin" + strings.TrimPrefix(strings.TrimPrefix(from, "s3"), "remote") + "/"
	}
	cmd := t.command(t.contender, append(args, from, t.contender.destination)...)
	cmd.Env = append(cmd.Env,
		"RCLONE_CONFIG_ORIGIN_TYPE=s3", "RCLONE_CONFIG_ORIGIN_PROVIDER=Minio", "RCLONE_CONFIG_ORIGIN_ENV_AUTH=true",
		"RCLONE_CONFIG_ORIGIN_ENDPOINT="+origin.url,
		"MC_HOST_origin="+mcHost(origin.url),
		"FLOOR_ORIGIN="+origin.url)
	before := origin.traffic().Requests
	r, err := t.measureCommand(cmd)
	r.requests += origin.traffic().Requests - before
	if err != nil || r.capped {
		return r, err
	}
	return r, t.checkArrived()
}
