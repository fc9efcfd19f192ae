package main

var large = scenario{
	name:      "large",
	goal:      "2.5x near, 2x far, 1.5x with Content-MD5 or over TLS; on a real server, never behind and half the CPU",
	input:     input{files: 2, size: 1 << 30},
	work:      copyLarge,
	hasFloor:  true,
	endpoints: "near,far,near-md5,near-tls,far-tls,versity,minio",
	run:       upload,
}
