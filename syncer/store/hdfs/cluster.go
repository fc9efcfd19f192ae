package hdfs

import (
	"cmp"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"

	library "github.com/colinmarc/hdfs/v2"
	"github.com/colinmarc/hdfs/v2/hadoopconf"

	"sync-agent/state/entry"
)

// These are Hadoop's own defaults.
const (
	defaultPort      = "8020"
	defaultBlockSize = 128 << 20
)

// Cluster is what Hadoop's configuration says of one file system.
type Cluster struct {
	// Name is a name service, or else the NameNode's address.
	Name      string
	NameNodes []string
	// User is whom a cluster without Kerberos takes the agent for.
	User      string
	BlockSize int64
	// Replication is zero where the NameNode's own setting is to count.
	Replication int

	security library.ClientOptions
}

// Properties gives the value of a property of core-site.xml or hdfs-site.xml, or "".
type Properties func(name string) string

// FindCluster takes what a location has between its slashes.
func FindCluster(authority, user string, properties Properties) (cluster *Cluster, err error) {
	cluster = &Cluster{User: user, security: securityOf(properties)}
	cluster.Name, cluster.NameNodes, err = findNameNodes(authority, properties)
	if err != nil {
		return nil, err
	}
	cluster.BlockSize, err = parseBlockSize(cmp.Or(properties("dfs.blocksize"), properties("dfs.block.size")))
	if err != nil {
		return nil, err
	}
	if text := properties("dfs.replication"); text != "" {
		cluster.Replication, err = strconv.Atoi(text)
		if err != nil || cluster.Replication < 1 {
			return nil, badProperty("dfs.replication", text, "write a whole number, such as 3")
		}
	}
	return cluster, nil
}

func badProperty(name, text, cure string) error {
	return entry.Refusal(fmt.Sprintf("Hadoop's %s cannot be %.64q", name, text), cure)
}

func securityOf(properties Properties) library.ClientOptions {
	conf := hadoopconf.HadoopConf{}
	for _, name := range []string{
		"hadoop.security.authentication", "dfs.namenode.kerberos.principal",
		"dfs.data.transfer.protection", "dfs.encrypt.data.transfer", "dfs.client.use.datanode.hostname",
	} {
		conf[name] = properties(name)
	}
	return library.ClientOptionsFromConf(conf)
}

// findNameNodes takes only those of the one name service. The library would mix those of all.
func findNameNodes(authority string, properties Properties) (name string, addresses []string, err error) {
	const addressKey = "dfs.namenode.rpc-address."
	var keys []string
	for id := range strings.SplitSeq(properties("dfs.ha.namenodes."+authority), ",") {
		if id = strings.TrimSpace(id); id != "" {
			keys = append(keys, addressKey+authority+"."+id)
		}
	}
	if len(keys) == 0 && properties(addressKey+authority) != "" {
		keys = []string{addressKey + authority}
	}
	if len(keys) == 0 {
		address, ok := addressOf(authority)
		if !ok {
			// It is not repeated, since people put passwords there.
			return "", nil, entry.Refusal("the hdfs:// location names no NameNode", "write hdfs://NAMENODE[:PORT]/PATH")
		}
		return address, []string{address}, nil
	}
	for _, key := range keys {
		address, ok := addressOf(properties(key))
		if !ok {
			return "", nil, badProperty(key, properties(key), "set it to the NameNode's HOST:PORT in hdfs-site.xml")
		}
		addresses = append(addresses, address)
	}
	return authority, addresses, nil
}

// addressOf gives HOST[:PORT] its one spelling.
func addressOf(text string) (address string, ok bool) {
	match := regexp.MustCompile(`^(?:([\w.-]+)|\[([0-9A-Fa-f:.]+)\])(?::(\d+))?$`).FindStringSubmatch(text)
	if match == nil {
		return "", false
	}
	port, err := strconv.ParseUint(cmp.Or(match[3], defaultPort), 10, 16)
	return net.JoinHostPort(strings.ToLower(match[1]+match[2]), strconv.FormatUint(port, 10)), err == nil && port > 0
}

// parseBlockSize takes bytes, or a number with one of Hadoop's binary suffixes.
func parseBlockSize(text string) (int64, error) {
	if text == "" {
		return defaultBlockSize, nil
	}
	const checksumChunk, largest = 512, 64 << 30
	lower := strings.ToLower(text)
	digits := strings.TrimRight(lower, "kmg")
	unit := map[string]int64{"": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30}[lower[len(digits):]]
	number, err := strconv.ParseInt(digits, 10, 64)
	if err != nil || unit == 0 || number < 1 || number > largest/unit || number*unit%checksumChunk != 0 {
		return 0, badProperty("dfs.blocksize", text, "write a multiple of 512 bytes up to 64g, such as 128m")
	}
	return number * unit, nil
}
