package filter

import (
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"sync-agent/state/entry"
)

// ruleSet files each rule under some text that every path it matches must have.
// A path is then tried against a few rules, however long the list is.
type ruleSet struct {
	all   []*rule
	filed map[clue][]int // positions in all, rising
}

// clue is a part of a path. The zero clue is part of any.
type clue struct {
	part part
	text string
}

type part uint8

const (
	start     part = iota + 1 // its first names, or all of them
	name                      // its last name
	extension                 // of that name
)

func newRuleSet(rules []*rule) ruleSet {
	set := ruleSet{all: rules, filed: map[clue][]int{}}
	for i, rule := range rules {
		for _, glob := range rule.globs {
			clue := clueOf(glob, rule.anchored)
			set.filed[clue] = append(set.filed[clue], i)
		}
	}
	return set
}

func clueOf(glob string, anchored bool) clue {
	const special = `*?[]{}\`
	head := glob + "/"
	if end := strings.IndexAny(head, special); end >= 0 {
		head = head[:end]
	}
	if slash := strings.LastIndexByte(head, '/'); anchored && slash > 0 {
		return clue{start, head[:slash]}
	}
	tail := glob[strings.LastIndexAny(glob, special)+1:]
	switch _, last := path.Split(tail); {
	case last != "" && (last != tail || tail == glob):
		return clue{name, last}
	case path.Ext(last) != "":
		return clue{extension, path.Ext(last)}
	}
	return clue{}
}

// last is the position of the last rule that matches, or -1.
func (s *ruleSet) last(subject entry.Path) int {
	found := -1
	try := func(clue clue) {
		for _, i := range slices.Backward(s.filed[clue]) {
			if i > found && s.all[i].matches(subject) {
				found = i
			}
			if i <= found {
				return
			}
		}
	}
	bare := string(subject.Bare())
	for i := range len(bare) + 1 {
		if i == len(bare) || bare[i] == '/' {
			try(clue{start, bare[:i]})
		}
	}
	_, last := path.Split(bare)
	try(clue{name, last})
	try(clue{extension, path.Ext(last)})
	try(clue{})
	return found
}

// lastMatch tries a path that is not UTF-8 both as it is and as its key spells it,
// which is the only way that a config file can.
func (s *ruleSet) lastMatch(subject entry.Path, naming entry.Naming) *rule {
	if len(s.all) == 0 {
		return nil
	}
	var found int
	if utf8.ValidString(string(subject)) {
		found = s.last(subject)
	} else {
		found = max(s.last(entry.Path(distinct(string(subject)))), s.last(naming.Spell(subject)))
	}
	if found < 0 {
		return nil
	}
	s.all[found].matched.Store(true)
	return s.all[found]
}
