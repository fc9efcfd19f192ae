package configs

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sync-agent/configs/compat"
	"sync-agent/state/entry"
)

// DefaultFile is read when a command is given neither a file nor a job.
const DefaultFile = "/etc/sync-agent/config.yaml"

// OrAsRoot adds to a cure, for a user who may not read DefaultFile and so has met none of its jobs.
func OrAsRoot(cure string) string {
	if _, err := ReadText(DefaultFile); errors.Is(err, fs.ErrPermission) {
		return cure + "; for the jobs of " + DefaultFile + ", use sudo"
	}
	return cure
}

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
	file, err := readFile(&flags, workDir)
	if err != nil {
		return nil, err
	}
	variables, err := environment(workDir)
	if err != nil {
		return nil, err
	}
	given, givenRemotes, err := assignments(flags.Set, workDir)
	if err != nil {
		return nil, err
	}
	for key, text := range map[string]string{
		"endpoint": flags.Endpoint, "provider": flags.Provider, "region": flags.Region,
		"stateDir": absolute(flags.StateDir, workDir),
	} {
		if text != "" {
			given[key] = text
		}
	}
	if dir := os.Getenv(envPrefix + "STATE"); dir != "" {
		variables["stateDir"] = absolute(dir, workDir)
	}
	c := &Config{remotes: map[string]Remote{}, overrides: []layer{variables, given}}
	jobs, _ := file["jobs"].([]tree)
	if err := cmp.Or(c.decodeRemotes(file, givenRemotes), decode(&c.Agent, file, variables, given)); err != nil {
		return nil, err
	}
	if c.StateDir == "" {
		if c.StateDir, err = defaultStateDir(); err != nil {
			return nil, err
		}
	}
	if len(flags.Locations) > 0 {
		jobs = []tree{{}}
		locations, _ := each(flags.Locations, func(text string) (string, error) { return absoluteLocation(text, workDir), nil })
		given["source"], given["destination"] = locations[0], locations[1:]
	} else if len(jobs) == 0 && (variables["source"] != nil || given["source"] != nil) {
		jobs = []tree{{}}
	}
	for i, written := range jobs {
		settings := defaultSettings()
		if err := decode(&settings, written, variables, given); err != nil {
			return nil, err
		}
		settings.Excludes = append(settings.Excludes, flags.Excludes...)
		sourceOnly := flags.SourcesOnly || len(flags.Locations) == 1
		if sourceOnly {
			settings.Destination = nil
		}
		if err := c.addJobs(settings, sourceOnly); err != nil && len(flags.Locations) > 0 {
			return nil, err
		} else if err != nil {
			return nil, fmt.Errorf("job %s: %w", cmp.Or(settings.Name, fmt.Sprint(i+1)), err)
		}
	}
	return c, c.pick(cmp.Or(flags.Job, os.Getenv(envPrefix+"JOB")))
}

func readFile(flags *Flags, workDir string) (tree, error) {
	if flags.Imported != nil {
		return readImported(flags, flags.Imported)
	}
	path := cmp.Or(flags.File, os.Getenv(envPrefix+"CONFIG"))
	// On Windows the default is not absolute: it would be a folder on the current drive, which any user can make.
	if path == "" && len(flags.Locations) == 0 && flags.StateDir == "" && filepath.IsAbs(DefaultFile) {
		if file, err := os.Open(DefaultFile); err == nil {
			file.Close()
			path = DefaultFile
		}
	}
	if path == "" {
		return tree{}, nil
	}
	path = absolute(path, workDir)
	text, err := ReadText(path)
	if err != nil {
		return nil, fmt.Errorf("read the config: %w", err)
	}
	imported, err := compat.Translate(path, text, flags.Set)
	if err != nil {
		return nil, err
	} else if imported != nil {
		return readImported(flags, imported)
	}
	return parseYAML(path, text)
}

// decodeRemotes takes them, and the jobs, out of the file's tree.
func (c *Config) decodeRemotes(file tree, given map[string]layer) error {
	written, _ := file["remotes"].(tree)
	delete(file, "remotes")
	delete(file, "jobs")
	layers := map[string][]layer{}
	for name, values := range written {
		layers[strings.ToLower(name)] = []layer{values.(tree)}
	}
	for name, values := range given {
		layers[name] = append(layers[name], values)
	}
	for name := range layers {
		var remote Remote
		if err := decode(&remote, layers[name]...); err != nil {
			return err
		}
		c.remotes[name] = remote
	}
	return nil
}

func defaultStateDir() (string, error) {
	if os.Geteuid() == 0 {
		return "/var/lib/sync-agent", nil
	}
	if dir := cmp.Or(os.Getenv("XDG_STATE_HOME"), os.Getenv("LOCALAPPDATA")); filepath.IsAbs(dir) {
		return filepath.Join(dir, "sync-agent"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", entry.WithCure(fmt.Errorf("find a place for the state: %w", err), "pass --state DIR")
	}
	return filepath.Join(home, ".local", "state", "sync-agent"), nil
}

// pick keeps the job with that name, or all of the group with that name.
func (c *Config) pick(name string) error {
	names := map[string]bool{}
	for _, job := range c.Jobs {
		if names[job.Name] {
			return entry.Refusal(fmt.Sprintf("two jobs are named %q", job.Name), "give each its own name")
		}
		names[job.Name] = true
	}
	if c.Picked = name; name == "" || len(c.Jobs) == 0 {
		return nil
	}
	c.Jobs = slices.DeleteFunc(c.Jobs, func(job Job) bool { return job.Name != name && job.Group != name })
	if len(c.Jobs) == 0 {
		return entry.Refusal(fmt.Sprintf("there is no job named %q", name), "use one of "+strings.Join(slices.Sorted(maps.Keys(names)), ", "))
	}
	return nil
}
