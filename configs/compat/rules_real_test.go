//go:build foreign

package compat_test

import (
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sync-agent/configs"
	"sync-agent/configs/compat"
	"sync-agent/state/entry"
	"sync-agent/watcher/filter"
)

// ruleTree has the same names for files and for folders, so that a rule can mistake one for the other.
func ruleTree(t *testing.T) (root string, files []string) {
	root = t.TempDir()
	for _, folder := range []string{"", "a/", "a/a/", "a/b.x/", "b.x/", "b.x/a/", "b.x/a/a/"} {
		for _, name := range []string{"b", "ab", "a.x", "#"} {
			files = append(files, folder+name)
		}
	}
	files = append(files, "a/a/a", "a/a/b.x", "ba/b/a")
	for _, file := range files {
		write(t, filepath.Join(root, file), "")
	}
	slices.Sort(files)
	return root, files
}

func randomRules(random *rand.Rand, ownNames []string) string {
	names := append([]string{"a", "a", "b", "b.x", "*", "*.x", "a*", "?", "[ab]", "#", "**", "**", "a**", "**.x", "b**b"}, ownNames...)
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	var rules strings.Builder
	for range 1 + random.IntN(4) {
		rules.WriteString(pick("- ", "- ", "+ ") + pick("", "", "/") + pick(names...))
		for range random.IntN(3) {
			rules.WriteString("/" + pick(names...))
		}
		rules.WriteString(pick("", "", "", "/") + "\n")
	}
	return rules.String() + pick("", "", "- *\n")
}

// keptHere are the files that the converted rules let through.
func keptHere(t *testing.T, rules string, dialect compat.Dialect, root string, files []string) []string {
	t.Helper()
	text, err := convert(configs.Flags{File: rules}, dialect)
	if err != nil {
		t.Fatal(entry.Explain(err))
	}
	excludes := write(t, rules+".converted", text)
	job := load(t, configs.Flags{Locations: []string{root}, Set: []string{"excludeFrom=" + excludes}}).Jobs[0]
	converted, err := filter.New(filter.Options{Excludes: job.ExcludePatterns})
	if err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool { return converted.Check(entry.Path(file)) != "" })
}

func TestRealToolsKeepTheFilesThatConvertedRulesKeep(t *testing.T) {
	root, files := ruleTree(t)
	for _, peer := range []struct {
		dialect  compat.Dialect
		ownNames []string
		cases    int
		list     func(rules string) []string
	}{
		{compat.Rclone, []string{"{a,b}", "*.{x,y}"}, 60, func(rules string) []string {
			return []string{"rclone", "lsf", "--config=", "-R", "--files-only", "--filter-from", rules, root}
		}},
		{compat.Rsync, []string{"a/***"}, 100, func(rules string) []string {
			return []string{"rsync", "-rn", "--out-format=%n", "--filter", ". " + rules, root + "/", root + "-copy"}
		}},
	} {
		t.Run(string(peer.dialect), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(1, 2))
			for range peer.cases {
				text := randomRules(random, peer.ownNames)
				rules := write(t, filepath.Join(t.TempDir(), "rules"), text)
				command := peer.list(rules)
				output, err := exec.CommandContext(t.Context(), command[0], command[1:]...).Output()
				if err != nil {
					t.Fatalf("%v, with:\n%s", err, text)
				}
				want := slices.DeleteFunc(strings.Split(string(output), "\n"), func(line string) bool { return !slices.Contains(files, line) })
				slices.Sort(want)
				if got := keptHere(t, rules, peer.dialect, root, files); !slices.Equal(got, want) {
					t.Errorf("with\n%s%s keeps %q\nand we keep %q", text, peer.dialect, want, got)
				}
			}
		})
	}
}
