package main

// single shows what a run costs before it does anything.
var single = scenario{
	name:      "single",
	goal:      "no slower",
	input:     input{files: 1, size: 4 << 10},
	work:      copySmall,
	hasFloor:  true,
	endpoints: "near,far,far-tls",
	run:       upload,
}
