package configs

import (
	"path/filepath"
	"slices"
	"testing"
)

func TestEachWayToSetARemoteBeatsThoseBelowIt(t *testing.T) {
	text := "jobs: [{source: /from, destination: 'r://b'}]\nremotes: {r: {}}"
	var flags Flags
	for _, step := range []struct {
		want string
		add  func()
	}{
		{"", func() {}},
		{"file", func() { text = "jobs: [{source: /from, destination: 'r://b'}]\nremotes: {R: {REGION: file}}" }},
		{"variable", func() { t.Setenv("SYNCAGENT_REGION", "variable") }},
		{"named", func() { flags.Set = []string{"remotes.R.region=named"} }},
		{"assigned", func() { flags.Set = []string{"Region=first", "region=assigned", "remotes.R.region=named"} }},
		{"flag", func() { flags.Region = "flag" }},
	} {
		step.add()
		if got := mustLoad(t, text, flags).Jobs[0].To.Remote.Region; got != step.want {
			t.Errorf("the region is %q, want %q", got, step.want)
		}
	}
}

func TestAnOverrideAppliesToEveryJobAndReplacesItsList(t *testing.T) {
	const text = `
jobs:
  - {source: /a, destination: /to/a, excludes: [x], retries: 1}
  - {source: /b, destination: /to/b, includes: [y], partSize: 6MiB}
`
	t.Setenv("SYNCAGENT_PART_SIZE", "8MiB")
	t.Setenv("SYNCAGENT_EXCLUDES", "variable")
	t.Setenv("SYNCAGENT_INCLUDES", "one, two")
	t.Setenv("SYNCAGENT_MEMORY", "")
	flags := Flags{Set: []string{"excludes=a,caf\xe9", `excludes=["b,c"]`, "retries=0"}, Excludes: []string{"d"}}
	for _, job := range mustLoad(t, text, flags).Jobs {
		if job.PartSize != 8<<20 || job.Retries != 0 || job.Memory != 0 {
			t.Errorf("job %s has partSize %d, retries %d and memory %d", job.Name, job.PartSize, job.Retries, job.Memory)
		}
		if want := []string{"a", "caf\xe9", "b,c", "d"}; !slices.Equal(job.Excludes, want) {
			t.Errorf("job %s excludes %q, want %q", job.Name, job.Excludes, want)
		}
		if want := []string{"one", "two"}; !slices.Equal(job.Includes, want) {
			t.Errorf("job %s includes %q, want %q", job.Name, job.Includes, want)
		}
	}
	if got := mustLoad(t, text, Flags{Set: []string{"excludes=[]"}}).Jobs[0].Excludes; len(got) > 0 {
		t.Errorf("an empty list leaves %q", got)
	}
}

func TestOverridesSpareASourceOnAnotherRemote(t *testing.T) {
	const endpoint = "http://127.0.0.1:1"
	for destination, want := range map[string]string{"cos://b/q": endpoint, "/to": endpoint, "oss://b/q": ""} {
		job := mustLoad(t, "", Flags{Locations: []string{"cos://b/p", destination}, Endpoint: endpoint}).Jobs[0]
		if got := job.From.Remote; got.Endpoint != want || got.Provider != "cos" {
			t.Errorf("with the destination %s, the source's remote is %+v", destination, got)
		}
	}
}

func TestAnOverridesPathsStartAtTheWorkingDirectory(t *testing.T) {
	workDir := t.TempDir()
	t.Chdir(workDir)
	t.Setenv("SYNCAGENT_STATE_DIR", "loses")
	t.Setenv("SYNCAGENT_STATE", "state")
	t.Setenv("SYNCAGENT_SOURCE", "from")
	config := mustLoad(t, "stateDir: /loses", Flags{Set: []string{"destination=to"}})
	got := []string{config.StateDir, config.Jobs[0].From.Path, config.Jobs[0].To.Path}
	want := []string{filepath.Join(workDir, "state"), filepath.Join(workDir, "from"), filepath.Join(workDir, "to")}
	if !slices.Equal(got, want) {
		t.Errorf("the paths are %q, want %q", got, want)
	}
}

func TestAMistakenVariableIsRefusedThoughNothingUsesIt(t *testing.T) {
	for name, says := range map[string]string{"SYNCAGENT_PART_SIZ": `"partSize"`, "SYNCAGENT_PARTSIZE": "unit"} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(name, "64")
			_, err := loadWritten(t, "", Flags{Set: []string{"partSize=8MiB"}})
			wantRefusal(t, name, err, name, says)
		})
	}
}
