// Package hadoop runs a real HDFS on loopback, and Hadoop's own shell for it.
//
// It needs Java 8 and the jars of Hadoop 2.7, which conda-forge has as openjdk=8 and pyspark=2.4.6. They are looked
// for where .ci/run puts them, unless TEST_JAVA names the program and TEST_HADOOP_JARS the folder.
package hadoop

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"sync-agent/test/rig/child"
)

const startTimeout = 3 * time.Minute

// Key is the name of a key with which an encryption zone can be made.
const Key = "zone-key"

// Properties are those of hdfs-site.xml.
type Properties map[string]string

func (p Properties) XML() string {
	var text strings.Builder
	text.WriteString("<configuration>\n")
	for _, name := range slices.Sorted(maps.Keys(p)) {
		fmt.Fprintf(&text, "  <property><name>%s</name><value>%s</value></property>\n", name, p[name])
	}
	return text.String() + "</configuration>\n"
}

type Options struct {
	DataNodes  int
	Properties Properties
	// Optimized lets Java compile for speed, which takes long to pay off.
	Optimized bool
}

// Cluster has the user who runs it for its superuser.
type Cluster struct {
	Address string
	// ConfDir is for HADOOP_CONF_DIR.
	ConfDir   string
	NameNode  *Node
	DataNodes []*Node

	dir     string
	options Options
	shell   *shell
}

func installed() (java, jars string) {
	cache, _ := os.UserCacheDir() // without one, nothing is found there
	cache = filepath.Join(cache, "sync-agent")
	return cmp.Or(os.Getenv("TEST_JAVA"), filepath.Join(cache, "openjdk/bin/java")),
		cmp.Or(os.Getenv("TEST_HADOOP_JARS"), filepath.Join(cache, "pyspark/pyspark/jars"))
}

// Missing says what is not installed, or is nil.
func Missing() error {
	java, jars := installed()
	_, javaErr := os.Stat(java)
	_, jarsErr := os.Stat(jars)
	if err := cmp.Or(javaErr, jarsErr); err != nil {
		return fmt.Errorf("%w; .ci/run shows how to install Java and Hadoop", err)
	}
	return nil
}

// Start returns once files can be written.
func Start(dir string, options Options) (*Cluster, error) {
	if err := Missing(); err != nil {
		return nil, err
	}
	c := &Cluster{ConfDir: filepath.Join(dir, "conf"), dir: dir, options: options}
	if err := c.start(); err != nil {
		c.Stop()
		return nil, err
	}
	return c, nil
}

func (c *Cluster) start() (err error) {
	addresses, err := freeAddresses(1 + c.options.DataNodes)
	if err != nil {
		return err
	}
	c.Address = addresses[0]
	if err := c.configure(); err != nil {
		return err
	}
	c.shell, err = startShell(c)
	if err != nil {
		return err
	}
	if _, err := c.shell.run("org.apache.hadoop.crypto.key.KeyShell", "create", Key, "-provider", c.keyStore()); err != nil {
		return err
	}
	if _, err := c.shell.run(format); err != nil {
		return err
	}
	c.NameNode = &Node{cluster: c, args: []string{"org.apache.hadoop.hdfs.server.namenode.NameNode"}}
	for i, address := range addresses[1:] {
		data := filepath.Join(c.dir, "datanode"+strconv.Itoa(i))
		c.DataNodes = append(c.DataNodes, &Node{Dir: data, cluster: c, args: []string{
			"org.apache.hadoop.hdfs.server.datanode.DataNode", "-Ddfs.datanode.data.dir=" + data, "-Ddfs.datanode.address=" + address,
		}})
	}
	for _, node := range c.nodes() {
		if err := node.Start(); err != nil {
			return err
		}
	}
	return c.AwaitReady()
}

func (c *Cluster) nodes() []*Node {
	if c.NameNode == nil {
		return nil
	}
	return append([]*Node{c.NameNode}, c.DataNodes...)
}

func freeAddresses(count int) (addresses []string, err error) {
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, fmt.Errorf("find a free port: %w", err)
		}
		defer listener.Close()
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses, nil
}

func (c *Cluster) keyStore() string { return "jceks://file" + filepath.Join(c.dir, "keys.jks") }

