package main

// narrow has 30 MB to send, and so takes 30 s if the link is kept full.
var narrow = scenario{
	name:      "narrow",
	goal:      "a full link: 30 s",
	input:     input{files: 300, perDir: 100, size: 100_000},
	work:      copySmall,
	endpoints: "slow-tls,throttled-tls",
	needsSink: true,
	run:       upload,
}
