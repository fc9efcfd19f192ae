package safety

import (
	"encoding/xml"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

// A mirror deletes neighbours together, and a listing stands in for the look at each.

const (
	batchSize = 24
	// special is the file of a batch to which something happens.
	special = "old/07"
)

func batchFiles() rig.Files {
	files := rig.Files{"stays": "0"}
	for i := range batchSize {
		files[fmt.Sprintf("old/%02d", i)] = ourVersion
	}
	return files
}

// newBatchJob is a mirror that has stored a folder, which has since been removed.
func newBatchJob(t testing.TB, flags ...string) *rig.Job {
	t.Helper()
	j := rig.NewJob(t, batchFiles(), append(flags, mirror)...)
	j.WantSync(rig.Counts{OK: batchSize + 1})
	j.Source.Remove("old")
	return j
}

// wantAllButSpecialDeleted makes a run whose batch must leave one object.
func wantAllButSpecialDeleted(j *rig.Job, content string) {
	j.T.Helper()
	result := j.Sync()
	j.Bucket.WantFiles(rig.Prefix, rig.Files{"stays": "0", special: content})
	wantDeletions(j.T, result, batchSize-1, 0)
	j.WantRequests(0, s3op.DeleteObject)
}

func replaceSpecial(j *rig.Job) {
	j.Bucket.PutWithMetadata(rig.Key(special), theirVersion, j.Metadata(special))
}

// isBatchListing tells it from a probe, which has a shorter prefix.
func isBatchListing(r rig.Request) bool { return r.Query.Get("prefix") == rig.Key("old/") }

func batchListings(j *rig.Job) rig.Match { return j.Proxy.On(s3op.ListObjects).Where(isBatchListing) }

func TestABatchLeavesAReplacedObject(t *testing.T) {
	t.Parallel()
	j := newBatchJob(t)
	batchListings(j).Times(1).Do(rig.Call(func(rig.Request) { replaceSpecial(j) }))
	wantAllButSpecialDeleted(j, theirVersion)
}

func TestABatchLeavesAnObjectThatWasReplacedBetweenItsTries(t *testing.T) {
	t.Parallel()
	j := newBatchJob(t)
	j.Proxy.On(s3op.DeleteObjects).Times(1).Do(
		rig.Call(func(rig.Request) { replaceSpecial(j) }),
		rig.Fail(http.StatusServiceUnavailable, "SlowDown"),
	)
	wantAllButSpecialDeleted(j, theirVersion)
}

func TestABatchLeavesAnObjectThatWasReplacedWhileItWaited(t *testing.T) {
	t.Parallel()
	j := newBatchJob(t, "--provider=generic")
	isFoldingProbe := func(r rig.Request) bool { return strings.HasPrefix(r.Key, rig.Key("Old/")) }
	j.Proxy.On(s3op.HeadObject).Where(isFoldingProbe).Times(1).Do(rig.Call(func(rig.Request) {
		replaceSpecial(j)
		time.Sleep(1100 * time.Millisecond) // a listing lasts for a second
	}))
	wantAllButSpecialDeleted(j, theirVersion)
}

func TestABatchLeavesWhatWasAdoptedFromAnotherJob(t *testing.T) {
	t.Parallel()
	first := rig.NewJob(t, rig.Files{special: ourVersion})
	first.WantSync(rig.Counts{OK: 1})
	second := onAnotherServer(first, batchFiles(), mirror)
	second.WantSync(rig.Counts{OK: batchSize, Skip: 1})
	second.Source.Remove("old")
	wantAllButSpecialDeleted(second, ourVersion)
}

var listedDate = regexp.MustCompile(`<LastModified>([^<]*)<`)

// redateObjects moves the times in a listing.
func redateObjects(reply *rig.Reply, by time.Duration) {
	reply.Body = listedDate.ReplaceAllFunc(reply.Body, func(element []byte) []byte {
		modified, _ := time.Parse(time.RFC3339, string(listedDate.FindSubmatch(element)[1]))
		return []byte("<LastModified>" + modified.Add(by).Format(time.RFC3339Nano) + "<")
	})
}

func TestABatchLeavesTheSameBytesOfAnotherJobWhateverTheServersClock(t *testing.T) {
	t.Parallel()
	for name, ahead := range map[string]time.Duration{"right": 0, "behind": -30 * time.Second} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := newBatchJob(t)
			time.Sleep(4 * time.Second) // dates have whole seconds
			other := onAnotherServer(j, rig.Files{special: ourVersion}, sourceWins, "--set=resend=true")
			other.WantSync(rig.Counts{OK: 1})
			batchListings(j).Do(rig.RewriteReply(func(reply *rig.Reply) {
				redateObjects(reply, ahead)
				reply.Header.Set("Date", time.Now().Add(ahead).UTC().Format(http.TimeFormat))
			}))
			result := j.Sync()
			j.Bucket.WantFiles(rig.Prefix, rig.Files{"stays": "0", special: ourVersion})
			wantDeletions(t, result, batchSize-1, 0)
		})
	}
}

