package main

var large = scenario{
	name:      "large",
	title:     "Upload large files",
	goal:      "2.2x far over TLS, 2x with Content-MD5, 2.5x near; on a real server, never behind and half the CPU",
	input:     input{files: 2, size: 1 << 30},
	work:      copyLarge,
	hasFloor:  true,
	endpoints: "far-tls,near-md5-tls,near-tls,near,versity,minio",
	run:       upload,
}
