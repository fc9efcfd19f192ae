package configs

import _ "embed"

// Example is the commented config that agent config init writes.
//
//go:embed example.yaml
var Example string