// Credentials that may not read adopt by a listing, and so cannot note whose an object is.
func TestABatchLeavesWhatWasAdoptedWithoutALook(t *testing.T) {
	t.Parallel()
	first := rig.NewJob(t, batchFiles(), "--set=catalog=false")
	first.WantSync(rig.Counts{OK: batchSize + 1})
	second := onAnotherServer(first, batchFiles(), mirror, "--set=catalog=false")
	denial := second.Proxy.On(s3op.HeadObject, s3op.GetObject).Do(rig.Fail(http.StatusForbidden, "AccessDenied"))
	second.WantSync(rig.Counts{Skip: batchSize + 1})
	denial.Remove()

	second.Source.Remove("old")
	batchListings(second).Do(rig.RewriteReply(func(reply *rig.Reply) { redateObjects(reply, -time.Hour) }))
	wantDeletions(t, second.Sync(), 0, 0)
	first.WantMirrored()
}

func TestABatchLeavesAFileThatHasComeBack(t *testing.T) {
	t.Parallel()
	j := newBatchJob(t)
	batchListings(j).Times(1).Do(rig.Call(func(rig.Request) { j.Source.Write(rig.Files{special: ourVersion}) }))
	wantAllButSpecialDeleted(j, ourVersion)
}

func TestTheDaemonStoresAFileThatReturnsDuringItsBatch(t *testing.T) {
	t.Parallel()
	j := newBatchJob(t)
	batch := j.Proxy.On(s3op.DeleteObjects).Hold()
	j.Set("settle=100ms", "deleteDelay=0", "rescanInterval=0")
	j.Launch()
	batch.Await(1)
	j.Source.Write(rig.Files{special: ourVersion})
	j.Deliver(rig.Files{"old/later": "1"})
	batch.Release()
	j.AwaitIdle()
	j.AwaitMirrored()
}

type batchedObject struct{ Key, ETag string }

// answerBatch acts out a server that deletes an object unless refusalOf has an error code for it, or is silent about it.
func answerBatch(j *rig.Job, refusalOf func(batchedObject) (code string, silent bool)) rig.Action {
	return func(x *rig.Exchange) *rig.Reply {
		var batch struct{ Object []batchedObject }
		if err := xml.Unmarshal(x.Body(), &batch); err != nil {
			j.T.Errorf("read the batch: %v", err)
		}
		answers := []byte("<DeleteResult>")
		for _, object := range batch.Object {
			switch code, silent := refusalOf(object); {
			case silent:
			case code != "":
				answers = fmt.Appendf(answers, "<Error><Key>%s</Key><Code>%s</Code></Error>", object.Key, code)
			default:
				j.Bucket.Delete(object.Key)
				answers = fmt.Appendf(answers, "<Deleted><Key>%s</Key></Deleted>", object.Key)
			}
		}
		return &rig.Reply{Status: http.StatusOK, Body: append(answers, "</DeleteResult>"...)}
	}
}

