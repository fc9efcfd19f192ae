package main

var small = scenario{
	name:      "small",
	goal:      "4x near, 3x far or over TLS; on a real server, never behind and half the CPU",
	input:     input{files: 20_000, perDir: 100, size: 4 << 10},
	work:      copySmall,
	hasFloor:  true,
	endpoints: "near,far,near-tls,far-tls,versity,minio",
	run:       upload,
}
