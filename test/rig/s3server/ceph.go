package s3server

import (
	"fmt"
	"path/filepath"
)

// Ceph has a second user, in a tenant of its own. Its secret key is SecretKey too.
const (
	Tenant          = "acme"
	TenantAccessKey = "tenant-access-key"
)

const cephClusterID = "5e57c1a5-0000-4000-8000-000000000001"

// cephConfig is for one node with its data in memory. The short Paxos times make a start take seconds.
const cephConfig = `[global]
fsid = ` + cephClusterID + `
mon host = v2:%[2]s
public addr = 127.0.0.1
cluster addr = 127.0.0.1
auth cluster required = none
auth service required = none
auth client required = none
ms mon client mode = crc
paxos propose interval = 0.01
paxos min wait = 0.001
run dir = %[1]s
admin socket =
crash dir = %[1]s
log file = %[1]s/$name.log
mon cluster log file = %[1]s/cluster.log
mon data = %[1]s/mon
mon data avail crit = 0
osd data = %[1]s
osd objectstore = memstore
memstore device bytes = 8589934592
osd pool default size = 1
osd pool default pg num = 4
osd pool default pgp num = 4
osd crush chooseleaf type = 0
osd class load list = *
osd class default list = *
rgw data = %[1]s
rgw frontends = beast %[3]s
rgw thread pool size = 64
rgw override bucket index max shards = 1
[mon]
public addr = v2:%[2]s
`

func (l *launch) ceph() error {
	monitor := l.address(1)
	frontend := "endpoint=" + l.address(0)
	if l.cert != nil {
		frontend = fmt.Sprintf("ssl_%s ssl_certificate=%s ssl_private_key=%s", frontend, l.cert.File, l.cert.KeyFile)
	}
	config, err := l.writeFile("ceph.conf", fmt.Sprintf(cephConfig, l.dir, monitor, frontend))
	if err != nil {
		return err
	}
	l.env = []string{"CEPH_CONF=" + config}
	monitors := filepath.Join(l.dir, "monmap")
	addUser := func(id, accessKey string) error {
		return l.run("radosgw-admin", "user", "create", "--uid", id, "--display-name", id,
			"--access-key", accessKey, "--secret", SecretKey, "--max-buckets", "0")
	}
	return inTurn(
		func() error {
			return l.run("monmaptool", "--create", "--fsid", cephClusterID, "--addv", "a", "[v2:"+monitor+"]", monitors)
		},
		func() error { return l.run("ceph-mon", "-i", "a", "--mkfs", "--monmap", monitors) },
		func() error { return l.serve("ceph-mon", "-i", "a", "-f") },
		func() error { return l.run("ceph", "osd", "create") },
		func() error { return l.run("ceph-osd", "-i", "0", "--mkfs", "--no-mon-config") },
		func() error { return l.serve("ceph-osd", "-i", "0", "-f") },
		func() error { return addUser("test", AccessKey) },
		func() error { return addUser(Tenant+"$test", TenantAccessKey) },
		func() error { return l.serve("radosgw", "-f") },
	)
}
