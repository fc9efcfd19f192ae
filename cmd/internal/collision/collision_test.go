package collision

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sync-agent/configs"
	"sync-agent/state/entry"
)

// No request is made, so nothing needs to listen at these endpoints.
const remotes = `
remotes:
  one: {endpoint: "http://127.0.0.1:1"}
  alias: {endpoint: "HTTP://LocalHost:1/"}
  other: {endpoint: "http://127.0.0.1:2"}
`

// newFolder makes the sources, a list and the links that the configs name.
func newFolder(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for path, text := range map[string]string{
		"a/payroll.xlsx": "", "a/docs/a.pdf": "", "a/only-a/x": "", "a/empty/": "",
		"b/payroll.xlsx": "", "b/docs/b.jpg": "",
		"c/only-c/x": "", "c/empty/": "",
		"d/docs": "",
		"list":   "https://example.com/docs/x.pdf\n",
	} {
		folder, name := filepath.Split(dir + "/" + path)
		must(t, os.MkdirAll(folder, 0o700))
		if name != "" {
			must(t, os.WriteFile(folder+name, []byte(text), 0o600))
		}
	}
	for link, target := range map[string]string{"to-b": "b", "dangling": "out", "c/linked": "only-c"} {
		must(t, os.Symlink(target, filepath.Join(dir, link)))
	}
	return dir
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// pair is two jobs, named first and second.
type pair struct {
	first, second string
	picked        string
	set           []string
	refusal       string // empty if they may run
}

func (p pair) check(t *testing.T) {
	file := filepath.Join(newFolder(t), "config.yaml")
	text := remotes + "jobs:\n" +
		"- {name: first, " + p.first + "}\n" +
		"- {name: third, source: a, destination: 'one://b/p-3'}\n" +
		"- {name: second, " + p.second + "}\n"
	must(t, os.WriteFile(file, []byte(text), 0o600))
	config, err := configs.Load(configs.Flags{File: file, Job: p.picked, Set: p.set, StateDir: t.TempDir()})
	must(t, err)
	err = Check(t.Context(), config)
	if p.refusal == "" {
		must(t, err)
		return
	}
	if entry.CureOf(err) == "" {
		t.Fatalf("got %v, want a refusal with a cure", err)
	}
	for _, phrase := range []string{`"first"`, `"second"`, p.refusal} {
		if !strings.Contains(entry.Explain(err), phrase) {
			t.Errorf("got %q, want %q in it", entry.Explain(err), phrase)
		}
	}
}

const (
	toP   = "destination: 'one://b/p'"
	aToP  = "source: a, " + toP
	bToP  = "source: b, " + toP
	cToP  = "source: c, " + toP
	toDoc = "destination: 'one://b/p/docs'"
)

func TestJobsThatWouldWriteTheSameKeysAreRefused(t *testing.T) {
	for name, p := range map[string]pair{
		"a file in both":      {first: aToP + ", excludes: docs", second: bToP, refusal: `"payroll.xlsx"`},
		"a folder in both":    {first: aToP + ", excludes: '*.xlsx'", second: bToP, refusal: `"docs/"`},
		"a file and a folder": {first: "source: d, " + toP, second: bToP, refusal: `"docs"`},
		"filters that meet": {first: aToP + ", includes: ['*.pdf', '*.jpg']", second: bToP + ", includes: '*.jpg'",
			refusal: "docs/"},
		"another remote":     {first: aToP, second: "source: b, destination: 'ALIAS://b//p/'", refusal: "same keys"},
		"a link":             {first: "source: a, destination: b/out", second: "source: d, destination: to-b/./out/", refusal: "docs/"},
		"a dangling link":    {first: "source: a, destination: out/x", second: "source: b, destination: dangling/x", refusal: "docs/"},
		"nested":             {first: aToP, second: "source: c, " + toDoc, refusal: `add "/docs/" to the excludes of "first"`},
		"nested, in reverse": {first: "source: c, " + toDoc, second: aToP, refusal: `add "/docs/" to the excludes of "second"`},
		"in an empty folder": {first: aToP, second: "source: b, destination: 'one://b/p/empty'", refusal: `"/empty/"`},
		"nested directories": {first: "source: a, destination: out", second: "source: c, destination: out/docs", refusal: `"/docs/"`},
		"a followed link": {first: cToP + ", symlinks: follow", second: "source: b, destination: 'one://b/p/linked'",
			refusal: "linked"},
		"a list":             {first: "source: 'urls:list', " + toP, second: bToP, refusal: `"docs/"`},
		"one is picked":      {first: aToP, second: bToP, picked: "second", refusal: "same keys"},
		"the same job twice": {first: bToP, second: "source: to-b, " + toP, refusal: "the same source"},
		"one jobId":          {first: aToP + ", jobId: x", second: cToP + ", jobId: x", refusal: "jobId"},
		"one jobId, nested":  {first: cToP + ", jobId: x", second: "source: a, jobId: x, " + toDoc, refusal: "jobId"},
	} {
		t.Run(name, p.check)
	}
}

func TestJobsThatShareNoKeyMayShareADestination(t *testing.T) {
	for name, p := range map[string]pair{
		"other names":            {first: aToP, second: cToP},
		"the shared excluded":    {first: aToP + ", excludes: [/docs/, payroll.xlsx]", second: bToP},
		"other kinds of file":    {first: aToP + ", includes: '*.pdf'", second: bToP + ", excludes: '*.pdf'"},
		"other expressions":      {first: aToP + ", includeRegex: 'pdf$'", second: bToP + ", includeRegex: 'jpg$'"},
		"another server":         {first: aToP, second: "source: b, destination: 'other://b/p'"},
		"another bucket":         {first: aToP, second: "source: b, destination: 'one://c/p'"},
		"a longer name":          {first: aToP, second: "source: b, destination: 'one://b/pdocs'"},
		"nested, no such folder": {first: cToP, second: "source: a, " + toDoc},
		"nested and excluded":    {first: aToP + ", excludes: /docs/", second: "source: c, " + toDoc},
		"nested, not included":   {first: aToP + ", includes: /only-a/", second: "source: c, " + toDoc},
		"nested at a kept link":  {first: cToP, second: "source: b, destination: 'one://b/p/linked'"},
		"a list of other keys":   {first: "source: 'urls:list', " + toP, second: cToP},
		"a missing source":       {first: aToP, second: "source: missing, " + toP},
		"neither is picked":      {first: aToP, second: bToP, picked: "third"},
		"picked, with a jobId":   {first: aToP, second: cToP, picked: "second", set: []string{"jobId=x"}},
		"picked, sent elsewhere": {first: aToP, second: bToP, picked: "second", set: []string{"destination=one://b/q"}},
		"one job, picked once":   {first: aToP, second: aToP + ", overwrite: always", picked: "second"},
		"one jobId, far apart":   {first: aToP + ", jobId: x", second: "source: a, destination: 'one://b/q', jobId: x"},
	} {
		t.Run(name, p.check)
	}
}

func TestAServersAddressesHaveOneName(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"https://s3.amazonaws.com", "https://s3.dualstack.eu-west-1.amazonaws.com", true},
		{"https://s3.oss-cn-beijing.aliyuncs.com", "https://s3.oss-cn-beijing-internal.aliyuncs.com", true},
		{"https://s3.example.com", "http://s3.example.com.", true},
		{"https://s3.example.com", "https://s3.example.com:9000", false},
		{"https://s3.example.com/a", "https://s3.example.com/b", false},
		{"https://s3.example.com", "https://s3-internal.example.com", false},
	} {
		if same := serverOf(c.a) == serverOf(c.b); same != c.same {
			t.Errorf("%s and %s are one server: %t, want %t", c.a, c.b, same, c.same)
		}
	}
}
