package state

import (
	"iter"
	"math/bits"
	"strings"
)

// mostRows in one statement spread its cost, which is several times that of a row.
const mostRows = 128

// inBulk cuts the arguments of many rows into those of few statements, and gives each
// with its list of rows. The lists' lengths are powers of two, so that all stay prepared.
func inBulk(row string, args []any) iter.Seq2[string, []any] {
	columns := strings.Count(row, "?")
	return func(yield func(string, []any) bool) {
		for len(args) > 0 {
			rows := min(1<<(bits.Len(uint(len(args)/columns))-1), mostRows)
			if !yield(row+strings.Repeat(","+row, rows-1), args[:rows*columns]) {
				return
			}
			args = args[rows*columns:]
		}
	}
}
