package s3server

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"sync-agent/test/rig/child"
)

// filerPort is the place of the filer's HTTP port among a server's ports.
const filerPort = 6

// portsNeeded is for SeaweedFS: four services, each with HTTP and gRPC.
const portsNeeded = 8

func (l *launch) versity() error {
	const program = "bin/versitygw"
	root, err := child.ModuleRoot()
	if err != nil {
		return err
	}
	if output, err := exec.Command("make", "-C", root, program).CombinedOutput(); err != nil {
		return fmt.Errorf("make %s: %w\n%s", program, err, output)
	}
	args := []string{"--port", l.address(0), "--access", AccessKey, "--secret", SecretKey, "--keep-alive", "--quiet"}
	if l.cert != nil {
		args = append(args, "--cert", l.cert.File, "--key", l.cert.KeyFile)
	}
	// Only a bucket whose versioning is turned on uses the second folder.
	buckets := filepath.Join(l.dir, "buckets")
	versions := filepath.Join(l.dir, "versions")
	if err := errors.Join(os.Mkdir(buckets, 0o755), os.Mkdir(versions, 0o755)); err != nil {
		return err
	}
	return l.serve(filepath.Join(root, program), append(args, "posix", "--versioning-dir", versions, buckets)...)
}

func (l *launch) minio() error {
	args := []string{"server", "--quiet", "--address", l.address(0)}
	if l.cert != nil {
		args = append(args, "--certs-dir", filepath.Dir(l.cert.File))
	}
	l.env = []string{"MINIO_UPDATE=off", "MINIO_BROWSER=off", "MINIO_ROOT_USER=" + AccessKey, "MINIO_ROOT_PASSWORD=" + SecretKey}
	return l.serve("minio", append(args, filepath.Join(l.dir, "data"))...)
}

func (l *launch) seaweedFS() error {
	admin := fmt.Sprintf(`{"identities": [{"name": "test", "actions": ["Admin", "Read", "Write", "List", "Tagging"],
		"credentials": [{"accessKey": %q, "secretKey": %q}]}]}`, AccessKey, SecretKey)
	identities, err := l.writeFile("identities.json", admin)
	if err != nil {
		return err
	}
	args := []string{
		"server", "-dir=" + l.dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false",
		"-master.peers=none", // spares an election
		"-s3", "-s3.config=" + identities, "-s3.port.iceberg=0",
		// Each bucket takes volumes of its own, and each test a bucket.
		"-master.volumeSizeLimitMB=256", "-volume.max=10000",
	}
	for i, service := range []string{"s3", "master", "volume", "filer"} {
		args = append(args, "-"+service+".port="+l.ports[2*i], "-"+service+".port.grpc="+l.ports[2*i+1])
	}
	if l.cert != nil {
		args = append(args, "-s3.cert.file="+l.cert.File, "-s3.key.file="+l.cert.KeyFile)
	}
	return l.serve("weed", args...)
}

func (l *launch) moto() error {
	args := []string{"--host", "127.0.0.1", "--port", l.ports[0]}
	if l.cert != nil {
		args = append(args, "--ssl-cert", l.cert.File, "--ssl-key", l.cert.KeyFile)
	}
	return l.serve("moto_server", args...)
}
