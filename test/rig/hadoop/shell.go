package hadoop

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"sync-agent/test/rig/child"
)

//go:embed shell.js
var shellScript []byte

// format stands in for a tool's class, to format the NameNode.
const format = "format"

// shell runs Hadoop's tools in one JVM. To start one for each call would take seconds.
type shell struct {
	process *child.Process
	log     child.Output

	mu       sync.Mutex
	commands io.Writer
	answers  *json.Decoder
}

func startShell(c *Cluster) (*shell, error) {
	script := filepath.Join(c.dir, "shell.js")
	if err := os.WriteFile(script, shellScript, 0o644); err != nil {
		return nil, err
	}
	s := &shell{}
	cmd := c.java("jdk.nashorn.tools.Shell", script)
	cmd.Stderr = &s.log
	var err error
	s.commands, err = cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	answers, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	s.answers = json.NewDecoder(answers)
	s.process, err = child.Start(cmd)
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (s *shell) run(tool string, args ...string) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var answer struct {
		Code   int
		Output string
	}
	err := json.NewEncoder(s.commands).Encode(append([]string{tool}, args...))
	if err == nil {
		err = s.answers.Decode(&answer)
	}
	switch {
	case err != nil:
		return "", fmt.Errorf("the shell of Hadoop: %w: %s", err, &s.log)
	case answer.Code != 0:
		return answer.Output, fmt.Errorf("%s %q: exit code %d: %s", tool, args, answer.Code, answer.Output)
	}
	return answer.Output, nil
}

// DFS gives the output of hdfs dfs.
func (c *Cluster) DFS(args ...string) (string, error) {
	return c.shell.run("org.apache.hadoop.fs.FsShell", args...)
}

// Admin gives the output of hdfs dfsadmin.
func (c *Cluster) Admin(args ...string) (string, error) {
	return c.shell.run("org.apache.hadoop.hdfs.tools.DFSAdmin", args...)
}

// Crypto gives the output of hdfs crypto.
func (c *Cluster) Crypto(args ...string) (string, error) {
	return c.shell.run("org.apache.hadoop.hdfs.tools.CryptoAdmin", args...)
}
