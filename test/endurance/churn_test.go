package endurance

import (
	"fmt"
	"os"
	"testing"

	"sync-agent/test/rig"
)

// lifetime is how many rounds a folder lasts, so the tree stops growing after so many.
const lifetime = 4

// churn changes a tree for ever without making it larger. No name of its folders is used twice.
type churn struct {
	t    *testing.T
	tree *rig.Tree
}

func newChurn(t *testing.T) churn {
	files := rig.RandomFiles(1, 200, 100)
	files["log"] = ""
	return churn{t: t, tree: rig.NewTree(t, files)}
}

func newFolder(round int) string     { return fmt.Sprintf("new-%06d", round) }
func renamedFolder(round int) string { return fmt.Sprintf("old-%06d", round) }

func (c churn) play(round int) {
	seed := uint64(round)
	folder := newFolder(round)
	c.tree.Write(rig.Files{
		folder + "/small":                 rig.Random(seed, 100),
		folder + "/deep/parts":            rig.Random(seed, 2*multipartFrom),
		folder + "/link" + rig.LinkSuffix: "small",
		folder + "/fleeting":              "",
		folder + ".draft":                 rig.Random(seed, 200),
		"d000/f0000":                      rig.Random(seed, 300),
	})
	rig.Must(c.t, os.Link(c.tree.Path(folder+"/small"), c.tree.Path(folder+"/second name")))
	c.tree.Remove(folder + "/fleeting")
	c.tree.Rename(folder+".draft", "saved")
	c.tree.Chmod("d001/f0010", []os.FileMode{0o600, 0o644}[round%2])
	rig.Must(c.t, rig.Append(c.tree.Path("log"), "a line\n"))
	if round >= lifetime/2 {
		c.tree.Rename(newFolder(round-lifetime/2), renamedFolder(round-lifetime/2))
	}
	c.tree.Remove(renamedFolder(round - lifetime))
}
