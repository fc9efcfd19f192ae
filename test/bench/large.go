package main

var large = scenario{
	name:      "large",
	goal:      "2x",
	input:     input{files: 2, size: 1 << 30},
	work:      copyLarge,
	hasFloor:  true,
	endpoints: "near,far,near-tls,far-tls,versity,minio",
	run:       upload,
}
