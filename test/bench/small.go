package main

var small = scenario{
	name:      "small",
	goal:      "2x",
	input:     input{files: 20_000, perDir: 100, size: 4 << 10},
	work:      copySmall,
	hasFloor:  true,
	endpoints: "near,far,near-tls,far-tls,versity,minio",
	run:       upload,
}
