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

// launch says where a server is to run. S3 is served on the first port.
type launch struct {
	dir   string
	ports []string
	cert  *Certificate
}

func (l launch) command(kind Kind) (*exec.Cmd, error) {
	switch kind {
	case Versity:
		return l.versity()
	case MinIO:
		return l.minio(), nil
	case SeaweedFS:
		return l.seaweedFS()
	}
	return nil, fmt.Errorf("unknown server: choose %s, %s or %s", Versity, MinIO, SeaweedFS)
}

func (l launch) versity() (*exec.Cmd, error) {
	const program = "bin/versitygw"
	root, err := child.ModuleRoot()
	if err != nil {
		return nil, err
	}
	if output, err := exec.Command("make", "-C", root, program).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("make %s: %w\n%s", program, err, output)
	}
	args := []string{"--port", "127.0.0.1:" + l.ports[0], "--access", AccessKey, "--secret", SecretKey, "--keep-alive", "--quiet"}
	if l.cert != nil {
		args = append(args, "--cert", l.cert.File, "--key", l.cert.KeyFile)
	}
	// Only a bucket whose versioning is turned on uses the second folder.
	buckets := filepath.Join(l.dir, "buckets")
	versions := filepath.Join(l.dir, "versions")
	if err := errors.Join(os.Mkdir(buckets, 0o755), os.Mkdir(versions, 0o755)); err != nil {
		return nil, err
	}
	return exec.Command(filepath.Join(root, program), append(args, "posix", "--versioning-dir", versions, buckets)...), nil
}

func (l launch) minio() *exec.Cmd {
	args := []string{"server", "--quiet", "--address", "127.0.0.1:" + l.ports[0]}
	if l.cert != nil {
		args = append(args, "--certs-dir", filepath.Dir(l.cert.File))
	}
	cmd := exec.Command("minio", append(args, filepath.Join(l.dir, "data"))...)
	cmd.Env = []string{"MINIO_UPDATE=off", "MINIO_BROWSER=off", "MINIO_ROOT_USER=" + AccessKey, "MINIO_ROOT_PASSWORD=" + SecretKey}
	return cmd
}

func (l launch) seaweedFS() (*exec.Cmd, error) {
	identities := filepath.Join(l.dir, "identities.json")
	admin := fmt.Sprintf(`{"identities": [{"name": "test", "actions": ["Admin", "Read", "Write", "List", "Tagging"],
		"credentials": [{"accessKey": %q, "secretKey": %q}]}]}`, AccessKey, SecretKey)
	if err := os.WriteFile(identities, []byte(admin), 0o600); err != nil {
		return nil, err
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
	return exec.Command("weed", args...), nil
}
