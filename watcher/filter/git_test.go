package filter

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sync-agent/state/entry"
)

var patternParts = []string{
	"a", "a", "b", "b", "ab", "A", "1", ".", "-", "]", "!", "#", "{", "}", ",", "^", ":", " ", `\ `, `\\`, `\*`, `\a`, `\[`,
	"/", "/", "/", "*", "*", "*", "**", "/**", "**/", "/**/", "***", "?", "?",
	"[ab]", "[!a]", "[^b]", "[a-b]", "[b-a]", "[]a]", "[!]]", "[a-]", "[-a]", "[+-9]", "[a/]", `[\]]`, `[\a-\b]`, "[a-b-1]", "[[]", "[",
	"[[:digit:]]", "[![:alpha:]]", "[[:punct:]]", "[[:upper:]1]", "[[:space:]-a]", "[[:a]", "[:alpha:]", "[*]", "[{]",
}

// gitTree has each name as a file and as a folder, at three depths.
func gitTree() (paths []entry.Path) {
	names := []string{"a", "b", "ab", "ba", "A", "1", "a.b", ".a", "a-b", "a b", "a ", "]", "-", "!", "#", "*", `\`, "[", "{", "{a}", "^", "a:"}
	for _, name := range names {
		paths = append(paths, entry.Path("f/"+name), entry.Path(name+"/"), entry.Path(name+"/b"), entry.Path(name+"/a/"), entry.Path(name+"/a/ab"))
		paths = append(paths, entry.Path("a/a/"+name))
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// notCompared are blanks in front, "./" and "//", which the agent takes as they were meant or refuses, and stars
// that follow the first letters, which git before 2.52 took for "any folders", against its own manual.
var notCompared = regexp.MustCompile(`^ |^!?\./|//|^[^*?[\\]*[^/*?[\\]\*\*+(/|\s*$)`)

func randomIgnoreFile(random *rand.Rand) (lines []string) {
	for len(lines) < 3 {
		line := []string{"", "", "", "!"}[random.IntN(4)]
		for range 1 + random.IntN(4) {
			line += patternParts[random.IntN(len(patternParts))]
		}
		if !notCompared.MatchString(line) {
			lines = append(lines, line)
		}
	}
	return lines
}

// gitIgnores asks git about each path, under the given .gitignore.
func gitIgnores(t *testing.T, repository string, lines []string, paths []entry.Path) map[string]bool {
	t.Helper()
	if err := os.WriteFile(filepath.Join(repository, ".gitignore"), []byte(strings.Join(lines, "\n")+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	var question strings.Builder
	for _, path := range paths {
		fmt.Fprintf(&question, "./%s\x00", path.Bare())
	}
	git := exec.CommandContext(t.Context(), "git", "-c", "core.excludesFile=", "check-ignore", "--no-index", "--stdin", "-z")
	git.Dir = repository
	git.Stdin = strings.NewReader(question.String())
	answer, err := git.Output()
	const noneIgnored = 1
	if err != nil && git.ProcessState.ExitCode() != noneIgnored {
		t.Fatal(err)
	}
	ignored := map[string]bool{}
	for path := range strings.SplitSeq(string(answer), "\x00") {
		if path != "" {
			ignored[strings.TrimPrefix(path, "./")] = true
		}
	}
	return ignored
}

func makeRepository(t *testing.T, paths []entry.Path) string {
	t.Helper()
	repository := t.TempDir()
	if output, err := exec.CommandContext(t.Context(), "git", "init", "-q", repository).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	for _, path := range paths {
		folder, name := filepath.Split(repository + "/" + string(path))
		err := os.MkdirAll(folder, 0o700)
		if err == nil && name != "" {
			err = os.WriteFile(folder+name, nil, 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return repository
}

func TestAgreesWithGitOnGeneratedPatterns(t *testing.T) {
	paths := gitTree()
	repository := makeRepository(t, paths)
	random := rand.New(rand.NewPCG(1, 1))
	leftOut := 0
	for range 400 {
		lines := randomIgnoreFile(random)
		var valid []Pattern
		for _, pattern := range linesOf(strings.Join(lines, "\n")) {
			// What is not valid here must match nothing there.
			if _, err := parse(pattern); err == nil {
				valid = append(valid, pattern)
			}
		}
		filter, err := New(Options{Excludes: valid})
		if err != nil {
			t.Fatal(err)
		}
		ignored := gitIgnores(t, repository, lines, paths)
		leftOut += len(ignored)
		for _, path := range paths {
			if got, want := filter.Check(path) != "", ignored[string(path.Bare())]; got != want {
				t.Errorf("with %q, %q is left out: %t, and git says %t", lines, path, got, want)
				break
			}
		}
	}
	if leftOut < 1000 {
		t.Errorf("git left out only %d paths, which shows little", leftOut)
	}
}
