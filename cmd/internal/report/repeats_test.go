package report

import (
	"bytes"
	"fmt"
	"log/slog"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/events"
)

func failure(i int, cure string) events.File {
	return events.File{Path: entry.Path(fmt.Sprint("file", i)), Status: entry.Fail, Err: entry.Refusal("it is wrong", cure)}
}

func TestFailuresThatGoOnAreAFewLinesThatAddUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const files, rounds = 1000, 100
		var text bytes.Buffer
		log := NewLog(&Console{}, slog.New(slog.NewTextHandler(&text, nil)), "job")
		for range rounds {
			for i := range files {
				log.File(failure(i, "mend it"))
			}
			time.Sleep(time.Minute + time.Second)
		}
		log.File(failure(-1, "another cure"))
		time.Sleep(3 * longestRepeatSpan)
		log.File(failure(-2, "mend it"))
		log.Flush()

		told := strings.Count(text.String(), "msg=fail ") - 2
		for _, match := range regexp.MustCompile(`count=(\d+)`).FindAllStringSubmatch(text.String(), -1) {
			count, _ := strconv.Atoi(match[1]) // the pattern has only digits
			told += count
		}
		named := strings.Contains(text.String(), "file-1") && strings.Contains(text.String(), "file-2")
		if told != files*rounds || !named || strings.Count(text.String(), "\n") > 20 {
			t.Errorf("%d failures are told of, in:\n%s", told, &text)
		}
	})
}

func TestFailuresThatAllDifferAreSummedUpToo(t *testing.T) {
	var text bytes.Buffer
	log := NewLog(&Console{}, slog.New(slog.NewTextHandler(&text, nil)), "job")
	for i := range 1000 {
		log.File(failure(i, fmt.Sprint("cure ", i)))
	}
	log.Flush()
	if lines := strings.Count(text.String(), "\n"); lines > maxKinds+repeatsShown+2 {
		t.Errorf("the log has %d lines", lines)
	}
}
