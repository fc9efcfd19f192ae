package configs

import (
	"path/filepath"
	"strings"
	"testing"
)

// remoteLookalikes are mistyped remotes and other tools' ways to name a server.
var remoteLookalikes = []string{
	"x://b/p", "backup@nas:/vol/p", "host:/path", "nas.example.com:vol", "10.0.0.7:/vol", "[::1]:/vol",
	"remote:bucket/p", "m:b/p", "m:/b/p", "s3:/b", "s3:b", "s3:", ":s3:b/p", "://b/p", "my.remote://b/p",
	"s3：//b/p", "s3:／／b／p", "s3／／b/p", "ｓ３://b/p", "s3﹕//b/p", "s3//b/p", "m//b/p", "s3;//b/p",
	`"s3://b/p"`, "\u200bs3://b/p", `\\nas\share`, `D:\data`, "file:///srv/p", "git+ssh://host/p", "urls:s3://b/list",
}

var declareM = []string{"remotes.m.endpoint=http://127.0.0.1:1"}

func TestADeclaredRemoteOfAnyNameIsUsed(t *testing.T) {
	for _, name := range []string{"m", "M", "7", "_", "urls", "http", "file", "long-name_2"} {
		text := "remotes: {" + name + ": {endpoint: 'http://127.0.0.1:1'}}\n" +
			"jobs: [{source: '" + name + "://from/p', destination: '" + name + "://to/p'}]"
		job := mustLoad(t, text, Flags{}).Jobs[0]
		for _, location := range []Location{job.From, job.To} {
			if location.Kind != Bucket || location.Remote.Endpoint != "http://127.0.0.1:1" || location.Prefix != "p/" {
				t.Errorf("a location of the remote %q is read as %+v", name, location)
			}
		}
	}
}

func TestWhatLooksLikeARemoteIsNeverAFolder(t *testing.T) {
	for _, text := range remoteLookalikes {
		quoted := "'" + text + "'"
		for place, load := range map[string]struct {
			file      string
			locations []string
		}{
			"SOURCE":      {locations: []string{text, "/to"}},
			"DEST":        {locations: []string{"/from", text}},
			"source":      {file: "jobs: [{destination: /to, source: " + quoted + "}]"},
			"destination": {file: "jobs: [{source: /from, destination: [/to, " + quoted + "]}]"},
			"listBase":    {file: "jobs: [{source: 'urls:list', destination: /to, listBase: " + quoted + "}]"},
		} {
			_, err := loadWritten(t, load.file, Flags{Locations: load.locations, Set: declareM})
			wantRefusal(t, place+" "+text, err, "./")
		}
	}
}

func TestALocalSettingTakesNoRemote(t *testing.T) {
	for _, key := range []string{"mount", "record", "excludeFrom", "followInto", "cosResultDir"} {
		_, err := loadWritten(t, plainJob+"    "+key+": s3://b/p\n", Flags{})
		wantRefusal(t, key, err, "line 4", key, "./")
	}
	_, err := Load(Flags{StateDir: "nas:/state"})
	wantRefusal(t, "--state", err, "--state", "./")
}

func TestAFolderWithAColonIsWrittenAsAPath(t *testing.T) {
	workDir := t.TempDir()
	t.Chdir(workDir)
	for text, want := range map[string]string{
		"./m://b/p":     filepath.Join(workDir, "m:/b/p"),
		"./資料：2027":     filepath.Join(workDir, "資料：2027"),
		"../host:":      filepath.Join(workDir, "../host:"),
		"/srv/host:/p":  "/srv/host:/p",
		"logs/12:00":    filepath.Join(workDir, "logs/12:00"),
		"data//sub":     filepath.Join(workDir, "data/sub"),
		"s3/b":          filepath.Join(workDir, "s3/b"),
		"me@work/a／b/c": filepath.Join(workDir, "me@work/a／b/c"),
	} {
		config := mustLoad(t, "", Flags{Locations: []string{"/from", text}, Set: declareM})
		if got := config.Jobs[0].To; got != (Location{Kind: Directory, Path: want}) {
			t.Errorf("%s is read as %+v, want the folder %s", text, got, want)
		}
	}
}

func TestARefusedLocationRepeatsNoPassword(t *testing.T) {
	for _, text := range []string{"me:HUSH@nas:/p", "s3://id:HUSH@b/p", "s3：//id:HUSH@b", "s3//id:HUSH@b", "a.b://id:HUSH@b"} {
		_, err := loadWritten(t, "", Flags{Locations: []string{"/from", text}})
		if err == nil || strings.Contains(err.Error(), "HUSH") {
			t.Errorf("%s gives %v, want a refusal without the password", text, err)
		}
	}
}

func TestAnAccessPointsARNStandsForABucket(t *testing.T) {
	const point = "arn:aws-cn:s3:cn-north-1:111122223333:accesspoint"
	for rest, prefix := range map[string]string{"/backup": "", "/backup/": "", ":backup/a/b": "a/b/"} {
		to := mustLoad(t, "", Flags{Locations: []string{"/from", "s3://" + point + rest}}).Jobs[0].To
		if to.Bucket != point+"/backup" || to.Prefix != prefix {
			t.Errorf("%s is read as %+v", rest, to)
		}
	}
	for text, cure := range map[string]string{
		point + "/backup":            "write s3:// before",
		"s3://" + point + "/":        "accesspoint/NAME",
		"s3://arn:aws:s3:::bucket/p": "s3://BUCKET/PREFIX",

		"s3://arn:aws:s3::111122223333:accesspoint/mfzwi23gnjvgw.mrap": "multi-region",
	} {
		_, err := loadWritten(t, "", Flags{Locations: []string{"/from", text}})
		wantRefusal(t, text, err, cure)
	}
}
