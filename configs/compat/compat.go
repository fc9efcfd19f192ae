// Package compat translates other tools' configs and command lines into our own
// config document, and does nothing more. What the agent runs is that document, so
// a file and the output of agent config convert cannot come to mean different jobs.
//
// A setting that changes what is sent, where, or how it is protected is honoured or
// refused by name. One that only tuned the old program has no effect. A key that
// is not known might be either, so it is refused.
package compat

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"sync-agent/state/entry"
	"sync-agent/state/entry/lazyregexp"
)

// Translation is another tool's job as a config of our own.
type Translation struct {
	// Origin says what was translated.
	Origin string
	Document
	// ListOnly is a job without a destination, which only writes an inventory.
	ListOnly bool
	// Unclaimed are the -D assignments that are not the other tool's.
	Unclaimed []string
	// Hadoop has the properties that an hdfs:// location takes before those of Hadoop's own files.
	Hadoop map[string]string
}

// newTranslation has one job, and no remotes yet.
func newTranslation(origin string, unclaimed []string) *Translation {
	return &Translation{Origin: origin, Unclaimed: unclaimed, Document: Document{Remotes: map[string]Remote{}, Jobs: make([]Job, 1)}}
}

var (
	cosSection     = lazyregexp.New(`(?im)^\W*\[\s*(migrate\w+|common)\s*\]`)
	osstransferKey = lazyregexp.New(`(?im)^\W*(job-?type|source-?type|file-?path|(src|des)\.[\w.]+)\W*[:：=]`)
	ourJobs        = lazyregexp.New(`(?im)^(jobs|remotes)\s*:`)
)

// Translate returns nil for a file that is not another tool's. The path is absolute.
func Translate(path, text string, assignments []string) (*Translation, error) {
	switch {
	case ourJobs.MatchString(text):
		return nil, nil
	case isRcloneConfig(text):
		return nil, entry.Refusal(path+" is a config of rclone",
			"translate its S3 remotes with: agent config convert "+path+" > config.yaml")
	case cosSection.MatchString(text), strings.EqualFold(filepath.Ext(path), ".ini"):
		return translateCOS(path, cleanText(text), assignments)
	case osstransferKey.MatchString(text):
		return translateOsstransfer(path, cleanText(text), assignments)
	case strings.HasPrefix(strings.TrimSpace(text), "<"):
		return nil, entry.Refusal(path+" is XML, which holds keys but no job",
			"pass a core-site.xml to agent distcp --config; --print-config there prints the job")
	}
	return nil, nil
}

// cleanText lets comments be in any encoding, and blank lines be made of any kind of space.
func cleanText(text string) string {
	lines := strings.Split(strings.ToValidUTF8(text, string(utf8.RuneError)), "\n")
	for i, line := range lines {
		if strings.TrimSpace(line) == "" {
			lines[i] = ""
		}
	}
	return strings.Join(lines, "\n")
}

func containsFold(words []string, word string) bool {
	return slices.ContainsFunc(words, func(known string) bool { return strings.EqualFold(known, word) })
}
