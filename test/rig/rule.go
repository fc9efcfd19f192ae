package rig

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"sync-agent/test/rig/s3op"
)

// Match selects requests. Each method returns a narrower Match; Do makes it a rule.
type Match struct {
	proxy       *Proxy
	conditions  []func(Request) bool
	skip, times int
	chance      float64
	seed        uint64
	optional    bool
}

// On selects requests of the given operations, or of all.
func (p *Proxy) On(ops ...s3op.Op) Match {
	return Match{proxy: p, chance: 1}.Where(func(r Request) bool { return len(ops) == 0 || slices.Contains(ops, r.Op) })
}

// Where adds a condition, which must not call the proxy.
func (m Match) Where(condition func(Request) bool) Match {
	m.conditions = append(slices.Clip(m.conditions), condition)
	return m
}

// Key selects by the whole key, prefix included.
func (m Match) Key(key string) Match { return m.Where(func(r Request) bool { return r.Key == key }) }

// WithHeader selects the requests that have the header.
func (m Match) WithHeader(name string) Match {
	return m.Where(func(r Request) bool { return r.Header.Get(name) != "" })
}

// SignedBy selects the requests that are signed with the key of that ID.
func (m Match) SignedBy(id string) Match {
	return m.Where(func(r Request) bool { return strings.Contains(r.Header.Get("Authorization"), "="+id+"/") })
}

func (m Match) Part(number int) Match {
	return m.Where(func(r Request) bool { return r.Part == number })
}

// After lets the first n matching requests pass.
func (m Match) After(n int) Match {
	m.skip = n
	return m
}

// Times ends the rule once it has fired n times.
func (m Match) Times(n int) Match {
	m.times = n
	return m
}

// Nth fires only for the nth matching request, counted from 1.
func (m Match) Nth(n int) Match { return m.After(n - 1).Times(1) }

// Chance fires with the given probability, in a sequence fixed by the seed.
func (m Match) Chance(probability float64, seed uint64) Match {
	m.chance = probability
	m.seed = seed
	return m
}

// Optional lets the rule go unfired, as when it enforces a provider's refusals.
func (m Match) Optional() Match {
	m.optional = true
	return m
}

// Requests returns the logged requests that meet the conditions, in order of arrival.
func (m Match) Requests() []Request {
	m.proxy.mu.Lock()
	defer m.proxy.mu.Unlock()
	var requests []Request
	for _, entry := range m.proxy.log {
		if m.selects(*entry) {
			requests = append(requests, *entry)
		}
	}
	return requests
}

func (m Match) selects(r Request) bool {
	for _, holds := range m.conditions {
		if !holds(r) {
			return false
		}
	}
	return true
}

// Do applies the actions, in order, to matching requests from now on. A request that several rules match
// gets their actions in the order of the rules. A rule that never fires fails the test.
func (m Match) Do(actions ...Action) *Rule {
	rule := &Rule{
		match: m, actions: actions,
		origin: testLine(),
		random: rand.New(rand.NewPCG(m.seed, 0)),
	}
	m.proxy.mu.Lock()
	defer m.proxy.mu.Unlock()
	m.proxy.rules = append(m.proxy.rules, rule)
	return rule
}

// Rule is a fault that a proxy injects.
type Rule struct {
	match   Match
	actions []Action
	origin  string

	// Guarded by the proxy's lock.
	random      *rand.Rand
	seen, fired int
	removed     bool
}

// Fired returns how many requests the rule has taken.
func (r *Rule) Fired() int {
	r.match.proxy.mu.Lock()
	defer r.match.proxy.mu.Unlock()
	return r.fired
}

// Await waits until the rule has taken n requests.
func (r *Rule) Await(n int) {
	t := r.match.proxy.t
	t.Helper()
	Eventually(t, fmt.Sprintf("the rule at %s has fired %d times", r.origin, n), func() bool { return r.Fired() >= n })
}

// Remove lets later requests pass.
func (r *Rule) Remove() {
	r.match.proxy.mu.Lock()
	defer r.match.proxy.mu.Unlock()
	r.removed = true
}

func (r *Rule) fires(request Request) bool {
	m := r.match
	usedUp := m.times > 0 && r.fired == m.times
	if r.removed || usedUp || !m.selects(request) {
		return false
	}
	r.seen++
	if r.seen <= m.skip || r.random.Float64() >= m.chance {
		return false
	}
	r.fired++
	return true
}

// testLine returns the place in a test from which the rig was called.
func testLine() string {
	for depth := 1; ; depth++ {
		_, file, line, found := runtime.Caller(depth)
		if !found || strings.HasSuffix(file, "_test.go") {
			return fmt.Sprintf("%s:%d", filepath.Base(file), line)
		}
	}
}
