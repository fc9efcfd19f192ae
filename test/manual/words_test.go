package manual

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/manual"
)

var goComment = regexp.MustCompile(`(?m)(^|\s)// .*`)

// sourceText is the text of the product's files that match, without Go's comments.
func sourceText(t *testing.T, pattern string) string {
	checkout := manual.Checkout(t)
	wanted := regexp.MustCompile(pattern)
	var all strings.Builder
	err := fs.WalkDir(checkout, ".", func(name string, file fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case name == ".git" && file.IsDir():
			return fs.SkipDir
		case file.IsDir(), !wanted.MatchString(name), strings.HasSuffix(name, "_test.go"):
			return nil
		}
		text, err := fs.ReadFile(checkout, name)
		all.Write(goComment.ReplaceAll(text, nil))
		return err
	})
	rig.Must(t, err)
	return all.String()
}

func TestManualConfigsLoad(t *testing.T) {
	t.Parallel()
	const job = "jobs:\n  - source: /srv/projects\n    destination: s3://my-bucket/projects\n"
	agent := rig.NewAgent(t, nil).Setenv("ALERT_URL", "https://alerts.example.com")
	for _, name := range []string{"COS_SECRET_ID", "COS_SECRET_KEY", "OLD_ID", "OLD_KEY", "NEW_ID", "NEW_KEY"} {
		agent.Setenv(name, "value")
	}
	agent.WriteFile(".aws/credentials", "[old-account]\naws_access_key_id = id\naws_secret_access_key = key\n")
	// status loads the config, and makes no request.
	load := func(text string) rig.Result {
		return agent.Run("status", "--config", agent.WriteFile("config.yaml", text))
	}
	for _, page := range manual.Pages(t) {
		for _, block := range page.Blocks {
			switch {
			case exemptionFor(block.Place) != "", slices.Contains([]string{"sh", "console", "json", "text"}, block.Language):
			case block.Language != "yaml":
				t.Errorf("%s: no test knows the language %q; a picture or a piece of output is text", block.Place, block.Language)
			case strings.Contains(block.Text, "jobs:"):
				load(block.Text).WantExit(0)
			default:
				// A fragment has settings either of a job or of the top level.
				asJobSettings := job + "    " + strings.ReplaceAll(block.Text, "\n", "\n    ")
				if load(asJobSettings).Exit != 0 {
					load(job + block.Text).WantExit(0)
				}
			}
		}
	}
}

func TestManualJSONHasOnlyRealFields(t *testing.T) {
	t.Parallel()
	sources := sourceText(t, `^(cmd|state|syncer|watcher)/.*\.go$`)
	for _, page := range manual.Pages(t) {
		for _, block := range page.Blocks {
			if block.Language != "json" {
				continue
			}
			for decoder := json.NewDecoder(strings.NewReader(block.Text)); decoder.More(); {
				if err := decoder.Decode(new(json.RawMessage)); err != nil {
					t.Fatalf("%s: %v", block.Place, err)
				}
			}
			for _, field := range regexp.MustCompile(`"(\w+)":`).FindAllStringSubmatch(block.Text, -1) {
				if !strings.Contains(sources, `json:"`+field[1]+`"`) && !strings.Contains(sources, `json:"`+field[1]+`,`) {
					t.Errorf("%s: nothing prints the field %s", block.Place, field[1])
				}
			}
		}
	}
}

// helpTexts asks the agent about each of its commands once.
type helpTexts struct {
	agent *rig.Agent
	texts map[string]string
}

var subcommandName = regexp.MustCompile(`^[a-z][a-z-]*$`)

// lacks is the first subcommand or flag of a command line that the agent does not have.
func (h helpTexts) lacks(words []string) string {
	var command []string
	help := h.of(command)
	for _, word := range words {
		takesSubcommand := len(command) == 0 || strings.Contains(help, "Available Commands:")
		flag, _, _ := strings.Cut(word, "=")
		switch {
		case takesSubcommand && subcommandName.MatchString(word):
			if !strings.Contains(help, "\n  "+word+" ") {
				return word
			}
			command = append(command, word)
			help = h.of(command)
		case strings.HasPrefix(flag, "--") && !strings.Contains(help, " "+flag+" "):
			return flag
		}
	}
	return ""
}

func (h helpTexts) of(command []string) string {
	name := strings.Join(command, " ")
	if h.texts[name] == "" {
		text, _ := h.agent.Command(append([]string{"help"}, command...)...).Output() // an empty help lacks every flag
		h.texts[name] = string(text)
	}
	return h.texts[name]
}

// foreignWords are those of other programs and services, which the product has no cause to spell.
const foreignWords = "shadow_copy2 acl_xattr use_xattr NO_PROXY max_retry_count NO_OVERWRITE FULL_OVERWRITE " +
	"SIZE_LAST_MODIFIED_COMPARISON_OVERWRITE CRC64_COMPARISON_OVERWRITE " +
	// Prometheus's client names these. The tests of the monitor see that they are served.
	"go_goroutines go_gc_heap_live_bytes process_open_fds process_resident_memory_bytes\n"

