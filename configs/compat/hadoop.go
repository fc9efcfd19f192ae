package compat

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"sync-agent/state/entry"
)

// FindCoreSite gives the core-site.xml that Hadoop would read, or "".
func FindCoreSite() string {
	dir := "/etc/hadoop/conf"
	if home := os.Getenv("HADOOP_HOME"); home != "" {
		dir = filepath.Join(home, "etc", "hadoop")
	}
	path := filepath.Join(cmp.Or(os.Getenv("HADOOP_CONF_DIR"), dir), "core-site.xml")
	if _, err := os.Stat(path); os.IsNotExist(err) {
		return ""
	}
	return path
}

func (s *settings) readCoreSite(path, text string) error {
	var site struct {
		XMLName    xml.Name `xml:"configuration"`
		Properties []struct {
			Name  string `xml:"name"`
			Value string `xml:"value"`
		} `xml:"property"`
		Includes []struct{} `xml:"include"`
	}
	decoder := xml.NewDecoder(strings.NewReader(tidy(text)))
	// The text is decoded already, whatever its declaration says.
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	if err := decoder.Decode(&site); err != nil {
		line, _ := decoder.InputPos() // the library's message may quote a secret
		return entry.Refusal(fmt.Sprintf("%s, line %d: this is not the XML of a core-site.xml", path, line), `close each element inside <configuration>, and write "&amp;" for "&"`)
	}
	if len(site.Includes) > 0 {
		return entry.Refusal(path+" includes other files", "put their fs.* properties into one file, and pass that with --config")
	}
	for _, property := range site.Properties {
		s.set(property.Name, property.Value, path) // in Hadoop too the last one counts
	}
	return nil
}

// hadoopFS is the properties of one bucket: those of its scheme, under any of the
// names that JindoSDK and Hadoop's own connectors give them.
type hadoopFS struct {
	*settings
	prefixes []string // the more particular first
}

// hadoopSchemes give the provider of each.
var hadoopSchemes = map[string]string{"oss": "oss", "cos": "cos", "cosn": "cos", "obs": "obs", "s3": "", "s3a": "", "s3n": ""}

func (s *settings) filesystem(scheme, bucket string) hadoopFS {
	family := map[string][]string{"": {"s3", "s3a"}, "cos": {"cos", "cosn"}}[hadoopSchemes[scheme]]
	fs := hadoopFS{settings: s}
	for _, scope := range []string{"bucket." + bucket + ".", ""} {
		for _, name := range append([]string{scheme}, family...) {
			fs.prefixes = append(fs.prefixes, "fs."+name+"."+scope)
		}
	}
	return fs
}

// key is the full name of the first of the properties that is set, or else of the first.
func (fs hadoopFS) key(names ...string) string {
	for _, prefix := range fs.prefixes {
		for _, name := range names {
			if key := prefix + name; fs.text(key) != "" {
				fs.expand(key)
				return key
			}
		}
	}
	return fs.prefixes[len(fs.prefixes)/2] + names[0]
}

// remote is at the host from the location or, without one, where the properties say.
func (fs hadoopFS) remote(flag, host, provider string) (remote Remote) {
	key := fs.key("endpoint", "bucket.endpoint_suffix")
	if _, same := strings.CutSuffix(strings.TrimSuffix(fs.text(key), "/"), "://"+host); host != "" && !same {
		key = flag
		fs.set(key, host, "")
	}
	if remote.Provider = provider; fs.text(key) != "" {
		remote = fs.endpoint(key, provider, fs.enabled(fs.key("connection.secure.enabled", "connection.ssl.enabled"), true))
	}
	remote.Region = cmp.Or(remote.Region, fs.text(fs.key("endpoint.region", "region", "bucket.region", "userinfo.region")))
	if fs.enabled(fs.key("path.style.access"), false) {
		remote.Addressing = "path"
	}
	remote.Proxy = fs.proxy(fs.key("proxy.host"), fs.key("proxy.port"))
	fs.refuseMatching(routing)
	return remote
}

func (fs hadoopFS) credentials(remote *Remote) {
	fs.keys(remote, fs.key("accessKeyId", "access.key", "userinfo.secretId"), fs.key("accessKeySecret", "secret.key", "userinfo.secretKey"))
	remote.SessionToken = fs.secret(fs.key("securityToken", "session.token", "userinfo.sessionToken"))
}

var (
	encryptionKeys = []string{"server-side-encryption-algorithm", "server-side-encryption.algorithm", "encryption.algorithm"}
	// The properties that must not be ignored: of any end, and of one that is written to.
	routing    = regexp.MustCompile(`(?i)proxy\.(user|pass)|assumed\.role|client-side-encryption`)
	protective = regexp.MustCompile(`(?i)encrypt|kms|\bsse\b|\bacl\b|storage\.?class`)
)

// refuseMatching refuses the properties that match, except for those that are translated.
func (fs hadoopFS) refuseMatching(names *regexp.Regexp) {
	for _, key := range fs.written() {
		for _, prefix := range fs.prefixes {
			name, ours := strings.CutPrefix(key, prefix)
			ours = ours && !strings.HasPrefix(name, "bucket.") && !strings.EqualFold(fs.text(key), "false")
			if ours && names.MatchString(name) && !containsFold(encryptionKeys, name) {
				fs.refuse(key, "has no translation", "empty it with --hadoopConf "+key+"=, and give the agent's own setting with -D")
			}
		}
	}
}

func (fs hadoopFS) encryption() string {
	fs.refuseMatching(protective)
	if fs.word(fs.key(encryptionKeys...), "AES256", "SSE-COS") != "" {
		return "AES256"
	}
	return ""
}
