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
	place   string // as in "line 3 of urls.txt"
	flaw    error
	renamed bool // its key is given, not derived
	keyless bool // it could not be read, and its place stands in for a key
}

// impliedPlace is the place of a folder that no line names. It sorts after those of lines.
const impliedPlace = "the folder of a listed file"

func (l *line) isImplied() bool { return l.place == impliedPlace }

func (l *line) asDir() *line {
	return &line{key: l.key + "/", target: l.target + "/", place: l.place, flaw: l.flaw}
}

// pack gives a key and a value for a Table. The target comes first, so that if the lines
// of one key name different things, the first and the last in order do.
func (l *line) pack() [2]string {
	fields := []string{l.target, l.place}
	if l.flaw != nil {
		fields = append(fields, l.flaw.Error(), entry.CureOf(l.flaw))
	}
	return [2]string{string(l.key), strings.Join(fields, "\x00")}
}

func unpack(key entry.Path, value string) line {
	fields := strings.Split(value, "\x00")
	l := line{key: key, target: fields[0], place: fields[1]}
	if len(fields) > 2 {
		l.flaw = entry.Refusal(fields[2], fields[3])
		l.keyless = true
	}
	return l
}

// merge makes one line of all that have the key. It takes their values in order.
func merge(key entry.Path, values []string) line {
	first := unpack(key, values[0])
	last := unpack(key, values[len(values)-1])
	bothImplied := first.isImplied() && last.isImplied()
	if first.flaw == nil && first.target != last.target && !bothImplied {
		first.flaw = entry.Refusal(fmt.Sprintf("%s and %s give this key to different things", first.place, last.place),
			"remove one, or give it another key after a tab")
	}
	return first
}
