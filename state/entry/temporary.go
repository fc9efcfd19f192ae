package entry

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/zeebo/xxh3"

	"sync-agent/state/entry/lazyregexp"
)

// TempPrefix starts the names of the agent's temporary files and test objects.
const TempPrefix = ".sync-agent-"

// DraftName is that under which a thing of this name is made. It is the same each time, so that
// the next try finds what a kill left behind. The salt tells one job's drafts from another's.
func DraftName(salt, name string) string {
	return fmt.Sprintf("%s%016x", TempPrefix, xxh3.HashString(salt+"/"+name))
}

// FolderDraftSuffix ends the DraftName of a folder, since a file of its name may be on its way at the same time.
const FolderDraftSuffix = ".d"

// foldingProbe is in the name of a test of how a file system folds names.
const foldingProbe = `[A-Z2-7]{26}-(a|\x{e9})`

var foldingProbeName = lazyregexp.New(`^` + regexp.QuoteMeta(TempPrefix) + foldingProbe + `$`)

func IsFoldingProbe(name string) bool { return foldingProbeName.MatchString(name) }

// tempName matches only what the agent generates, so that a user's ".sync-agent-notes" is a file like any other.
var tempName = lazyregexp.New(`^` + regexp.QuoteMeta(TempPrefix) + `(` +
	`[0-9a-f]{16}(\.d|\.r|` + regexp.QuoteMeta(LinkSuffix) + `)?` + // a file, folder or link that is being written
	`|` + foldingProbe +
	`|check-([0-9]{1,10}|[a-z2-7]{10})` + // what agent check writes in a directory, and in a bucket
	`)$`)

// IsTemporary reports whether the path's last name is one that the agent gives its temporary files and test objects.
func (p Path) IsTemporary() bool {
	_, name := p.Bare().Split()
	return strings.HasPrefix(name, TempPrefix) && tempName.MatchString(name)
}
