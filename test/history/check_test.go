package history

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

// finding is a check's result, detail and cure, on one line.
func finding(run rig.Result, name string) string {
	for _, f := range rig.Lines[struct{ Check, Result, Detail, Cure string }](run, "check") {
		if f.Check == name {
			return f.Result + ": " + f.Detail + " -> " + f.Cure
		}
	}
	return ""
}

func wantFinding(t *testing.T, run rig.Result, name, pattern string) []string {
	t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(finding(run, name))
	if match == nil {
		t.Fatalf("the finding on %s is %q, want %q", name, finding(run, name), pattern)
	}
	return match
}

func TestCheckSaysHowFarBackTheBucketGoes(t *testing.T) {
	t.Parallel()
	j := newJob(t, rig.Files{"f": "first"})
	first := j.StoreMoment()
	syncAfter(j, write(j, "f", "second"))
	run := j.Run("check", "--json").WantExit(0)
	wantFinding(t, run, "old-versions", "^ok")
	wantFinding(t, run, "lifecycle", "^ok: no rule|^note: the server does not implement")
	oldest := wantFinding(t, run, "history", `^ok: the oldest moment is (\S+);`)[1]
	j.Restore("", "--at", oldest).WantExact(first.Tree.Root)
}

func TestCheckOnlyWarnsOfWhatItMayNotRead(t *testing.T) {
	t.Parallel()
	j := newJob(t, rig.Files{"f": "first"})
	j.Sync().WantExit(0)
	denied := rig.Fail(http.StatusForbidden, "AccessDenied")
	j.Proxy.On(s3op.GetObject).Where(readsAVersion).Do(denied)
	j.Proxy.On(s3op.GetBucketLifecycle, s3op.ListCatalog).Do(denied)
	run := j.Run("check", "--json").WantExit(0)
	wantFinding(t, run, "old-versions", "^warn.*s3:GetObjectVersion")
	wantFinding(t, run, "lifecycle", "^note.*s3:GetLifecycleConfiguration")
	wantFinding(t, run, "history", "^note: it is not known")
}

func TestCheckNamesTheLifecycleRulesThatApply(t *testing.T) {
	t.Parallel()
	rule := func(id, status, rest string) string {
		return "<Rule><ID>" + id + "</ID><Status>" + status + "</Status>" + rest + "</Rule>"
	}
	const (
		expiresOld = "<NoncurrentVersionExpiration><NoncurrentDays>30</NoncurrentDays></NoncurrentVersionExpiration>"
		archives   = "<Transition><Days>90</Days><StorageClass>GLACIER</StorageClass></Transition>"
	)
	harmless := rule("off", "Disabled", archives+expiresOld) +
		rule("elsewhere", "Enabled", "<Filter><Prefix>q/</Prefix></Filter>"+archives+expiresOld) +
		rule("tagged", "Enabled", "<Filter><Tag><Key>k</Key><Value>v</Value></Tag></Filter>"+archives) +
		rule("cheaper", "Enabled", strings.Replace(archives, "GLACIER", "STANDARD_IA", 1)) +
		rule("markers", "Enabled", "<Expiration><ExpiredObjectDeleteMarker>true</ExpiredObjectDeleteMarker></Expiration>")
	for name, test := range map[string]struct{ rules, want string }{
		"versions": {
			harmless + rule("month", "Enabled", "<Filter><And><Prefix>p/docs/</Prefix></And></Filter>"+archives+expiresOld),
			`^ok: rule "month" \(only under "p/docs/"\) expires old versions 30 days after they are replaced -> $`,
		},
		"catalog": {
			harmless + rule("cold", "Enabled", "<Prefix>p</Prefix>"+archives),
			`^warn: rule "cold" archives the catalog after 90 days; a moment .* away from p/.sync-agent/catalog/`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := newJob(t, rig.Files{"f": "first"})
			j.Proxy.On(s3op.GetBucketLifecycle).Do(func(*rig.Exchange) *rig.Reply {
				document := "<LifecycleConfiguration>" + test.rules + "</LifecycleConfiguration>"
				return &rig.Reply{Status: http.StatusOK, Header: http.Header{}, Body: []byte(document)}
			})
			wantFinding(t, j.Run("check", "--json").WantExit(0), "lifecycle", test.want)
		})
	}
}
