package s3server

import (
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
)

const garageConfig = `metadata_dir = "%[1]s/meta"
data_dir = "%[1]s/data"
replication_factor = 1
compression_level = "none"
rpc_bind_addr = "%[2]s"
rpc_public_addr = "%[2]s"
rpc_secret = "` + SecretKey + `"

[s3_api]
s3_region = "` + Region + `"
api_bind_addr = "%[3]s"
`

func (l *launch) garage() error {
	address := l.address(0)
	if l.cert != nil {
		// Garage leaves TLS to a proxy.
		address = l.address(2)
		if err := l.nginx(Endpoint(address, nil)); err != nil {
			return err
		}
	}
	config, err := l.writeFile("garage.toml", fmt.Sprintf(garageConfig, l.dir, l.address(1), address))
	if err != nil {
		return err
	}
	l.env = []string{"GARAGE_CONFIG_FILE=" + config, "RUST_LOG=warn"}
	return inTurn(
		func() error { return l.serve("garage", "server") },
		func() error { return l.await(l.giveGarageItsRole) },
		func() error { return l.run("garage", "layout", "apply", "--version", "1") },
		func() error { return l.run("garage", "key", "import", "--yes", AccessKey, SecretKey) },
		func() error { return l.run("garage", "key", "allow", "--create-bucket", AccessKey) },
	)
}

// giveGarageItsRole fails until the node has made its key, which is its ID, and answers.
func (l *launch) giveGarageItsRole() error {
	key, err := os.ReadFile(filepath.Join(l.dir, "meta", "node_key.pub"))
	if err != nil {
		return err
	}
	return l.run("garage", "layout", "assign", "--zone", "here", "--capacity", "8G", hex.EncodeToString(key))
}