func TestOnAmazonABatchLeavesAnObjectThatWasReplacedAfterItsListing(t *testing.T) {
	t.Parallel()
	j := newBatchJob(t, "--provider=aws")
	j.Proxy.On(s3op.DeleteObjects).Do(
		rig.Call(func(rig.Request) { replaceSpecial(j) }),
		answerBatch(j, func(object batchedObject) (string, bool) {
			if object.ETag != "" && `"`+object.ETag+`"` != *j.Bucket.Head(object.Key).ETag {
				return "PreconditionFailed", false
			}
			return "", false
		}),
	)
	wantAllButSpecialDeleted(j, theirVersion)
}

func TestWhatABatchDoesNotAnswerIsDeletedAlone(t *testing.T) {
	t.Parallel()
	j := newBatchJob(t)
	j.Proxy.On(s3op.DeleteObjects).Do(answerBatch(j, func(object batchedObject) (string, bool) {
		if object.Key == rig.Key(special) {
			return "InternalError", false
		}
		return "", object.Key >= rig.Key("old/20")
	}))
	j.WantSync(rig.Counts{Skip: 1, Deleted: batchSize})
	j.WantRequests(5, s3op.DeleteObject)
	j.WantMirrored()
}

func TestAnObjectThatABatchMayNotDeleteFailsByName(t *testing.T) {
	t.Parallel()
	j := newBatchJob(t)
	j.Proxy.On(s3op.DeleteObjects).Do(answerBatch(j, func(object batchedObject) (string, bool) {
		if object.Key == rig.Key(special) {
			return "AccessDenied", false
		}
		return "", false
	}))
	denial := j.Proxy.On(s3op.DeleteObject).Do(rig.Fail(http.StatusForbidden, "AccessDenied"))
	result := j.WantSync(rig.Counts{Skip: 1, Fail: 1, Deleted: batchSize - 1})
	rig.WantEqual(t, "the failure", onlyFailure(t, result).Path, special)

	denial.Remove()
	j.WantSync(rig.Counts{Skip: 1, Deleted: 1})
	j.WantMirrored()
}

func gatewayPage(status int) rig.Action {
	return func(x *rig.Exchange) *rig.Reply {
		x.Body()
		return &rig.Reply{Status: status, Header: http.Header{"Content-Type": {"text/html"}}, Body: []byte("<html>Blocked</html>")}
	}
}

func TestWhereBatchesAreRefusedEachObjectIsDeletedAlone(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		op     s3op.Op
		answer rig.Action
	}{
		"not implemented":         {s3op.DeleteObjects, rig.Fail(http.StatusNotImplemented, "NotImplemented")},
		"denied":                  {s3op.DeleteObjects, rig.Fail(http.StatusForbidden, "AccessDenied")},
		"malformed":               {s3op.DeleteObjects, rig.Fail(http.StatusBadRequest, "MalformedXML")},
		"mangled on the way":      {s3op.DeleteObjects, rig.Fail(http.StatusForbidden, "SignatureDoesNotMatch")},
		"a firewall's page":       {s3op.DeleteObjects, gatewayPage(http.StatusForbidden)},
		"a portal's page":         {s3op.DeleteObjects, gatewayPage(http.StatusOK)},
		"a busy gateway's page":   {s3op.DeleteObjects, gatewayPage(http.StatusBadGateway)},
		"too large for a gateway": {s3op.DeleteObjects, gatewayPage(http.StatusRequestEntityTooLarge)},
		"no right to list":        {s3op.ListObjects, rig.Fail(http.StatusForbidden, "AccessDenied")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := newBatchJob(t)
			j.Proxy.On(c.op).Do(c.answer)
			j.WantSync(rig.Counts{Skip: 1, Deleted: batchSize})
			j.WantRequests(batchSize, s3op.DeleteObject)
			j.WantMirrored()
		})
	}
}

