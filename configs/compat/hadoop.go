package compat

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"sync-agent/configs/hadoop"
	"sync-agent/state/entry/lazyregexp"
)

// FindCoreSite gives the core-site.xml that Hadoop would read, or "".
func FindCoreSite() string {
	path := filepath.Join(hadoop.Dir(), hadoop.CoreSite)
	if _, err := os.Stat(path); os.IsNotExist(err) {
		return ""
	}
	return path
}

func (s *settings) readCoreSite(path, text string) error {
	properties, err := hadoop.Parse(path, cleanText(text))
	for _, property := range properties {
		s.set(property.Name, property.Value, path) // in Hadoop too the last one counts
	}
	return err
}

// hadoopFS is the properties of one bucket: those of its scheme, under any of the
// names that JindoSDK and Hadoop's own connectors give them.
type hadoopFS struct {
	in       *settings
	scheme   string
	prefixes []string // the more particular first
}

// hadoopSchemes give the provider of each.
var hadoopSchemes = map[string]string{"oss": "oss", "cos": "cos", "cosn": "cos", "obs": "obs", "s3": "", "s3a": "", "s3n": ""}

func (s *settings) filesystem(scheme, bucket string) hadoopFS {
	family := map[string][]string{"": {"s3", "s3a"}, "cos": {"cos", "cosn"}}[hadoopSchemes[scheme]]
	fs := hadoopFS{in: s, scheme: scheme}
	for _, scope := range []string{"bucket." + bucket + ".", ""} {
		for _, name := range append([]string{scheme}, family...) {
			fs.prefixes = append(fs.prefixes, "fs."+name+"."+scope)
		}
	}
	return fs
}

// key is the full name of the first of the properties that is set. If none is, it is the name that errors should suggest.
func (fs hadoopFS) key(names ...string) string {
	for _, prefix := range fs.prefixes {
		for _, name := range names {
			key := prefix + name
			if fs.in.text(key) != "" {
				fs.in.expand(key)
				return key
			}
		}
	}
	return "fs." + fs.scheme + "." + names[0]
}

// remote is at the host from the location or, without one, where the properties say.
func (fs hadoopFS) remote(flag, host, provider string) (remote Remote) {
	key := fs.key("endpoint", "bucket.endpoint_suffix")
	// A property with the location's own host also says whether it is http or https.
	propertyHasHost := strings.HasSuffix(strings.TrimSuffix(fs.in.text(key), "/"), "://"+host)
	if host != "" && !propertyHasHost {
		key = flag
		fs.in.set(key, host, "")
	}
	remote.Provider = provider
	if fs.in.text(key) != "" {
		https := fs.in.enabled(fs.key("connection.secure.enabled", "connection.ssl.enabled"), true)
		remote = fs.in.endpoint(key, provider, https)
	}
	remote.Region = cmp.Or(remote.Region, fs.in.text(fs.key("endpoint.region", "region", "bucket.region", "userinfo.region")))
	if fs.in.enabled(fs.key("path.style.access"), false) {
		remote.Addressing = "path"
	}
	remote.Proxy = fs.in.proxy(fs.key("proxy.host"), fs.key("proxy.port"))
	fs.refuseMatching(routing)
	return remote
}

func (fs hadoopFS) credentials(remote *Remote) {
	idKey := fs.key("accessKeyId", "access.key", "userinfo.secretId")
	secretKey := fs.key("accessKeySecret", "secret.key", "userinfo.secretKey")
	fs.in.keys(remote, idKey, secretKey)
	remote.SessionToken = fs.in.secret(fs.key("securityToken", "session.token", "userinfo.sessionToken"))
}

var (
	encryptionKeys = []string{"server-side-encryption-algorithm", "server-side-encryption.algorithm", "encryption.algorithm"}
	// The properties that must not be ignored: of any end, and of one that is written to.
	routing    = lazyregexp.New(`(?i)proxy\.(user|pass)|assumed\.role|client-side-encryption`)
	protective = lazyregexp.New(`(?i)encrypt|kms|\bsse\b|\bacl\b|storage\.?class`)
)

// refuseMatching refuses the properties that match, except for those that are translated.
func (fs hadoopFS) refuseMatching(names lazyregexp.Regexp) {
	for _, key := range fs.in.written() {
		for _, prefix := range fs.prefixes {
			name, hasPrefix := strings.CutPrefix(key, prefix)
			ofThisBucket := hasPrefix && !strings.HasPrefix(name, "bucket.")
			turnedOff := strings.EqualFold(fs.in.text(key), "false")
			if ofThisBucket && !turnedOff && names.MatchString(name) && !containsFold(encryptionKeys, name) {
				fs.in.refuse(key, "has no translation",
					"empty it with --hadoopConf "+key+"=, and give the agent's own setting with -D")
			}
		}
	}
}

func (fs hadoopFS) encryption() string {
	fs.refuseMatching(protective)
	if fs.in.word(fs.key(encryptionKeys...), "AES256", "SSE-COS") != "" {
		return "AES256"
	}
	return ""
}
