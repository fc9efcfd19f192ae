package main

import "strings"

// words splits the parts of a command line.
func words(parts ...string) []string { return strings.Fields(strings.Join(parts, " ")) }

// Tuned flags are the fastest of those that were tried for the work, whatever safety they give up.
const (
	rcloneWrites = "--no-check-dest --ignore-checksum --s3-no-head --s3-no-check-bucket"
	rcloneParts  = "--s3-disable-checksum --s3-upload-concurrency=32 --s3-chunk-size=16M --multi-thread-streams=32"
	rcloneReads  = "--use-server-modtime --s3-no-head-object"
	rcloneMany   = "--transfers=256 --checkers=64"
	rcloneToDisk = "--no-check-dest --ignore-checksum --inplace --local-no-set-modtime"
	rcloneMount  = "mount --read-only --use-server-modtime"
)

var (
	rclone = contender{program: "rclone", destination: "remote:" + bucket + "/" + folder, args: map[work][]string{
		copySmall:     {"copy"},
		copyLarge:     {"copy"},
		rescan:        {"copy"},
		check:         {"check"},
		checkDeep:     {"check", "--download"},
		downloadSmall: {"copy"},
		downloadLarge: {"copy"},
		relaySmall:    {"copy"},
		relayLarge:    {"copy"},
		mirrorRenamed: {"sync", "--track-renames"},
	}}
	rcloneTuned = contender{program: rclone.program, tuned: true, destination: rclone.destination, args: map[work][]string{
		copySmall:     words("copy", rcloneWrites, rcloneMany),
		copyLarge:     words("copy", rcloneWrites, rcloneParts),
		rescan:        words("copy --size-only --checkers=64"),
		check:         words("check --checkers=64"),
		checkDeep:     words("check --download --checkers=256 --fast-list --buffer-size=0"),
		downloadSmall: words("copy", rcloneReads, rcloneToDisk, rcloneMany),
		downloadLarge: words("copy", rcloneReads, rcloneToDisk, "--multi-thread-streams=32 --multi-thread-chunk-size=16M"),
		downloadPast:  words("copy", rcloneReads, rcloneToDisk, rcloneMany),
		relaySmall:    words("copy", rcloneReads, rcloneWrites, rcloneMany),
		relayLarge:    words("copy --use-server-modtime", rcloneWrites, rcloneParts), // it fails without a HEAD of its copy
		mirrorRenamed: words("sync --track-renames --transfers=256 --checkers=256 --s3-no-head --s3-no-check-bucket", rcloneReads),
		viewJob:       words(rcloneMount),
		viewLarge:     words(rcloneMount, "--vfs-read-chunk-streams=16 --vfs-read-chunk-size=4M"),
		viewBucket:    words(rcloneMount),

		hdfsSmallFiles: words("copy", rcloneWrites, rcloneMany),
		hdfsLargeFiles: words("copy", rcloneWrites, rcloneParts),
	}}

	// For a first copy, cp is much faster than sync. s5cmd takes one endpoint, and so cannot relay.
	s5cmd = contender{program: "s5cmd", destination: "s3://" + bucket + "/" + prefix, args: map[work][]string{
		copySmall:     {"cp"},
		copyLarge:     {"cp"},
		rescan:        {"sync"},
		downloadSmall: {"cp"},
		downloadLarge: {"cp"},
		mirrorRenamed: {"sync", "--delete"},
	}}
	s5cmdTuned = contender{program: s5cmd.program, tuned: true, destination: s5cmd.destination, args: map[work][]string{
		copySmall:     words("--log=error --numworkers=256 cp"),
		copyLarge:     words("cp -c 32 -p 16"),
		rescan:        words("sync --size-only"),
		downloadSmall: words("--log=error --numworkers=256 cp"),
		downloadLarge: words("cp -c 32 -p 16"),
		mirrorRenamed: words("--log=error --numworkers=256 sync --delete"),
	}}

	mc = contender{program: "mc", destination: "remote/" + bucket + "/" + folder, args: map[work][]string{
		copySmall:     {"mirror", "--quiet"},
		copyLarge:     {"mirror", "--quiet"},
		rescan:        {"mirror", "--quiet"},
		downloadSmall: {"mirror", "--quiet"},
		downloadLarge: {"mirror", "--quiet"},
		relaySmall:    {"mirror", "--quiet"},
		relayLarge:    {"mirror", "--quiet"},
		mirrorRenamed: {"mirror", "--quiet", "--remove"},
		watch:         {"mirror", "--quiet", "--watch"},
	}}
	mcParts = []string{"MC_UPLOAD_MULTIPART_THREADS=32", "MC_UPLOAD_MULTIPART_SIZE=16MiB"}
	// mc reads an object in one stream, so nothing tunes a large download.
	mcTuned = contender{program: mc.program, tuned: true, destination: mc.destination, env: mcParts, args: map[work][]string{
		copySmall:     words("mirror --quiet --max-workers=256"),
		copyLarge:     words("mirror --quiet"),
		downloadSmall: words("mirror --quiet --max-workers=256"),
		relaySmall:    words("mirror --quiet --max-workers=256"),
		relayLarge:    words("mirror --quiet"),
		mirrorRenamed: words("mirror --quiet --max-workers=256 --remove"),
	}}
	mcTunedMD5 = contender{program: mc.program, tuned: true, md5: true, destination: mc.destination, env: mcParts, args: map[work][]string{
		copySmall: words("mirror --quiet --md5 --max-workers=256"),
		copyLarge: words("mirror --quiet --md5"),
	}}

	// restic's repository is in the environment, so the word in the destination's place is the flag for its target.
	resticRestore = words("restore latest --tag", wantedSnapshot, "--quiet --no-lock -o s3.connections=64")
	resticTuned   = contender{program: "restic", tuned: true, destination: "--target", args: map[work][]string{
		downloadSmall: resticRestore,
		downloadLarge: resticRestore,
		downloadPast:  resticRestore,
		timeline:      words("snapshots --json --no-lock -o s3.connections=64"),
		fileVersions:  words("find --json --no-lock -o s3.connections=64"),
	}, unlike: map[work]string{downloadSmall: readsPacks, downloadLarge: readsPacks, downloadPast: readsPacks}}
)

const readsPacks = "reads its own packs and not an object for each file"
