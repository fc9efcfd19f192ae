package fleet

import (
	"fmt"
	"slices"
	"testing"

	"sync-agent/state/entry"
)

func TestPagesHaveEachPathOnce(t *testing.T) {
	var all, listed []entry.Path
	for i := range 3000 {
		all = append(all, entry.Path(fmt.Sprintf("%0200d", i)))
	}
	each := func(visit func(entry.Path)) error {
		for _, path := range all {
			visit(path)
		}
		return nil
	}
	pages := 0
	for more := true; more; pages++ {
		page, _ := pageOf(each, len(listed))
		listed = append(listed, page.Paths...)
		more = page.More
	}
	if pages != 3 || !slices.Equal(listed, all) {
		t.Errorf("%d pages have %d of %d paths", pages, len(listed), len(all))
	}
}
