package filter

import (
	"cmp"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"sync-agent/state/entry/lazyregexp"
)

// mistake is a way of writing a pattern that other tools have, or that people expect.
type mistake struct {
	seems string
	// sign is searched for with escapes and classes masked. The group that matches marks the character to escape.
	sign *regexp.Regexp
	// respell gives our lines for what was meant, or none where that cannot be known.
	respell func(text string) []string
}

const (
	// Spaces of other widths, direction marks, and a byte order mark.
	invisible = `[\x{a0}\x{2000}-\x{200b}\x{200e}\x{200f}\x{202a}-\x{202f}\x{2060}\x{3000}\x{feff}]`
	separator = `[,;|，；、]`
)

// mistakes are tried in order. They are compiled on first use, since most commands have no patterns.
var mistakes = sync.OnceValue(func() []mistake {
	sign := regexp.MustCompile
	replace := func(expression, with string) func(string) []string {
		return func(text string) []string { return []string{sign(expression).ReplaceAllString(text, with)} }
	}
	split := func(expression string) func(string) []string {
		return func(text string) []string {
			return slices.DeleteFunc(sign(expression).Split(text, -1), func(part string) bool { return part == "" })
		}
	}
	unknown := func(string) []string { return nil }
	const (
		ruleOfRsync    = "is a rule of rclone or rsync, whose files agent config convert translates"
		startsWithSign = "starts with a sign, which would be part of the name"
	)
	return []mistake{
		{ruleOfRsync, sign(`^(?:-[/!rspx]*|exclude)(\s)\s*\S`), replace(`^\S+\s+`, "")},
		{ruleOfRsync, sign(`^(?:\+[/!rspx]*|include)(\s)\s*\S`), replace(`^\S+\s+`, "!")},
		{startsWithSign, sign(`^(-)(?:/|\*+[./]).`), replace(`^-`, "")},
		{startsWithSign, sign(`^(\+)(?:/|\*+[./]).`), replace(`^\+`, "!")},
		{"is an option of a command", sign(`^(-)-i?exclude[ =]`), replace(`^--\w+[ =]+['"]?(.*?)['"]?$`, "$1")},
		{`has a blank after its "!", which would be part of the name`, sign(`^(\s)`), replace(`^\s+`, "")},
		{ruleOfRsync, sign(`^(?:[.:]|dir-merge)( )\S|^merge( )[./]`), unknown},
		{"is a comment of Syncthing", sign(`^/(/)(?:\s|$)`), replace(`^//`, "#")},
		{"has a prefix of Syncthing", sign(`^(\()\?[di]\)`), withoutSyncthingPrefix},
		{"has a prefix of Borg", sign(`^(?:fm|sh|pp|pf)(:)`), replace(`^..:`, "")},
		{
			"is a regular expression, which belongs in excludeRegex or includeRegex",
			sign(`^(\^)|^re(:)|^syntax(:) *regexp|^\.\*.*(\\)\.|\.\w+(\$)$|(\{)\{.*\}\}|(\()[^()]*\|[^()]*\)`), unknown,
		},
		{"is in quotes, which would be part of the name", sign(`^(["'“‘]).*["'”’]$`), replace(`^.(.*).$`, "$1")},
		{"ends in a comment, which needs a line of its own", sign(`\s(#)(?:\D|$)|(?:/\s|\s\s|\t)(#)`), replace(`\s+#.*`, "")},
		{"has braces, which are no wildcard here", sign(`(\{)[^{}]*,[^{}]*\}|\*\.(\{)\w+\}`), ExpandBraces},
		{
			"is several patterns",
			sign(`/(` + separator + `)|(` + separator + `)\s*\*\.\w|(` + separator + `)\s+[./]\w`), split(`\s*` + separator + `\s*`),
		},
		{"is several patterns", sign(`/( )|^\*\.\w+( ) *\*`), split(` +`)},
		{"has a backslash between folders", sign(`[\pL\pN.:%*](\\)[\pL\pN*]|(?:^\.+|[:%])(\\)\.`), replace(`\\`, "/")},
		{"starts at a home folder, which is not filled in", sign(`^(~)/`), withHome},
		{"has two dollar signs, which restic reads as one", sign(`(?:^|/)(\$)\$\pL`), replace(`\$\$`, "$$")},
		{
			"has a variable, which is not filled in",
			sign(`(\$)(?:\{?(?:HOME|USER|PWD|XDG_\w+)\b|\{\w+\}/)|(?:^|/)(\$)[A-Z][A-Z_]+/.`), withVariables,
		},
		{"has an empty name, or . or .. for one", sign(`/(/)|/(\.)(?:/|$)|(?:^|/)(\.)\.(?:/|$)`), cleaned},
		{"has a character that cannot be seen", sign(`^(` + invisible + `)|(` + invisible + `)/?$`), replace(invisible, "")},
		{"has a full-width star", sign(`(＊)`), replace(`＊`, "*")},
	}
})

// settled is what a user has spelled out as plain text: an escape that is needed for no letter, or a class.
var settled = lazyregexp.New(`(?s)\\[^\pL\pN.*]|\[[^\]]+\]`)

// maskSettled keeps every other character in its place.
func maskSettled(text string) string {
	return settled.ReplaceAllStringFunc(text, func(part string) string { return strings.Repeat("\x00", len(part)) })
}

// findMistake also gives the place of the character that makes it one.
func findMistake(text string) (found *mistake, mark int) {
	isPlainPath := !strings.ContainsFunc(text, isSuspect) && !strings.Contains(text+"/", "./") && !strings.Contains(text, "//")
	if isPlainPath && !strings.HasPrefix(text, "-") {
		return nil, 0
	}
	masked := maskSettled(text)
	for _, m := range mistakes() {
		if places := m.sign.FindStringSubmatchIndex(masked); places != nil {
			groups := places[2:]
			return &m, groups[slices.IndexFunc(groups, func(place int) bool { return place >= 0 })]
		}
	}
	return nil, 0
}

// isSuspect spares a long list of plain paths all those searches.
func isSuspect(char rune) bool {
	return !unicode.In(char, unicode.L, unicode.N) && !strings.ContainsRune("/._-*", char)
}

func withoutSyncthingPrefix(text string) []string {
	name := strings.NewReplacer("(?d)", "", "(?i)", "").Replace(text)
	if !strings.Contains(text, "(?i)") {
		return []string{name}
	}
	var eitherCase strings.Builder
	for _, char := range name {
		lower, upper := unicode.ToLower(char), unicode.ToUpper(char)
		if lower == upper {
			eitherCase.WriteRune(char)
		} else {
			eitherCase.WriteString("[" + string(lower) + string(upper) + "]")
		}
	}
	return []string{eitherCase.String()}
}

func withHome(text string) []string { return withVariables("$HOME" + text[1:]) }

// withVariables shows no variable but HOME, since any other may hold a secret.
func withVariables(text string) []string {
	return []string{os.Expand(text, func(name string) string {
		if name == "HOME" {
			return cmp.Or(os.Getenv(name), "/home/NAME")
		}
		return "VALUE-OF-" + name
	})}
}

func cleaned(text string) []string {
	clean := path.Clean(text)
	if strings.HasPrefix(clean, "..") {
		return nil
	}
	if strings.HasSuffix(text, "/") {
		clean += "/"
	}
	return []string{clean}
}
