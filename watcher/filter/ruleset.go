package filter

import (
	"path"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"sync-agent/state/entry"
)

// ruleSet indexes each rule by some text that every path it matches must have.
// A path is then tried against a few rules, however long the list is.
type ruleSet struct {
	all   []*rule
	index map[fragment][]int // positions in all, rising
}

// fragment is a part of a path. The zero fragment is part of any.
type fragment struct {
	kind fragmentKind
	text string
}

type fragmentKind uint8

const (
	leadingNames fragmentKind = iota + 1 // its first names, or all of them
	lastName
	extension // of the last name
)

func newRuleSet(rules []*rule) ruleSet {
	set := ruleSet{all: rules, index: map[fragment][]int{}}
	for i, rule := range rules {
		for _, glob := range rule.globs {
			required := requiredFragment(glob, rule.anchored)
			set.index[required] = append(set.index[required], i)
		}
	}
	return set
}

// requiredFragment is a fragment of every path that the glob matches.
func requiredFragment(glob string, anchored bool) fragment {
	literalHead := glob + "/"
	if end := strings.IndexAny(literalHead, globSyntax); end >= 0 {
		literalHead = literalHead[:end]
	}
	if slash := strings.LastIndexByte(literalHead, '/'); anchored && slash > 0 {
		return fragment{leadingNames, literalHead[:slash]}
	}
	literalTail := glob[strings.LastIndexAny(glob, globSyntax)+1:]
	_, name := path.Split(literalTail)
	isWholeName := name != literalTail || literalTail == glob
	switch {
	case name != "" && isWholeName:
		return fragment{lastName, name}
	case path.Ext(name) != "":
		return fragment{extension, path.Ext(name)}
	}
	return fragment{}
}

// last is the position of the last rule that matches, or -1.
func (s *ruleSet) last(subject entry.Path) int {
	found := -1
	try := func(part fragment) {
		for _, i := range slices.Backward(s.index[part]) {
			if i <= found {
				return
			}
			if s.all[i].matches(subject) {
				found = i
				return
			}
		}
	}
	bare := string(subject.Bare())
	for i := range len(bare) + 1 {
		if i == len(bare) || bare[i] == '/' {
			try(fragment{leadingNames, bare[:i]})
		}
	}
	_, name := path.Split(bare)
	try(fragment{lastName, name})
	try(fragment{extension, path.Ext(name)})
	try(fragment{})
	return found
}

// lastMatch tries a path that is not UTF-8 both as it is and as its key spells it,
// which is the only way that a config file can. It tries the composed form too: nobody can see
// whether an é is one character or two, and macOS writes two.
func (s *ruleSet) lastMatch(subject entry.Path, naming entry.Naming) *rule {
	if len(s.all) == 0 {
		return nil
	}
	spelled := naming.Spell(subject)
	found := s.last(spelled)
	if spelled != subject {
		found = max(found, s.last(entry.Path(distinct(string(subject)))))
	}
	if composed := entry.Path(norm.NFC.String(string(spelled))); composed != spelled {
		found = max(found, s.last(composed))
	}
	if found < 0 {
		return nil
	}
	s.all[found].matched.Store(true)
	return s.all[found]
}
