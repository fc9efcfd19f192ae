package configs

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"sync-agent/configs/compat"
	"sync-agent/state/entry"
)

// Flags are what the command line says. They beat variables, which beat the file.
type Flags struct {
	File     string
	Job      string
	StateDir string
	Endpoint string
	Provider string
	Region   string
	Excludes []string // added to each job's
	Set      []string // KEY=VALUE
	// Locations are SOURCE and DEST, which stand in for the file's jobs. A command
	// that only reads one place gives that alone, and gets a job with no To.
	Locations []string
	// SourcesOnly gives the file's jobs no To either.
	SourcesOnly bool
	// Imported stands in for the file.
	Imported *compat.Translation
}

// Load returns a Config without jobs if none is given anywhere.
func Load(flags Flags) (*Config, error) {
	workDir, err := os.Getwd()
	if err != nil {
		return nil, entry.WithCure(fmt.Errorf("find the working directory: %w", err), "change to one that exists")
	}
	flags.File = cmp.Or(flags.File, os.Getenv(configVariable))
	file, unclaimed, err := readFile(flags, workDir)
	if err != nil {
		return nil, err
	}
	flags.Set = unclaimed
	r, err := newResolver(file, flags, workDir)
	if err != nil {
		return nil, err
	}
	if flags.Imported != nil {
		r.hadoop = flags.Imported.Hadoop
	}
	agent, err := r.agent()
	if err != nil {
		return nil, err
	}
	if agent.StateDir == "" {
		agent.StateDir, err = defaultStateDir()
		if err != nil {
			return nil, err
		}
	}
	c := &Config{Agent: agent, resolver: r}
	if err := c.loadJobs(flags); err != nil {
		return nil, err
	}
	if err := c.pick(cmp.Or(flags.Job, os.Getenv(jobVariable))); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *Config) loadJobs(flags Flags) error {
	jobs, err := c.resolver.jobs(flags.Locations)
	if err != nil {
		return err
	}
	sourceOnly := flags.SourcesOnly || len(flags.Locations) == 1
	for i, settings := range jobs {
		settings.Excludes = append(settings.Excludes, flags.Excludes...)
		if sourceOnly {
			settings.Destination = nil
		}
		err := c.addJobs(settings, sourceOnly)
		if err != nil && len(flags.Locations) > 0 {
			return err
		}
		if err != nil {
			return fmt.Errorf("job %s: %w", cmp.Or(settings.Name, strconv.Itoa(i+1)), err)
		}
	}
	return nil
}

func defaultStateDir() (string, error) {
	if os.Geteuid() == 0 {
		return "/var/lib/sync-agent", nil
	}
	dir := cmp.Or(os.Getenv("XDG_STATE_HOME"), os.Getenv("LOCALAPPDATA"))
	if filepath.IsAbs(dir) {
		return filepath.Join(dir, "sync-agent"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", entry.WithCure(fmt.Errorf("find a place for the state: %w", err), "pass --state DIR")
	}
	return filepath.Join(home, ".local", "state", "sync-agent"), nil
}

// pick keeps in Jobs the job with that name, or all of the group with that name.
func (c *Config) pick(name string) error {
	names := map[string]bool{}
	for _, job := range c.Jobs {
		if names[job.Name] {
			return entry.Refusal(fmt.Sprintf("two jobs are named %q", job.Name), "give each its own name")
		}
		names[job.Name] = true
	}
	c.Picked = name
	if name == "" || len(c.Jobs) == 0 {
		return nil
	}
	var picked []Job
	for _, job := range c.Jobs {
		if job.Name == name || job.Group == name {
			picked = append(picked, job)
		} else {
			c.Unpicked = append(c.Unpicked, job)
		}
	}
	if len(picked) == 0 {
		cure := "use one of " + strings.Join(slices.Sorted(maps.Keys(names)), ", ")
		return entry.Refusal(fmt.Sprintf("there is no job named %q", name), cure)
	}
	c.Jobs = picked
	// An override is meant for the picked job, and is not how the others run.
	if c.resolver.overridesAny("source", "destination", "jobId") {
		c.Unpicked = nil
	}
	return nil
}
