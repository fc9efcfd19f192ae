package main

var small = scenario{
	name:      "small",
	title:     "Upload small files",
	goal:      "5x near over TLS, 4x near, 3x far; on a real server, never behind and half the CPU",
	input:     input{files: 20_000, perDir: 100, size: 4 << 10},
	work:      copySmall,
	hasFloor:  true,
	endpoints: "near-tls,far-tls,near,far,versity,minio",
	run:       upload,
}
