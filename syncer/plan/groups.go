package plan

import (
	"bufio"
	"cmp"
	"encoding/gob"
	"fmt"
	"io"
	"math"
	"os"
	"slices"

	"sync-agent/state/entry"
	"sync-agent/state/entry/lazyregexp"
)

const (
	mostGroups = 20
	examples   = 3
)

// Groups sorts paths by what is the matter with them.
type Groups struct {
	groups   []*Group
	byKind   map[string]*Group
	keepsAll bool
	spool    *os.File
	encoder  *gob.Encoder
	spoolErr error
}

// Group is the paths whose causes differ at most in their figures and quotations. It has the first one's words.
type Group struct {
	Cause    string   `json:"cause"`
	Cure     string   `json:"cure,omitempty"`
	Count    int64    `json:"count"`
	Examples []Member `json:"examples"`
	number   int
}

type Member struct {
	Path entry.Path `json:"path"`
	// Cause is empty if it is the group's.
	Cause string `json:"cause,omitempty"`
}

type spooledMember struct {
	Group int
	Path  []byte
	Cause string
}

var particulars = lazyregexp.New(`"[^"]*"|\d+`)

func (g *Groups) add(path entry.Path, cause error) {
	group := g.groupOf(cause.Error(), entry.CureOf(cause))
	member := Member{Path: path}
	if cause.Error() != group.Cause {
		member.Cause = cause.Error()
	}
	group.Count++
	if len(group.Examples) < examples {
		group.Examples = append(group.Examples, member)
	}
	if g.keepsAll && g.spoolErr == nil {
		g.spoolErr = g.keep(spooledMember{Group: group.number, Path: []byte(path), Cause: member.Cause})
	}
}

func (g *Groups) groupOf(cause, cure string) *Group {
	kind := particulars.ReplaceAllString(cause+"; "+cure, "")
	if g.byKind[kind] == nil && len(g.groups) >= mostGroups {
		kind = ""
		cause = "other causes"
		cure = ""
	}
	if g.byKind == nil {
		g.byKind = map[string]*Group{}
	}
	if g.byKind[kind] == nil {
		g.byKind[kind] = &Group{Cause: cause, Cure: cure, number: len(g.groups)}
		g.groups = append(g.groups, g.byKind[kind])
	}
	return g.byKind[kind]
}

func (g *Groups) keep(member spooledMember) (err error) {
	if g.spool == nil {
		g.spool, err = os.CreateTemp("", "sync-agent-")
		if err != nil {
			return err
		}
		g.encoder = gob.NewEncoder(g.spool)
	}
	return g.encoder.Encode(member)
}

// All returns the groups, largest first.
func (g *Groups) All() []*Group {
	return slices.SortedStableFunc(slices.Values(g.groups), func(a, b *Group) int { return cmp.Compare(b.Count, a.Count) })
}

// Each visits all of a group's members if they have been kept, and else its examples.
func (g *Groups) Each(group *Group, visit func(Member)) error {
	if !g.keepsAll {
		for _, member := range group.Examples {
			visit(member)
		}
		return nil
	}
	err := g.spoolErr
	decoder := gob.NewDecoder(bufio.NewReader(io.NewSectionReader(g.spool, 0, math.MaxInt64)))
	for left := group.Count; left > 0 && err == nil; {
		var member spooledMember
		err = decoder.Decode(&member)
		if err == nil && member.Group == group.number {
			visit(Member{Path: entry.Path(member.Path), Cause: member.Cause})
			left--
		}
	}
	if err != nil {
		return entry.WithCure(fmt.Errorf("keep the list of paths: %w", err), "set TMPDIR to a folder with room, or use --json")
	}
	return nil
}

func (g *Groups) close() {
	if g.spool != nil {
		g.spool.Close()
		_ = os.Remove(g.spool.Name()) // it only takes room
	}
}
