// Package lazyregexp compiles a regular expression at its first use. Most commands use few of
// the program's expressions, and compiling them all would be a third of the work of starting.
package lazyregexp

import (
	"regexp"
	"sync"
)

// Regexp has the methods of regexp.Regexp that the program uses.
type Regexp func() *regexp.Regexp

// New panics at the first use if the expression is wrong.
func New(expression string) Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

func (r Regexp) MatchString(s string) bool                  { return r().MatchString(s) }
func (r Regexp) FindIndex(b []byte) []int                   { return r().FindIndex(b) }
func (r Regexp) FindString(s string) string                 { return r().FindString(s) }
func (r Regexp) FindStringSubmatch(s string) []string       { return r().FindStringSubmatch(s) }
func (r Regexp) FindAllString(s string, n int) []string     { return r().FindAllString(s, n) }
func (r Regexp) FindAllStringIndex(s string, n int) [][]int { return r().FindAllStringIndex(s, n) }
func (r Regexp) ReplaceAllString(s, with string) string     { return r().ReplaceAllString(s, with) }

func (r Regexp) ReplaceAllFunc(b []byte, replace func([]byte) []byte) []byte {
	return r().ReplaceAllFunc(b, replace)
}

func (r Regexp) ReplaceAllStringFunc(s string, replace func(string) string) string {
	return r().ReplaceAllStringFunc(s, replace)
}
