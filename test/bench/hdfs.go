package main

import (
	"errors"
	"os"
	"os/exec"
	"os/user"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"sync-agent/test/rig/hadoop"
)

// The floor of these only reads, so it shows what HDFS allows on cores that it shares with the client.
var (
	hdfsSmall = fromHDFS("hdfs-small", input{files: 10_000, perDir: 100, size: 4 << 10}, hdfsSmallFiles)
	hdfsLarge = fromHDFS("hdfs-large", input{files: 2, size: 1 << 30}, hdfsLargeFiles)
)

func fromHDFS(name string, in input, w work) scenario {
	return scenario{
		name: name, goal: "2x a tuned rclone, or the floor that HDFS sets", input: in, work: w,
		endpoints: "far-tls", hasFloor: true, needsHDFS: true, run: uploadFromHDFS,
	}
}

func uploadFromHDFS(t *trial) (result, error) {
	lake, err := t.lake()
	if err != nil {
		return result{}, err
	}
	r, err := t.measureCommand(lake.command(t, t.contender))
	if err != nil || r.capped || t.contender.isFloor() {
		return r, err
	}
	return r, t.checkArrived()
}

// lake is a real HDFS that holds one input. It lasts for all the trials of a scenario, so that Java has warmed up.
type lake struct {
	cluster *hadoop.Cluster
	user    string
}

const lakeFolder = "/input"

func (t *trial) lake() (*lake, error) {
	b := t.bench
	if b.lake != nil {
		return b.lake, nil
	}
	current, err := user.Current()
	if err != nil {
		return nil, err
	}
	cluster, err := hadoop.Start(b.lakeDir(), hadoop.Options{DataNodes: 1, Optimized: true})
	if err != nil {
		return nil, err
	}
	b.lake = &lake{cluster: cluster, user: current.Username}
	err = b.lake.load(t.source)
	for i := 0; i < 3 && err == nil; i++ {
		err = t.runUntimed(b.lake.command(t, floor))
	}
	return b.lake, err
}

func (b *bench) lakeDir() string { return filepath.Join(b.trials, "hdfs") }

func (b *bench) stopLake() {
	if b.lake != nil {
		b.lake.cluster.Stop()
		b.lake = nil
		removeAll(b.lakeDir())
	}
}

func (l *lake) load(source *tree) error {
	client, err := hdfs.NewClient(hdfs.ClientOptions{Addresses: []string{l.cluster.Address}, User: l.user})
	if err != nil {
		return err
	}
	defer client.Close()
	if _, err := client.ServerDefaults(); err != nil { // it keeps them without a lock
		return err
	}
	return inParallel(len(source.files), func(i int) error {
		name := source.files[i].name
		return put(client, filepath.Join(source.dir, name), path.Join(lakeFolder, name))
	})
}

func put(client *hdfs.Client, from, to string) error {
	local, err := os.Open(from)
	if err != nil {
		return err
	}
	defer local.Close()
	if err := client.MkdirAll(path.Dir(to), 0o755); err != nil {
		return err
	}
	remote, err := client.Create(to)
	if err != nil {
		return err
	}
	_, copyErr := local.WriteTo(remote)
	for err = remote.Close(); hdfs.IsErrReplicating(err); err = remote.Close() {
		time.Sleep(time.Millisecond)
	}
	return errors.Join(copyErr, err)
}

func (l *lake) command(t *trial, c contender) *exec.Cmd {
	source := l.cluster.URL(lakeFolder)
	if c.program == rclone.program {
		source = "hdfs:" + lakeFolder
	}
	args := slices.Clone(c.args[t.work])
	if c.isAgent() {
		args = t.flags(t.work)
	}
	cmd := t.command(c, append(args, source, c.destination)...)
	cmd.Env = append(cmd.Env, "HADOOP_CONF_DIR="+l.cluster.ConfDir, "HADOOP_USER_NAME="+l.user,
		"RCLONE_CONFIG_HDFS_TYPE=hdfs", "RCLONE_CONFIG_HDFS_NAMENODE="+l.cluster.Address, "RCLONE_CONFIG_HDFS_USERNAME="+l.user)
	return cmd
}
