package main

// scenario is a piece of work to compare the contenders on. Each has a file, and a place in scenarios.
type scenario struct {
	name      string
	title     string // in the chart, which leaves out a scenario that has none
	goal      string
	input     input
	work      work
	endpoints string // those used unless -endpoints is given; the first is the headline
	stock     *stock // what the bucket holds, for a scenario that only reads it
	needsSink bool   // it watches or steers the server
	hasFloor  bool
	hasNoPeer bool // its goal is the agent's alone, though others can do the work
	needsHDFS bool
	needs     string // a program on PATH
	measures  string // what its time means, if not the wall time of a run
	run       func(*trial) (result, error)
}

func (s scenario) String() string { return s.name }

func (s scenario) titled(title string) scenario {
	s.title = title
	return s
}

func (s scenario) withoutPeers() scenario {
	s.hasNoPeer = true
	s.hasFloor = false
	return s
}

var scenarios = []scenario{
	small, large, single, unchanged, memoryTree, memoryFlat, memoryHuge, killed, goroot, verify, verifyDeepSmall, verifyDeepLarge,
	stateTree, stateGoroot, catalogSize, edited, scanRate,
	unchangedFlat, narrow, guest, restoreSmall, restoreLarge, restorePast, restorePastShort, bucketsSmall, bucketsLarge,
	historyTimeline, historyFile, rename,
	latency, backlog, burst, idle, status, linksOne, linksMany,
	limitsSmall, limitsLarge, hdfsSmall, hdfsLarge,
	planGoroot, planGorootLimited, planMixed, planMixedLimited, planRescan, growth,
	fleetScaling, fleetObjects, fleetBytes,
	mountList, mountListBucket, mountLarge, mountSmall, mountGoroot, mountFind, mountFindBucket, mountFindCatalog,
}

// upload times the first copy of the source.
func upload(t *trial) (result, error) {
	r, err := t.measure(t.work)
	if err != nil || r.capped {
		return r, err
	}
	return r, t.checkArrived()
}
