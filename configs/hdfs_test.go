package configs

import (
	"os"
	"path/filepath"
	"testing"
)

func TestLocatesHDFSAsHadoopDoes(t *testing.T) {
	const coreSite = "\ufeff<configuration><property><name> fs.defaultFS </name><value>\n hdfs://${home}/\r\n</value></property>" +
		"<property><name>home</name><value>${env.TEST_NAMENODE}:9000</value></property></configuration>"
	dir := t.TempDir()
	t.Setenv("HADOOP_CONF_DIR", dir)
	t.Setenv("HADOOP_USER_NAME", "etl")
	t.Setenv("TEST_NAMENODE", "home")
	load := func(source string) (*Config, error) {
		return loadWritten(t, "", Flags{Locations: []string{source, "s3://b/p"}})
	}
	for source, cause := range map[string]string{
		"hdfs:///a": "fs.defaultFS", "hdfs://nn": "has no path", "hdfs://nn/a/.snapshot": "PATH/.snapshot/NAME",
		"hdfs//nn/a": "looks like a remote", "webhdfs://nn/a": "write hdfs://",
	} {
		_, err := load(source)
		wantRefusal(t, source, err, cause)
	}

	if err := os.WriteFile(filepath.Join(dir, "core-site.xml"), []byte(coreSite), 0o600); err != nil {
		t.Fatal(err)
	}
	for source, want := range map[string]string{
		"hdfs:///a": "hdfs://home:9000/a", "hdfs:/a//b/": "hdfs://home:9000/a/b", "HDFS://nn/a b%20": "hdfs://nn:8020/a b%20",
	} {
		config, err := load(source)
		if err != nil {
			t.Fatal(err)
		}
		if from := config.Jobs[0].From; from.InHDFS().String() != want || from.Cluster.User != "etl" {
			t.Errorf("%s is %s as %s, want %s", source, from.InHDFS(), from.Cluster.User, want)
		}
	}
}
