package main

const million = 1_000_000

// millionTree has 50,000 directories.
var millionTree = input{files: million, perDir: 20}

var (
	memoryTree = memoryScenario("memory-tree", millionTree, copySmall)
	memoryFlat = memoryScenario("memory-flat", input{files: million}, copySmall)
	memoryHuge = memoryScenario("memory-huge", input{files: 4, size: 4 << 30, sparse: true}, copyLarge)
)

func memoryScenario(name string, in input, w work) scenario {
	return scenario{name: name, goal: "peak memory under 150 MB", input: in, work: w, endpoints: "near", hasNoPeer: true, run: upload}
}