func TestABatchWhoseReplyIsLostCountsTowardsTheCap(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.EmptyFiles("old", 100), mirror)
	j.Source.Write(rig.Files{"stays": "0", "one more": "1"})
	j.WantSync(rig.Counts{OK: 102})
	j.Source.Remove("old")
	j.Proxy.On(s3op.DeleteObjects).Times(1).Do(rig.DropReply())
	j.WantSync(rig.Counts{Skip: 2, Deleted: 100})

	j.Source.Remove("one more")
	wantDeletions(t, j.Sync().WantExit(3), 0, 1)
}

func TestAKillDuringABatchLeavesATrueCatalog(t *testing.T) {
	t.Parallel()
	for name, hold := range map[string]func(rig.Match) *rig.Hold{"before": rig.Match.Hold, "after": rig.Match.HoldReply} {
		t.Run(name+" the server has it", func(t *testing.T) {
			t.Parallel()
			j := newBatchJob(t)
			j.StartSync().KillAt(hold(j.Proxy.On(s3op.DeleteObjects)), 1)
			j.WantRestorable()

			j.Source.Write(rig.Files{special: ourVersion})
			j.Sync().WantExit(0)
			j.WantMirrored()
			j.WantRestorable()
		})
	}
}

// Each odd key has a neighbour that a careless server would take it for.
func TestABatchHasNoKeyThatAServerCouldMisread(t *testing.T) {
	t.Parallel()
	const endsInASpace = "old/a "
	odd := rig.Files{endsInASpace: "1", "old/b%41": "2", "old/c\td": "3"}
	staying := rig.Files{"stays": "0", "old/a": "4", "old/bA": "5", "old/c d": "6"}
	files := batchFiles()
	maps.Copy(files, odd)
	maps.Copy(files, staying)
	j := rig.NewJob(t, files, mirror)
	j.WantSync(rig.Counts{OK: len(files)})
	for name := range files {
		if staying[name] == "" {
			j.Source.Remove(name)
		}
	}
	j.WantSync(rig.Counts{Skip: len(staying), Deleted: batchSize + len(odd)})
	j.WantRequests(1, s3op.DeleteObjects)
	j.WantRequests(len(odd), s3op.DeleteObject)
	j.WantMirrored()
}

func TestABatchLeavesTheObjectsOfAFolderThatWasOnlyRespelled(t *testing.T) {
	t.Parallel()
	j := foldings["case"].newJob(t, batchFiles(), mirror)
	j.WantSync(rig.Counts{OK: batchSize + 1})
	j.Source.Rename("old", "OLD")
	j.Sync().WantExit(0)
	destinationOf(j).WantFiles(batchFiles())
}

func TestAFolderThatMakesWayForAFileIsSetAsideAndNotDeleted(t *testing.T) {
	t.Parallel()
	j := newBatchJob(t)
	j.Source.Write(rig.Files{"old": "a file"})
	j.Set("settle=100ms", "deleteDelay=1h")
	j.Launch()
	j.AwaitObjects(rig.Files{"old": "a file"})
	j.Daemon.Stop()
	rig.WantEqual(t, "the objects that are set aside", len(destinationOf(j).SetAside()), batchSize)
	j.WantRequests(0, s3op.DeleteObjects)

	wantDeletions(t, j.Sync().WantExit(0), batchSize, 0)
	rig.WantEqual(t, "the objects that are still set aside", len(destinationOf(j).SetAside()), 0)
	j.WantRestorable()
}

// A listing starts a little before its first key, and a short page may end before that.
func TestABatchLeavesAReplacedObjectThatItsSecondListingDoesNotReach(t *testing.T) {
	t.Parallel()
	const first = "old/00"
	j := newBatchJob(t)
	j.Proxy.On(s3op.DeleteObjects).Times(1).Do(
		rig.Call(func(rig.Request) {
			j.Bucket.PutWithMetadata(rig.Key(first), theirVersion, j.Metadata(first))
			for i := range 2 * batchSize {
				j.Bucket.Put(rig.Key(fmt.Sprint("old/0-", i)), "theirs")
			}
		}),
		rig.Fail(http.StatusServiceUnavailable, "SlowDown"),
	)
	wantDeletions(t, j.Sync(), batchSize-1, 0)
	j.Bucket.Head(rig.Key(first))
}
