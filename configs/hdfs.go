package configs

import (
	"maps"
	"os"
	"os/user"
	"path"
	"strings"

	"sync-agent/configs/hadoop"
	"sync-agent/state/entry"
	"sync-agent/syncer/store/hdfs"
)

// locateHDFS finds the cluster as Hadoop does. Its files are read only for such a location.
func (r *resolver) locateHDFS(authority, folder string) (Location, error) {
	const cure = "write hdfs://NAMENODE[:PORT]/PATH"
	if folder == "" {
		return Location{}, entry.Refusal("the hdfs:// location has no path", cure+", with / for all of HDFS")
	}
	properties, err := hadoop.Load(ReadText)
	if err != nil {
		return Location{}, err
	}
	maps.Copy(properties, r.hadoop)
	if authority == "" {
		authority, _, _ = hadoop.CutHDFS(properties.DefaultFS())
	}
	if authority == "" {
		return Location{}, entry.Refusal("the hdfs:// location names no NameNode, and fs.defaultFS in "+hadoop.Dir()+" names none either",
			cure+", or set HADOOP_CONF_DIR")
	}
	userName, err := hadoopUser()
	if err != nil {
		return Location{}, err
	}
	cluster, err := hdfs.FindCluster(authority, userName, properties.Get)
	if err != nil {
		return Location{}, err
	}
	place := hdfs.Location{Cluster: cluster, Path: path.Clean(folder)}
	if flaw := hdfs.Unfit(entry.Path(strings.TrimPrefix(place.Live().Path, "/"))); flaw != "" {
		return Location{}, entry.Refusal("the hdfs:// location's path is none that HDFS can have: "+flaw,
			cure+"; a snapshot is PATH/.snapshot/NAME")
	}
	return Location{Kind: HDFS, Path: place.Path, Cluster: cluster, authority: authority}, nil
}

func hadoopUser() (string, error) {
	if name := strings.TrimSpace(os.Getenv("HADOOP_USER_NAME")); name != "" {
		return name, nil
	}
	current, err := user.Current()
	if err != nil {
		return "", entry.WithCure(err, "set HADOOP_USER_NAME")
	}
	return current.Username, nil
}

// InHDFS is for a location of that kind.
func (l Location) InHDFS() hdfs.Location { return hdfs.Location{Cluster: l.Cluster, Path: l.Path} }

// IsTree reports whether the location has folders, owners and modes of its own.
func (l Location) IsTree() bool { return l.Kind == Directory || l.Kind == HDFS }
