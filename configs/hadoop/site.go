// Package hadoop reads Hadoop's own configuration: core-site.xml and hdfs-site.xml.
package hadoop

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode/utf8"

	"sync-agent/state/entry"
)

const CoreSite = "core-site.xml"

// Dir is where Hadoop would look for its configuration.
func Dir() string {
	dir := "/etc/hadoop/conf"
	if home := os.Getenv("HADOOP_HOME"); home != "" {
		dir = filepath.Join(home, "etc", "hadoop")
	}
	return cmp.Or(os.Getenv("HADOOP_CONF_DIR"), dir)
}

type Property struct {
	Name  string `xml:"name"`
	Value string `xml:"value"`
}

// Parse gives a file's properties in their order. In Hadoop the last of a name counts.
func Parse(path, text string) ([]Property, error) {
	var site struct {
		XMLName    xml.Name   `xml:"configuration"`
		Properties []Property `xml:"property"`
		Includes   []struct{} `xml:"include"`
	}
	// Comments may be in any encoding. The text is decoded already, whatever its declaration says.
	decoder := xml.NewDecoder(strings.NewReader(strings.ToValidUTF8(text, string(utf8.RuneError))))
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	if err := decoder.Decode(&site); err != nil {
		line, _ := decoder.InputPos() // the library's message may quote a secret
		return nil, entry.Refusal(fmt.Sprintf("%s, line %d: this is not the XML of a core-site.xml or hdfs-site.xml", path, line),
			`close each element inside <configuration>, and write "&amp;" for "&"`)
	}
	if len(site.Includes) > 0 {
		return nil, entry.Refusal(path+" includes other files",
			"put their fs.* and dfs.* properties into a copy of it, and name the copy's folder in HADOOP_CONF_DIR")
	}
	return site.Properties, nil
}

// Properties are values by name, as they were written.
type Properties map[string]string

// Load reads those of the two files that are in Dir.
func Load(readText func(path string) (string, error)) (Properties, error) {
	properties := Properties{}
	for _, name := range []string{CoreSite, "hdfs-site.xml"} {
		path := filepath.Join(Dir(), name)
		text, err := readText(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("read Hadoop's configuration: %w", err)
		}
		listed, err := Parse(path, text)
		if err != nil {
			return nil, err
		}
		for _, property := range listed {
			properties[strings.TrimSpace(property.Name)] = property.Value
		}
	}
	return properties, nil
}

// Get fills in ${NAME} from the other properties, and ${env.NAME} from the environment.
func (p Properties) Get(name string) string {
	const maxSubstitutions = 20 // as in Hadoop
	value := strings.TrimSpace(p[name])
	for i := 0; i < maxSubstitutions && strings.Contains(value, "${"); i++ {
		match := regexp.MustCompile(`\$\{(env\.)?([^${} ]+)\}`).FindStringSubmatch(value)
		if match == nil {
			break
		}
		filling, defined := p[match[2]]
		if match[1] != "" {
			filling, defined = os.LookupEnv(match[2])
		}
		if !defined {
			break
		}
		value = strings.Replace(value, match[0], strings.TrimSpace(filling), 1)
	}
	return value
}

// DefaultFS is the file system of a path that names none, or "".
func (p Properties) DefaultFS() string {
	return cmp.Or(p.Get("fs.defaultFS"), p.Get("fs.default.name"))
}

// CutHDFS splits hdfs://AUTHORITY/PATH or hdfs:/PATH. Hadoop's paths are not escaped, as a URL's are.
func CutHDFS(location string) (authority, path string, ok bool) {
	scheme, rest, _ := strings.Cut(location, ":")
	if !strings.EqualFold(scheme, "hdfs") || !strings.HasPrefix(rest, "/") {
		return "", "", false
	}
	rest, hasAuthority := strings.CutPrefix(rest, "//")
	if !hasAuthority {
		return "", rest, true
	}
	authority, _, _ = strings.Cut(rest, "/")
	return authority, rest[len(authority):], true
}
