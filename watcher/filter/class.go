package filter

import (
	"strings"

	"sync-agent/state/entry/lazyregexp"
)

// class is a set of characters in brackets.
type class struct {
	negated bool
	ranges  []charRange
}

type charRange struct{ first, last rune }

var namedClass = lazyregexp.New(`^\[:([^\]]*):\]`)

// namedClasses are those of POSIX, as git has them.
var namedClasses = map[string][]charRange{
	"alnum":  {{'0', '9'}, {'A', 'Z'}, {'a', 'z'}},
	"alpha":  {{'A', 'Z'}, {'a', 'z'}},
	"blank":  {{' ', ' '}, {'\t', '\t'}},
	"cntrl":  {{1, 0x1f}, {0x7f, 0x7f}},
	"digit":  {{'0', '9'}},
	"graph":  {{'!', '~'}},
	"lower":  {{'a', 'z'}},
	"print":  {{' ', '~'}},
	"punct":  {{'!', '/'}, {':', '@'}, {'[', '`'}, {'{', '~'}},
	"space":  {{' ', ' '}, {'\t', '\n'}, {'\r', '\r'}},
	"upper":  {{'A', 'Z'}},
	"xdigit": {{'0', '9'}, {'A', 'F'}, {'a', 'f'}},
}

// class reads what follows a "[". A "]" that comes first is a member, and so is a "-" that has no range to make.
func (r *reader) class() (class, bool) {
	c := class{negated: r.take("!") || r.take("^")}
	for first := true; first || !r.take("]"); first = false {
		members, ok := r.members()
		if !ok {
			return class{}, false
		}
		for _, member := range members {
			c.addWithoutSlash(member)
		}
	}
	return c, c.negated || len(c.ranges) > 0
}

// members reads a named class, a range or a character.
func (r *reader) members() ([]charRange, bool) {
	if named := namedClass.FindStringSubmatch(r.rest); named != nil {
		r.take(named[0])
		ranges, known := namedClasses[named[1]]
		return ranges, known
	}
	first, ok := r.char()
	last := first
	if ok && !strings.HasPrefix(r.rest, "-]") && r.take("-") {
		last, ok = r.char()
	}
	// A range that runs backwards matches its first character.
	return []charRange{{first, max(first, last)}}, ok
}

// addWithoutSlash leaves out the one character that no class matches.
func (c *class) addWithoutSlash(member charRange) {
	if member.first < '/' {
		c.ranges = append(c.ranges, charRange{member.first, min(member.last, '/'-1)})
	}
	if member.last > '/' {
		c.ranges = append(c.ranges, charRange{max(member.first, '/'+1), member.last})
	}
}

func (c class) glob() string {
	if !c.negated && len(c.ranges) == 1 && c.ranges[0].first == c.ranges[0].last {
		return escapeChar(c.ranges[0].first)
	}
	var glob strings.Builder
	glob.WriteByte('[')
	if c.negated {
		glob.WriteString("^/")
	}
	for _, member := range c.ranges {
		glob.WriteString(`\` + string(member.first) + `-\` + string(member.last))
	}
	glob.WriteByte(']')
	return glob.String()
}
