package urls

import (
	"fmt"
	"strings"

	"sync-agent/state/entry"
)

// line is what the list says about a key.
type line struct {
	key     entry.Path
	target  string // a URL, or a path in the list's origin
	place   string
	flaw    error
	renamed bool // its key is given, not derived
	keyless bool // it could not be read, and its place stands in for a key
}

func (l *line) asDir() *line {
	return &line{key: l.key + "/", target: l.target + "/", place: l.place, flaw: l.flaw}
}

// pack puts the target first, so that a repeated line cannot hide another one.
func (l *line) pack() [2]string {
	fields := []string{l.target, l.place}
	if l.flaw != nil {
		fields = append(fields, l.flaw.Error(), entry.CureOf(l.flaw))
	}
	return [2]string{string(l.key), strings.Join(fields, "\x00")}
}

// settle makes one line of all that have the key.
func settle(key entry.Path, packed []string) line {
	first, last := strings.Split(packed[0], "\x00"), strings.Split(packed[len(packed)-1], "\x00")
	l := line{key: key, target: first[0], place: first[1]}
	if len(first) > 2 {
		l.flaw, l.keyless = entry.Refusal(first[2], first[3]), true
	} else if first[0] != last[0] && (first[1] != implied || last[1] != implied) {
		l.flaw = entry.Refusal(fmt.Sprintf("%s and %s give this key to different things", first[1], last[1]),
			"remove one, or give it another key after a tab")
	}
	return l
}

// implied is the place of a folder that no line names. It sorts after those of lines.
const implied = "the folder of a listed file"
