// Package manual takes the examples out of the Markdown pages and types them at a shell, so that
// what a test runs is what a reader sees.
//
// A block marked sh holds commands, which must succeed. One marked console holds commands after "$ ",
// each followed by lines that it must print, give or take the figures.
package manual

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/child"
)

// Page is a Markdown file.
type Page struct {
	Name   string // from the checkout's root
	Prose  string // all but the blocks
	Blocks []Block
}

// Block is a fenced example.
type Block struct {
	Place    string // PAGE#HEADING
	Language string
	Text     string
}

// Command is a line to type, and what the page shows of its output.
type Command struct {
	Line   string
	Output []string
}

// Checkout is the files that pages link to and speak of.
func Checkout(t testing.TB) fs.FS {
	t.Helper()
	root, err := child.ModuleRoot()
	rig.Must(t, err)
	return os.DirFS(root)
}

// Pages are the README and all under docs.
func Pages(t testing.TB) []Page {
	t.Helper()
	pages := []Page{Read(t, "README.md")}
	err := fs.WalkDir(Checkout(t), "docs", func(name string, _ fs.DirEntry, err error) error {
		if filepath.Ext(name) == ".md" {
			pages = append(pages, Read(t, name))
		}
		return err
	})
	rig.Must(t, err)
	return pages
}

var fence = regexp.MustCompile("(?m)^ *```")

// Read takes a name from the checkout's root.
func Read(t testing.TB, name string) Page {
	t.Helper()
	text, err := fs.ReadFile(Checkout(t), name)
	rig.Must(t, err)
	page := Page{Name: name}
	for i, part := range fence.Split(string(text), -1) {
		if i%2 == 0 { // prose and blocks take turns
			page.Prose += part
			continue
		}
		headings := page.Headings()
		language, body, _ := strings.Cut(part, "\n")
		place := name + "#" + headings[len(headings)-1]
		page.Blocks = append(page.Blocks, Block{Place: place, Language: language, Text: body})
	}
	return page
}

func (p Page) Headings() []string { return p.all(`(?m)^#+ (.*)$`) }

// Spans are the pieces of code in the prose.
func (p Page) Spans() []string { return p.all("`([^`]+)`") }

// Links are the targets of the links and pictures.
func (p Page) Links() []string { return p.all(`\]\(([^)]+)\)`) }

func (p Page) all(pattern string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(p.Prose, -1) {
		found = append(found, match[1])
	}
	return found
}

// Block is the first under the heading in that language.
func (p Page) Block(t testing.TB, heading, language string) Block {
	t.Helper()
	for _, block := range p.Blocks {
		if block.Place == p.Name+"#"+heading && block.Language == language {
			return block
		}
	}
	t.Fatalf("%s has no %s under %q", p.Name, language, heading)
	return Block{}
}

var comment = regexp.MustCompile(`(^|\s+)#.*`)

// Commands is empty unless the block is for a shell.
func (b Block) Commands() (commands []Command) {
	for line := range strings.Lines(strings.ReplaceAll(b.Text, "\\\n", "")) {
		typed, prompted := strings.CutPrefix(line, "$ ")
		switch {
		case b.Language == "sh", b.Language == "console" && prompted:
			typed = strings.TrimSpace(comment.ReplaceAllString(typed, ""))
			if typed != "" {
				commands = append(commands, Command{Line: typed})
			}
		case b.Language == "console":
			last := &commands[len(commands)-1]
			last.Output = append(last.Output, strings.TrimSuffix(line, "\n"))
		}
	}
	return commands
}
