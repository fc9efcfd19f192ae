package filter

import (
	"fmt"
	"regexp"
	"slices"

	"sync-agent/state/entry"
)

// expressions are searched for in a file's full path. They say nothing of
// directories, since no expression tells whether it will match something below one.
type expressions struct {
	base               string
	excludes, includes []*regexp.Regexp
}

func compileExpressions(opts Options) (expressions, error) {
	excludes, err := compileRegexps(opts.ExcludeRegex)
	if err != nil {
		return expressions{}, err
	}
	includes, err := compileRegexps(opts.IncludeRegex)
	if err != nil {
		return expressions{}, err
	}
	return expressions{base: opts.Base, excludes: excludes, includes: includes}, nil
}

func compileRegexps(texts []string) ([]*regexp.Regexp, error) {
	var compiled []*regexp.Regexp
	for _, text := range texts {
		expression, err := regexp.Compile(text)
		if err != nil {
			return nil, entry.WithCure(fmt.Errorf("the expression %q: %w", text, err),
				"write it in RE2 syntax, which has no look-around and no back-references")
		}
		compiled = append(compiled, expression)
	}
	return compiled, nil
}

func (x *expressions) judge(path entry.Path, naming entry.Naming) Exclusion {
	if len(x.excludes)+len(x.includes) == 0 || path.IsDir() {
		return ""
	}
	full := x.base + string(naming.Spell(path))
	matches := func(expression *regexp.Regexp) bool { return expression.MatchString(full) }
	if i := slices.IndexFunc(x.excludes, matches); i >= 0 {
		return Exclusion(fmt.Sprintf("it is excluded by %q (excludeRegex)", x.excludes[i]))
	}
	if len(x.includes) > 0 && !slices.ContainsFunc(x.includes, matches) {
		return "it matches nothing in includeRegex"
	}
	return ""
}
