package state

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestGroupsGiveEveryKeyOnceWithAllItsValues(t *testing.T) {
	groups, err := NewGroups()
	if err != nil {
		t.Fatal(err)
	}
	defer groups.Close()
	random := rand.New(rand.NewPCG(1, 2))
	pairs := [][2]string{{"", ""}, {"\xff", "a\x00b"}}
	for i := range 3 * page {
		pairs = append(pairs, [2]string{fmt.Sprint(random.IntN(page)), fmt.Sprint(random.IntN(4))}, [2]string{"5 crowded", fmt.Sprint(i)})
	}
	want := map[string][]string{}
	for _, pair := range pairs {
		want[pair[0]] = append(want[pair[0]], pair[1])
	}
	if err := groups.Add(pairs...); err != nil {
		t.Fatal(err)
	}
	var keys []string
	err = groups.Each(func(key string, values []string) error {
		all := slices.Compact(slices.Sorted(slices.Values(want[key])))
		if len(all) > page {
			all = append(all[:page], all[len(all)-1])
		}
		if keys = append(keys, key); !slices.Equal(values, all) {
			t.Errorf("%q has %q, want %q", key, values, all)
		}
		return nil
	})
	if err != nil || len(keys) != len(want) || !slices.IsSorted(keys) {
		t.Errorf("visited %d keys of %d: %v", len(keys), len(want), err)
	}
}