var (
	identifier = regexp.MustCompile(`^([a-z]+[A-Z]\w*|[A-Za-z]\w*_\w+)($|[:={])`) // in camelCase or snake_case
	sourcePath = regexp.MustCompile(`^(cmd|configs|fusefs|state|syncer|test|watcher)/[\w/.-]+$`)
)

// vocabulary is all that the manual may name.
type vocabulary struct {
	help        helpTexts
	checkout    fs.FS
	makefile    string
	flagSources string
	identifiers map[string]bool // normalized
}

func newVocabulary(t *testing.T) vocabulary {
	v := vocabulary{
		help:        helpTexts{agent: rig.NewAgent(t, nil), texts: map[string]string{}},
		checkout:    manual.Checkout(t),
		makefile:    sourceText(t, `^Makefile$`),
		flagSources: sourceText(t, `^(cmd|configs)/.*\.go$`),
		identifiers: map[string]bool{},
	}
	text := foreignWords + sourceText(t, `\.go$|^configs/service/|^Makefile$`)
	for _, word := range regexp.MustCompile(`\w+`).FindAllString(text, -1) {
		v.identifiers[normalize(word)] = true
	}
	return v
}

// normalize gives a setting, its variable and its field the same spelling.
func normalize(word string) string {
	return strings.TrimPrefix(strings.ToLower(strings.ReplaceAll(word, "_", "")), "syncagent")
}

// lacks returns what a piece of code in the manual names and the product does not have, or "".
func (v vocabulary) lacks(span string) string {
	words := strings.Fields(span)
	name := identifier.FindStringSubmatch(span)
	readBySDK := strings.HasPrefix(span, "AWS_")
	switch {
	case words[0] == "agent":
		return v.help.lacks(words[1:])
	case words[0] == "make" && len(words) > 1 && !strings.Contains(v.makefile, "\n"+words[1]+":"):
		return words[1]
	case strings.HasPrefix(span, "--") && !strings.Contains(v.flagSources, `"`+words[0][2:]+`"`):
		return words[0]
	case name != nil && !readBySDK && !v.identifiers[normalize(name[1])]:
		return name[1]
	case sourcePath.MatchString(span):
		if _, err := fs.Stat(v.checkout, path.Clean(span)); os.IsNotExist(err) {
			return span
		}
	}
	return ""
}

// The names are those of commands, flags, settings, fields, metrics, variables, make targets and source files.
func TestManualNamesOnlyWhatExists(t *testing.T) {
	t.Parallel()
	product := newVocabulary(t)
	for _, page := range manual.Pages(t) {
		spans := page.Spans()
		for _, block := range page.Blocks {
			for _, command := range block.Commands() {
				spans = append(spans, strings.TrimPrefix(command.Line, "sudo "))
			}
		}
		for _, span := range spans {
			if lacking := product.lacks(span); lacking != "" {
				t.Errorf("%s: `%s`: there is no %s", page.Name, span, lacking)
			}
		}
	}
}

func TestManualLinksLeadSomewhereAndToEveryPage(t *testing.T) {
	t.Parallel()
	anchor := func(heading string) string {
		return strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
	}
	pages := manual.Pages(t)
	places := map[string]bool{}
	indexed := map[string]bool{"README.md": true, "docs/README.md": true}
	for _, page := range pages {
		for _, heading := range page.Headings() {
			places[page.Name+"#"+anchor(heading)] = true
		}
	}
	for _, page := range pages {
		for _, link := range slices.DeleteFunc(page.Links(), func(link string) bool { return strings.Contains(link, "://") }) {
			target, heading, hasHeading := strings.Cut(link, "#")
			target = path.Join(path.Dir(page.Name), target)
			if strings.HasPrefix(link, "#") {
				target = page.Name
			}
			_, err := fs.Stat(manual.Checkout(t), target)
			lacksHeading := hasHeading && !places[target+"#"+heading]
			if err != nil || lacksHeading {
				t.Errorf("%s: %s leads nowhere", page.Name, link)
			}
			indexed[target] = indexed[target] || page.Name == "docs/README.md"
		}
	}
	for _, page := range pages {
		if !indexed[page.Name] {
			t.Errorf("docs/README.md lacks %s", page.Name)
		}
	}
}

func TestManualExcusesOnlyWhatItHas(t *testing.T) {
	t.Parallel()
	unused := exemptions()
	for _, page := range manual.Pages(t) {
		for _, block := range page.Blocks {
			delete(unused, exemptionFor(block.Place))
			for _, command := range block.Commands() {
				delete(unused, exemptionFor(command.Line))
			}
		}
	}
	if len(unused) > 0 {
		t.Errorf("the manual has no %q", slices.Sorted(maps.Keys(unused)))
	}
}
