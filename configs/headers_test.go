package configs

import (
	"reflect"
	"strings"
	"testing"

	"sync-agent/state/entry"
	"sync-agent/syncer/headers"
	"sync-agent/syncer/store"
	"sync-agent/watcher/filter"
)

func givenTo(t *testing.T, config *Config, file entry.Entry) store.Given {
	t.Helper()
	job := config.Jobs[0]
	rules, err := headers.Compile(job.Headers, filter.Options{Roots: []string{"/srv/www"}})
	if err != nil {
		t.Fatal(err)
	}
	return rules.For(&file)
}

func TestRulesOfHeadersAddUpAndTheLaterWins(t *testing.T) {
	t.Setenv("TEAM", "web: [a]")
	config := mustLoad(t, plainJob+`    headers:
      - pattern: "*"
        cache-control: max-age=60
        X-Amz-Meta-Team: ${TEAM}
      - pattern: ["*.html", "!/legal.html"]
        Cache-Control: >
          no-cache,
          private
        tags: {Year: 007, empty: ""}
      - pattern: /srv/www/old/
        Cache-Control: ""
        storageClass: standard_ia
`, Flags{})
	team := map[string]string{"team": "web: [a]"}
	usual := store.Given{Headers: map[string]string{"Cache-Control": "max-age=60"}, User: team, Tags: store.Tags{}}
	for path, want := range map[entry.Path]store.Given{
		"a.css":      usual,
		"legal.html": usual,
		"d/a.html":   {Headers: map[string]string{"Cache-Control": "no-cache, private"}, User: team, Tags: store.Tags{"Year": "007", "empty": ""}},
		"old/d/a":    {Headers: map[string]string{}, User: team, Tags: store.Tags{}, StorageClass: "STANDARD_IA"},

		"old/":                       {},
		".sync-agent/kept/1/a.html":  {},
		"d/.sync-agent/catalog/1/ab": {},
	} {
		if got := givenTo(t, config, entry.Entry{Path: path}); !reflect.DeepEqual(got, want) {
			t.Errorf("%s gets %+v, want %+v", path, got, want)
		}
	}
	if got := givenTo(t, config, entry.Entry{Path: "link.html", Kind: entry.Link}); got.Stamp() != "" {
		t.Errorf("a link gets %+v", got)
	}
}

func TestRulesOfHeadersOnTheCommandLineReplaceTheFiles(t *testing.T) {
	config := mustLoad(t, plainJob+"    headers: {pattern: a, Content-Language: fr}\n", Flags{Set: []string{
		`headers={pattern: "*", Cache-Control: "public, max-age=1"}`, `headers=[{"pattern": "a", "Content-Type": "a/b"}]`,
	}})
	want := map[string]string{"Cache-Control": "public, max-age=1", "Content-Type": "a/b"}
	if got := givenTo(t, config, entry.Entry{Path: "a"}).Headers; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	_, err := loadWritten(t, plainJob, Flags{Set: []string{"headers=*.css:no-cache"}})
	wantRefusal(t, "a rule that is no YAML", err, "write a rule as {pattern:")
}

func TestABadRuleOfHeadersIsRefusedWithItsLine(t *testing.T) {
	const start = plainJob + "    headers:\n      - pattern: a\n        "
	for line, want := range map[string]string{
		`Cache-Control: "a\r\nx-amz-acl: public-read"`: "on one line",
		`x-amz-meta-a: "a\tb"`:                         "control characters",
		`"x-amz-meta-a b": c`:                          "use letters",
		`x-amz-meta-mode: "0777"`:                      "the agent's own",
		`x-amz-meta-sync-writer: me`:                   "the agent's own",
		`CacheControl: a`:                              `did you mean "Cache-Control"`,
		`x-amz-acl: public-read`:                       "belongs to a remote",
		`Cache-Control:`:                               "needs plain text",
		`Cache-Control: “no-cache”`:                    "plain quotes",
		`Content-Type: html`:                           "text/html",
		`Content-Encoding: aws-chunked`:                "gzip",
		`Expires: 2030-01-01`:                          "GMT",
		`x-amz-website-redirect-location: a.html`:      "https://",
		`storageClass: ""`:                             "STANDARD_IA",
		`tags: a=b`:                                    "key: value",
		`tags: {a: "b&c=d"}`:                           "only letters",
		`tags: {"aws:a": b}`:                           "Amazon's",
		`Cache-Control: ` + strings.Repeat("a", 3000):  "2 KiB",
	} {
		_, err := loadWritten(t, start+line+"\n", Flags{})
		wantRefusal(t, line, err, "line 6", want)
	}
	for rule, want := range map[string]string{
		`{Cache-Control: a}`:                 "no pattern",
		`{pattern: "!a", Cache-Control: a}`:  "no pattern",
		`{pattern: "- a", Cache-Control: a}`: "if it is meant as written",
		"pattern: a, b\n        Expires: ''": "no brackets",
		`{pattern: a}`:                       "gives nothing",
		`"*.css": {Cache-Control: a}`:        "A rule has pattern",

		`{pattern: a, tags: {a: 1, b: 1, c: 1, d: 1, e: 1, f: 1, g: 1, h: 1, i: 1, j: 1, k: 1}}`: "10 tags",
	} {
		_, err := loadWritten(t, plainJob+"    headers:\n      - "+rule+"\n", Flags{})
		wantRefusal(t, rule, err, "line 5", want)
	}
}
