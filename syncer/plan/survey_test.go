package plan

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/events"
	"sync-agent/syncer/store"
)

func TestHistogramsAndCost(t *testing.T) {
	const gib = 1 << 30
	now := time.Now()
	survey := NewSurvey(Options{Now: now, MinBilledSize: gib})
	for _, event := range []events.File{
		{Status: entry.OK, Size: 4095, ModTime: now.Add(time.Hour)},
		{Status: entry.OK, Size: 4096, ModTime: now.AddDate(0, -2, 0), Replaces: true},
		{Status: entry.OK, Size: 3 * gib, ModTime: now.AddDate(-400, 0, 0)},
		{Status: entry.Skip, Size: 1},
		{Status: entry.InProgress, Size: 1},
	} {
		survey.Add(t.Context(), &event, nil)
	}
	filesOf := func(h Histogram) (files []int64) {
		for _, class := range h {
			files = append(files, class.Files)
		}
		return files
	}
	if sizes, ages := filesOf(survey.Sizes), filesOf(survey.Ages); !slices.Equal(sizes, []int64{1, 1, 0, 0, 1}) || !slices.Equal(ages, []int64{1, 0, 1, 0, 1}) {
		t.Errorf("sizes are %v, and ages %v", sizes, ages)
	}
	load := loadOf(1000, gib/1024)
	load.Markers = 1
	load.Requests[store.ListRequest] = 1000
	load.Requests[store.HeadRequest] = 3000
	load.Requests[store.DeleteRequest] = 5000
	got := survey.Cost(&load, Prices{Storage: 2, Transfer: 1024, Write: 10, Read: 1})
	if want := (Cost{Requests: 23, Transfer: 1000, Monthly: 12, MonthlyInAll: 14, BilledBytes: 6 * gib}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestLargestFoldersInBoundedMemory(t *testing.T) {
	for _, many := range []string{"%d/f", "share/small/%d/f"} {
		var folders Folders
		folders.add("share/video/a", 1e9)
		for i := range 2 * mostFolders {
			folders.add(entry.Path(fmt.Sprintf(many, i)), 1)
		}
		folders.add("share/video/b", 1e9)
		folders.add("mail/c", 1e8)
		top := Folder{Path: "share/video/", Amount: Amount{Files: 2, Bytes: 2e9}}
		if many == "%d/f" {
			top.Path = "share/" // only the top level is left
		}
		want := []Folder{top, {Path: "mail/", Amount: Amount{Files: 1, Bytes: 1e8}}}
		if got := folders.Largest(2); !slices.Equal(got, want) || len(folders.totals) > mostFolders {
			t.Errorf("%s: got %v of %d folders, want %v", many, got, len(folders.totals), want)
		}
	}
}

func TestGroupsLoseNoPathHoweverManyTheCauses(t *testing.T) {
	groups := Groups{keepsAll: true}
	defer groups.close()
	for letter := 'a'; letter <= 'z'; letter++ {
		for size := range 5 {
			groups.add(entry.Path(fmt.Sprintf("\xff%c%d", letter, size)), errors.New(fmt.Sprint(string(letter), " has ", size)))
		}
	}
	paths := map[entry.Path]bool{}
	for _, group := range groups.All() {
		if err := groups.Each(group, func(member Member) { paths[member.Path] = true }); err != nil {
			t.Fatal(err)
		}
	}
	if len(groups.All()) != mostGroups+1 || len(paths) != 26*5 || !paths["\xffz4"] {
		t.Errorf("%d groups have %d paths", len(groups.All()), len(paths))
	}
}
