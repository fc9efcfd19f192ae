package catalog

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func TestNoCommandCountsTheCatalogAsFiles(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"a": "1", "docs/b": "2"}, mirror)
	j.WantSync(rig.Counts{OK: 2})
	rig.WantEqual(t, "the number of catalog objects", len(catalogKeys(j)), 1)
	j.WantSync(rig.Counts{Skip: 2}, audit)
	rig.WantEqual(t, "the number of files in status", j.Status().Files, 2)
	wantNotSaid(t, j.Agent.Run(append([]string{"verify"}, j.Args()...)...).WantExit(0), catalogFolder)
	j.WantRestorable().Run.WantCounts(rig.Counts{OK: 2})
	j.WantNoDeletes()
}

func TestASourcePathThatWouldLandInTheCatalogIsANamedFailure(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"a": "1", catalogFolder + "planted": "2"})
	j.Sync().WantExit(3).WantStdout(`"status":"fail"`, rig.ReservedFolder)
	if _, found := j.Bucket.Lookup(rig.Key(catalogFolder + "planted")); found {
		t.Fatal("the file is stored among the catalog's objects")
	}
	j.Restore("").WantFiles(0, rig.Files{"a": "1"})
}

func TestTheCatalogsKeysCannotBeGuessed(t *testing.T) {
	t.Parallel()
	// Two jobs agree in all that an outsider may know. The time of a run is left aside too: it begins the name.
	var secretParts []string
	for range 2 {
		j := rig.NewJob(t, rig.Files{"a": "1"}, namedJob)
		store(j)
		_, afterTime, _ := strings.Cut(path.Base(catalogKeys(j)[0]), "-")
		secretParts = append(secretParts, strings.Split(afterTime, "-")...)
	}
	const hexDigitsOf128Bits = 32
	distinct := slices.Compact(slices.Sorted(slices.Values(secretParts)))
	if len(strings.Join(distinct, "")) < 2*hexDigitsOf128Bits {
		t.Fatalf("the names' secret parts are %q, want 128 bits of its own for each", secretParts)
	}
}

func TestTheCatalogIsInTheStandardStorageClass(t *testing.T) {
	t.Parallel()
	const header = "X-Amz-Storage-Class"
	j := rig.NewJobOn(t, rig.NewFakeBucket(t), rig.Files{"a": "1"}, "--set=storageClass=STANDARD_IA")
	store(j)
	rig.WantEqual(t, "the file's class", j.Puts("a").Requests()[0].Header.Get(header), "STANDARD_IA")
	rig.WantEqual(t, "the catalog's class", j.Proxy.Requests(s3op.PutCatalog)[0].Header.Get(header), "")
}

func TestNoCatalogRequestIsMadeWhenNothingChanged(t *testing.T) {
	t.Parallel()
	j := newJobWithADeletion(t)
	addEveryKind(t, j.Source)
	store(j)
	store(j)
	j.WantRequests(0, s3op.PutCatalog, s3op.ReadCatalog, s3op.ListCatalog)
	store(j, audit)
	j.WantRequests(0, allWrites...)
}

func TestADryRunWritesNoCatalog(t *testing.T) {
	t.Parallel()
	j := newJobWithADeletion(t)
	before := j.Source.Snapshot()
	j.Source.Remove("top")
	store(j, "--dry-run")
	j.WantRequests(0, allWrites...)
	j.Restore("").WantExact(before.Root)
}

func TestAJobCanDoWithoutACatalog(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"stays": "1", "deleted": "2"}, noCatalog)
	store(j)
	j.WantRequests(0, s3op.PutCatalog, s3op.ReadCatalog, s3op.ListCatalog)
	j.Source.Remove("deleted")
	store(j)
	rig.WantEqual(t, "the number of catalog objects", len(catalogKeys(j)), 0)
	j.Restore("").WantFiles(0, rig.Files{"stays": "1", "deleted": "2"})
}

func TestTheCatalogIsTurnedOffAndOnAgain(t *testing.T) {
	t.Parallel()
	j := newJobWithADeletion(t)
	store(j, noCatalog)
	j.Source.Remove("top")
	j.Source.Write(rig.Files{"new": "4"})
	store(j, noCatalog)
	j.WantRequests(0, s3op.PutCatalog)
	j.Restore("").WantFiles(0, rig.Files{"top": "1", "docs/stays": "2", "docs/deleted": "3", "new": "4"})

	j.WantSync(rig.Counts{Skip: 2})
	wantLeftOut(j.WantRestorable(), 2)
}

// churn makes that many runs, each after a file has come and another has gone.
func churn(j *rig.Job, runs int) {
	j.T.Helper()
	for run := range runs {
		j.Source.Remove(fmt.Sprint("spool/", run-2))
		j.Source.Write(rig.Files{fmt.Sprint("spool/", run): fmt.Sprint("job ", run)})
		store(j)
	}
}

// runsPerCompaction is how many small runs are sure to make a job merge some of its segments.
const runsPerCompaction = 8