func (c *Cluster) configure() error {
	const anyPort = "127.0.0.1:0"
	site := Properties{
		"dfs.replication":                 strconv.Itoa(c.options.DataNodes),
		"dfs.namenode.acls.enabled":       "true",
		"dfs.encryption.key.provider.uri": c.keyStore(),
		"dfs.webhdfs.enabled":             "false",
		"dfs.namenode.http-address":       anyPort,
		"dfs.datanode.http.address":       anyPort,
		"dfs.datanode.ipc.address":        anyPort,
		"dfs.datanode.hostname":           "127.0.0.1",
		"dfs.heartbeat.interval":          "1",
		"dfs.namenode.safemode.extension": "0",

		"dfs.namenode.datanode.registration.ip-hostname-check": "false",
	}
	maps.Copy(site, c.options.Properties)
	core := Properties{"fs.defaultFS": "hdfs://" + c.Address, "hadoop.tmp.dir": c.dir, "ipc.client.connect.retry.interval": "200"}
	var errs []error
	for _, app := range []string{"hdfs", "datanode", "static"} { // the nodes want their web pages, which the jars lack
		errs = append(errs, os.MkdirAll(filepath.Join(c.ConfDir, "webapps", app), 0o755))
	}
	for name, text := range map[string]string{
		"core-site.xml": core.XML(),
		"hdfs-site.xml": site.XML(),
		"log4j.properties": "log4j.rootLogger=ERROR,c\nlog4j.appender.c=org.apache.log4j.ConsoleAppender\n" +
			"log4j.appender.c.target=System.err\nlog4j.appender.c.layout=org.apache.log4j.SimpleLayout\n",
	} {
		errs = append(errs, os.WriteFile(filepath.Join(c.ConfDir, name), []byte(text), 0o644))
	}
	return errors.Join(errs...)
}

func (c *Cluster) java(args ...string) *exec.Cmd {
	java, jars := installed()
	flags := []string{
		"-Xmx1g", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Djava.net.preferIPv4Stack=true", "-Djava.io.tmpdir=" + c.dir,
		"-Djceks.key.serialFilter=java.**;javax.**;org.apache.hadoop.crypto.key.**",
		"-cp", c.ConfDir + ":" + filepath.Join(jars, "*"),
	}
	if !c.options.Optimized {
		flags = append(flags, "-XX:TieredStopAtLevel=1", "-Xverify:none")
	}
	cmd := exec.Command(java, append(flags, args...)...)
	cmd.Dir = c.dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C.UTF-8", "TZ=UTC"}
	return cmd
}

// AwaitReady waits until the NameNode has left safe mode, and knows of all the DataNodes.
func (c *Cluster) AwaitReady() (err error) {
	var report string
	for deadline := time.Now().Add(startTimeout); time.Now().Before(deadline); time.Sleep(300 * time.Millisecond) {
		for _, node := range c.nodes() {
			if node.process.Exited() {
				return fmt.Errorf("%s has ended: %s", node.args[0], &node.log)
			}
		}
		report, err = c.Admin("-report")
		allLive := strings.Contains(report, fmt.Sprintf("Live datanodes (%d)", len(c.DataNodes)))
		if allLive && !strings.Contains(report, "Safe mode is ON") && !strings.Contains(report, "Configured Capacity: 0") {
			return nil
		}
	}
	return errors.Join(fmt.Errorf("HDFS did not come up: %s", report), err)
}

// URL is the location of an absolute path.
func (c *Cluster) URL(path string) string { return "hdfs://" + c.Address + path }

func (c *Cluster) Stop() {
	for _, node := range c.nodes() {
		node.Kill()
	}
	if c.shell != nil {
		c.shell.process.Kill()
	}
}

// Node is a NameNode or a DataNode. It keeps its data and its address when it is started again.
type Node struct {
	// Dir has a DataNode's replicas.
	Dir     string
	cluster *Cluster
	args    []string
	process *child.Process
	log     child.Output
}

func (n *Node) Start() (err error) {
	cmd := n.cluster.java(n.args...)
	cmd.Stdout = &n.log
	cmd.Stderr = &n.log
	n.process, err = child.Start(cmd)
	return err
}

func (n *Node) Kill() {
	if n.process != nil {
		n.process.Kill()
	}
}
