package s3

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

const (
	renameCure     = "rename or exclude it"
	hdfsBlocksFlaw = "a change under .dlsdata/ destroys an OSS-HDFS bucket"
)

// Key refuses what the provider would reject or, worse, store under another name.
func (b *Bucket) Key(e *entry.Entry, meta *store.Meta) (entry.Key, error) {
	key := entry.Key(e.Path)
	if meta == nil {
		key = b.opts.Naming.Key(e)
	}
	full := b.fullKey(key)
	if full == "" {
		return "", store.ErrNoObject
	}
	if leavesPrefix(key) {
		return "", entry.Refusal(`its key leads out of the prefix with "..", which some servers and proxies would follow`,
			"exclude it, or copy it to another key first")
	}
	if flaw := b.provider.flaw(full); flaw != "" {
		return "", entry.Refusal(fmt.Sprintf("%s cannot hold this key: %s", b.provider.Title, flaw), renameCure)
	}
	if err := b.checkInternalNames(key); err != nil {
		return "", err
	}
	return key, nil
}

// nestsKeys is true of the servers that keep their objects in folders.
func (b *Bucket) nestsKeys() bool {
	isOne := func(program software) bool { return b.provider.Software == program || b.runs(program) }
	return isOne(minio) || isOne(seaweedFS) || isOne(versity)
}

// NestsKeys is that trait, after a request if the server has not said what it is. Behind a proxy, only its refusals do.
func (b *Bucket) NestsKeys(ctx context.Context) bool {
	if b.provider.Name == generic && b.learned.software.Load() == nil {
		_, _ = b.head(ctx, entry.TempPrefix+"check-0", noExpectation) // only the reply's headers matter
	}
	return b.nestsKeys()
}

func leavesPrefix(key entry.Key) bool {
	return strings.Contains(string(key), "..") && strings.HasPrefix(cleaned(string(key))+"/", "../")
}

// bareKey is a key without a folder's final slash.
func bareKey(key entry.Key) entry.Key { return entry.Key(entry.Path(key).Bare()) }

// flaw says why the provider cannot hold a key with its prefix, or is empty.
func (p *Provider) flaw(key string) string {
	switch {
	case len(key) > p.KeyBytes:
		return fmt.Sprintf("it has %d bytes, and the limit is %d", len(key), p.KeyBytes)
	case !utf8.ValidString(key):
		return "it is not UTF-8"
	case strings.ContainsAny(key, p.ForbiddenBytes):
		return fmt.Sprintf("it has one of the characters %q", p.ForbiddenBytes)
	case p.NoLeadingSlash && strings.HasPrefix(key, "/"):
		return "it starts with a slash"
	case p.FoldsUnicode && !norm.NFC.IsNormalString(key):
		return "it would be merged with its composed (NFC) spelling"
	case p.holdsHDFSBlocks(key):
		return hdfsBlocksFlaw
	}
	for name := range strings.SplitSeq(strings.TrimSuffix(key, "/"), "/") {
		if p.NameBytes > 0 && len(name) > p.NameBytes {
			return fmt.Sprintf("a name in it has %d bytes, and the limit is %d", len(name), p.NameBytes)
		}
		if p.CleanKeysOnly && (name == "" || name == "." || name == "..") {
			return `it has an empty name, "." or ".." in it`
		}
	}
	return ""
}

func (p *Provider) holdsHDFSBlocks(key string) bool {
	return p.Name == "oss" && strings.Contains("/"+key, "/.dlsdata/")
}

// headerFlaw says why the provider cannot store a header, or is empty. Metadata has a prefix before its name.
func (p *Provider) headerFlaw(prefix, name, value string) string {
	switch {
	case name == "Content-Disposition" && p.DispositionBytes > 0 && len(value) > p.DispositionBytes:
		return fmt.Sprintf("its Content-Disposition has %d bytes, and the limit is %d", len(value), p.DispositionBytes)
	case p.NoUnderscores && strings.Contains(name, "_"):
		return fmt.Sprintf("the name of its header %s%s has an underscore", prefix, name)
	}
	return ""
}