func TestWriteOnlyCredentialsKeepACatalogThroughCompactions(t *testing.T) {
	t.Parallel()
	const runs = 4 * runsPerCompaction
	j := rig.NewJob(t, rig.Files{"stays": "1"})
	j.DenyReads()
	j.Proxy.On(s3op.ReadCatalog, s3op.ListCatalog).Do(denied)
	churn(j, runs)
	j.WantNoDeletes()

	reader := rig.NewProxy(t, j.Bucket)
	wantLeftOut(rig.Restore(t, reader, j.Ends[1]).WantExact(j.Source.Root), runs-2)
	read := map[string]bool{}
	for _, request := range reader.Requests(s3op.ReadCatalog) {
		read[request.Key] = true
	}
	if len(read) == 0 || len(read) > 2*runsPerCompaction {
		t.Fatalf("a restore reads %d of the catalog's %d objects", len(read), runs)
	}
}

func TestCredentialsThatMayListButNotReadLeaveTheCatalogAsItIs(t *testing.T) {
	t.Parallel()
	j := newJobWithADeletion(t)
	j.Proxy.On(s3op.ReadCatalog).Do(denied)
	store(j, audit)
	j.WantRequests(0, s3op.PutCatalog)

	j.LoseState()
	store(j)
	j.WantRestorable()
}

func TestACatalogThatCannotBeWrittenFailsTheRun(t *testing.T) {
	t.Parallel()
	j := newJobWithADeletion(t)
	j.Source.Remove("top")
	refusal := j.Proxy.On(s3op.PutCatalog).Do(denied)
	wantSaid(t, j.Sync().WantExit(3), "catalog: false")

	refusal.Remove()
	store(j)
	j.WantRestorable()
}

func TestAKillLosesNothingOfTheCatalog(t *testing.T) {
	t.Parallel()
	for name, holdAt := range map[string]func(*rig.Job) *rig.Hold{
		"before its write": func(j *rig.Job) *rig.Hold { return j.Puts("new").HoldReply() },
		"during its write": func(j *rig.Job) *rig.Hold { return j.Proxy.On(s3op.PutCatalog).Hold() },
		"before the reply": func(j *rig.Job) *rig.Hold { return j.Proxy.On(s3op.PutCatalog).HoldReply() },
	} {
		for _, deletes := range []string{"keep", "mirror"} {
			t.Run(name+" under "+deletes, func(t *testing.T) {
				t.Parallel()
				j := newJobWithADeletion(t, "--set=deletes="+deletes)
				j.Source.Remove("top")
				j.Source.Write(rig.Files{"new": "4"})
				hold := holdAt(j)
				j.StartSync().KillAt(hold, 1)
				interim := j.Restore("")
				interim.Run.WantExit(0)
				rig.WantEqual(t, "the difference", j.Source.Files().Diff(interim.Tree.Files().Without("top")), "")

				wantNotSaid(t, store(j, audit), "taken up")
				j.WantRestorable()
			})
		}
	}
}

func TestStatusWaitMeansThatTheCatalogIsInTheBucket(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, rig.Files{"stays": "1", "old": "2", "docs/deleted": "3"}).Start()
	j.Run("status", "--wait").WantExit(0)
	j.WantRestorable()

	j.Source.Rename("old", "docs/new")
	j.Source.Remove("docs/deleted")
	addEveryKind(t, j.Source)
	j.Run("status", "--wait").WantExit(0)
	j.Proxy.ClearLog()
	j.Run("status", "--wait").WantExit(0)
	j.WantRequests(0)
	j.Daemon.Kill()
	j.WantRestorable()
}

func TestStatusWaitFailsWhileTheCatalogCannotBeWritten(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, rig.Files{"a": "1"})
	refusal := j.Proxy.On(s3op.PutCatalog).Do(denied)
	j.Launch()
	j.AwaitSource()
	failed := j.Run("status", "--wait")
	wantSaid(t, failed, "write the catalog")
	rig.WantEqual(t, "whether it succeeds", failed.Exit == 0, false)

	refusal.Remove()
	j.Run("status", "--wait").WantExit(0)
	j.WantRestorable()
}

func TestTheDaemonPublishesUnasked(t *testing.T) {
	t.Parallel()
	j := newJobWithADeletion(t)
	published := len(catalogKeys(j))
	j.Source.Remove("top")
	j.Launch()
	j.Daemon.Eventually("the catalog has grown", func() bool { return len(catalogKeys(j)) > published })
	j.Daemon.Kill()
	j.WantRestorable()
}

func TestLostCopiesOfSegmentsAreMadeUpFor(t *testing.T) {
	t.Parallel()
	for name, lose := range map[string]func(file string) error{
		"removed": os.Remove,
		"emptied": func(file string) error { return os.Truncate(file, 0) },
		"damaged": func(file string) error {
			content, err := os.ReadFile(file)
			if err != nil {
				return err
			}
			return os.WriteFile(file, []byte(flipped(string(content), 0)), 0o600)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := newJobWithADeletion(t)
			copies, err := filepath.Glob(filepath.Join(j.Agent.State, "*", "catalog", "*"))
			j.Must(err)
			rig.WantEqual(t, "the number of copies", len(copies), 2)
			for _, file := range copies {
				j.Must(lose(file))
			}
			// So many changes make a segment that takes in the smaller ones.
			j.Source.Write(rig.EmptyFiles("new", 20))
			store(j)
			wantLeftOut(j.WantRestorable(), 1)
		})
	}
}
