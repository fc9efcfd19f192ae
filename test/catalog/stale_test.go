package catalog

import (
	"regexp"
	"slices"
	"testing"

	"sync-agent/test/rig"
)

func restoreAnew(j *rig.Job, flags ...string) (*rig.Tree, rig.Result) {
	j.T.Helper()
	tree := rig.NewTree(j.T, nil)
	return tree, rig.NewAgent(j.T, j.Bucket).Run(append([]string{"restore", j.Ends[1], tree.Root}, flags...)...)
}

// newJobWithAFileThatCameBack has stored the departure of "b", which is in the source again.
func newJobWithAFileThatCameBack(t *testing.T) *rig.Job {
	j := rig.NewJob(t, rig.Files{"a": "1", "b": "2"})
	outside := rig.NewTree(t, nil)
	j.Sync().WantExit(0)
	rig.Exec(t, "mv", j.Source.Path("b"), outside.Root)
	j.Sync().WantExit(0)
	rig.Exec(t, "mv", outside.Path("b"), j.Source.Root)
	return j
}

func TestALostHeadHidesNoFileThatHasComeBack(t *testing.T) {
	t.Parallel()
	j := newJobWithAFileThatCameBack(t)
	j.Sync().WantExit(0)
	segments := slices.DeleteFunc(j.Bucket.Keys(rig.Key(".sync-agent/catalog/")), func(key string) bool { return key[len(key)-1] == '/' })
	j.Bucket.Delete(slices.Min(segments))

	tree, result := restoreAnew(j)
	result.WantExit(0)
	tree.WantFiles(j.Source.Files())
}

func TestANewStateWithoutACatalogWithdrawsTheOldOne(t *testing.T) {
	t.Parallel()
	j := newJobWithAFileThatCameBack(t)
	j.LoseState()
	j.Sync("-D", "catalog=false").WantExit(0)

	tree, result := restoreAnew(j)
	result.WantExit(0)
	tree.WantFiles(j.Source.Files())
}

func TestAnEmptyFolderThatWentWithTheStateWaitsForAConfirmation(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"a": "1", "empty/": ""})
	j.Sync().WantExit(0)
	j.LoseState()
	j.Source.Remove("empty")
	j.Sync().WantExit(0).WantStderr("confirm-deletes")
	j.Agent.Run("confirm-deletes").WantExit(0)
	j.Sync().WantExit(0)

	tree, _ := restoreAnew(j)
	rig.WantIdentical(t, j.Source.Root, tree.Root)
}

func TestAMassChangeDoesNotBeginWithTheDaysFirstDeletion(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.EmptyFiles("many", 101))
	j.Source.Write(rig.Files{"temporary": "1", "edited": "first"})
	j.Sync().WantExit(0)
	j.Source.Remove("temporary")
	j.Sync().WantExit(0)
	j.Source.Write(rig.Files{"edited": "second", "today": "3"})
	j.Sync().WantExit(0)
	before := j.Source.Files()
	j.Source.Remove("many")
	j.Sync().WantExit(3)

	_, question := restoreAnew(j)
	moment := regexp.MustCompile(`--at (\d\S+)`).FindStringSubmatch(question.WantExit(3).Stderr)
	if moment == nil {
		t.Fatal("no moment is named")
	}
	tree, result := restoreAnew(j, "--at", moment[1])
	result.WantExit(0)
	tree.WantFiles(before)
}
