package reconcile

import (
	"strings"
	"testing"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

func TestWhatAPathDoesAboutAnObstacle(t *testing.T) {
	const file, folder = entry.Path("d"), thePath + "/"
	never := Policy{Overwrite: Never}
	hosted := store.Traits{KeepsMetadata: true, FlatKeys: true}
	nesting := store.Traits{KeepsMetadata: true, NestsKeys: true}
	waiting := RequestFacts{Made: now, Unfinished: true}
	ended := RequestFacts{Made: now}
	failed := RequestFacts{Made: now, Failure: entry.Refusal("no copy", "allow it")}
	dead := func(path entry.Path, request RequestFacts, look Look) Obstacle {
		return Obstacle{Path: path, Recorded: true, InSource: entry.No, Request: request, Look: look}
	}
	unrecorded := func(path entry.Path, look Look) Obstacle { return Obstacle{Path: path, InSource: entry.No, Look: look} }
	marker := unrecorded(file, Found)
	marker.Head = &store.Head{Meta: store.Meta{Headers: map[string]string{"Content-Type": "application/x-directory"}}}

	for name, test := range map[string]struct {
		obstacle Obstacle
		policy   Policy
		traits   store.Traits
		want     Action // NeedClaim if the path goes on
		says     string
	}{
		"just found":               {Obstacle{Path: file, Recorded: true}, safe, bucket, NeedObstacleSource, ""},
		"still in the source":      {Obstacle{Path: file, Recorded: true, InSource: entry.Yes}, safe, bucket, NeedClaim, ""},
		"a live file, on MinIO":    {Obstacle{Path: file, InSource: entry.Yes}, safe, nesting, NeedObstacleHead, ""},
		"there, and not stored":    {Obstacle{Path: file, InSource: entry.Yes, Look: Missing}, safe, nesting, NeedClaim, ""},
		"there, and stored":        {Obstacle{Path: file, InSource: entry.Yes, Look: Found}, safe, nesting, Blocked, "source also has"},
		"a live folder there":      {Obstacle{Path: folder, InSource: entry.Yes}, safe, nesting, Blocked, "source also has"},
		"a marker that would hide": {marker, safe, nesting, Blocked, "in the way"},
		"dead":                     {dead(folder, RequestFacts{}, NotLooked), safe, bucket, RequestWay, ""},
		"dead in a mirror":         {dead(folder, RequestFacts{}, NotLooked), mirror, bucket, RequestWay, ""},
		"making way":               {dead(folder, waiting, NotLooked), safe, bucket, Wait, "make way"},
		"a folder after its tasks": {dead(folder, ended, NotLooked), safe, bucket, ClearFolder, ""},
		"a file after its task":    {dead(file, ended, NotLooked), safe, bucket, NeedObstacleHead, ""},
		"gone after all":           {dead(file, failed, Missing), safe, bucket, NeedClaim, ""},
		"still there":              {dead(file, ended, Found), safe, directory, Blocked, "not excluded"},
		"not to be moved":          {dead(folder, failed, Found), safe, bucket, Blocked, "no copy"},
		"not to be seen":           {dead(file, ended, Denied), safe, bucket, Blocked, ""},
		"under never":              {dead(file, RequestFacts{}, Found), never, bucket, Blocked, "never"},
		"in a reversed run":        {dead(file, RequestFacts{}, Found), reversed, directory, Blocked, "reverse"},
		"unrecorded":               {unrecorded(file, Found), safe, bucket, Blocked, "recorded"},
		"unrecorded, under always": {unrecorded(folder, Found), Policy{Overwrite: Always}, bucket, Blocked, "recorded"},
		"dead on a hosted service": {dead(folder, RequestFacts{}, NotLooked), safe, hosted, RequestWay, ""},
		"there, with a catalog":    {dead(folder, RequestFacts{}, NotLooked), Policy{Catalog: true}, hosted, NeedClaim, ""},
		"there, not to be moved":   {dead(folder, failed, Found), safe, hosted, NeedClaim, ""},
		"left to a directory":      {unrecorded(folder, Found), safe, directory, NeedClaim, ""},
		"another tool's marker":    {marker, safe, bucket, NeedClaim, ""},
	} {
		f := (&world{traits: test.traits, source: old}).facts()
		f.Key = KeyFacts{Use: KeyUnclaimed, Name: entry.Key(thePath)}
		f.Obstacles = []Obstacle{dead("above", ended, Missing), test.obstacle}
		step := Decide(f, &test.policy, now)
		if step.Action != test.want || !strings.Contains(string(step.Reason), test.says) {
			t.Errorf("%s: the step is %s (%s), want %s (%s)", name, step.Action, step.Reason, test.want, test.says)
		}
		if step.Action != NeedClaim && step.Obstacle != 1 {
			t.Errorf("%s: the step is for obstacle %d", name, step.Obstacle)
		}
		if step.Action == Blocked && entry.CureOf(step.Err) == "" {
			t.Errorf("%s: %q has no cure", name, step.Err)
		}
	}
}

func TestWhatBecomesOfAnObjectInTheWay(t *testing.T) {
	inTheWay := func(policy Policy, at, recorded *object) world {
		return world{policy: policy, presence: InTheWay, object: at, recorded: recorded}
	}
	check(t, []decision{
		{"keep", inTheWay(safe, ours(old), ours(old)), []Action{NeedHead, SetAside}, "needs its place"},
		{"mirror", inTheWay(mirror, ours(old), ours(old)), []Action{NeedHead, SetAside}, ""},
		{"never", inTheWay(Policy{Overwrite: Never}, ours(old), ours(old)), []Action{Retain}, ""},
		{"reversed", inTheWay(reversed, ours(old), ours(old)), []Action{Forget}, "reverse"},
		{"altered", inTheWay(safe, ours(old).edit(), ours(old)), []Action{NeedHead, Forget}, "replaced"},
		{"another job's", inTheWay(safe, theirs(old), theirs(old)), []Action{NeedHead, Forget}, "another job"},
	})
}

func TestOnlyTheMarkerOfAnEmptiedFolderIsDeletedToMakeWay(t *testing.T) {
	for name, test := range map[string]struct {
		path     entry.Path
		deletion DeletionFacts
		tries    TryFacts
		want     Action
	}{
		"an emptied folder":          {path: "d/", want: Delete},
		"a folder that is emptying":  {path: "d/", deletion: DeletionFacts{Contents: RequestFacts{Unfinished: true}}, want: Wait},
		"a folder that keeps a file": {path: "d/", deletion: DeletionFacts{HasContents: true}, want: Retain},
		"an empty file":              {path: "d", want: SetAside},
		"a file that did not move":   {path: "d", tries: TryFacts{MoveFailed: true}, want: Retain},
	} {
		f := (&world{traits: bucket, presence: InTheWay}).facts()
		f.Key.Use = KeyClaimed
		f.Evidence.Record = &entry.Record{Entry: entry.Entry{Path: test.path}, DestETag: "etag"}
		f.Object = ObjectFacts{Look: Found, Head: &store.Head{Object: entry.Object{ETag: "etag"}}}
		f.Deletion = test.deletion
		f.Tries = test.tries
		if step := Decide(f, &mirror, now); step.Action != test.want {
			t.Errorf("%s: the step is %s, want %s", name, step.Action, test.want)
		}
	}
}

func TestAPathThatWaitsForAnObstacleLooksEverMoreRarely(t *testing.T) {
	for waited, want := range map[time.Duration]time.Duration{0: shortestWayDelay, 4 * time.Second: time.Second, time.Hour: longestWayDelay} {
		if got := waitForWay(RequestFacts{Made: now.Add(-waited)}, now).Until.Sub(now); got != want {
			t.Errorf("after %s it waits %s, want %s", waited, got, want)
		}
	}
}
