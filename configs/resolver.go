package configs

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/go-viper/mapstructure/v2"
	"github.com/spf13/viper"

	"sync-agent/syncer/store/s3"
)

// resolver gives the agent, each job and each remote its settings. Each of these has a
// viper of its own, whose order of precedence is ours. From the highest:
//
//	Set            SOURCE DEST, and a setting's own flag, such as --endpoint
//	BindFlagValue  -D KEY=VALUE
//	BindEnv        SYNCAGENT_KEY
//	ReadConfig     the file, through yamlCodec
//	SetDefault     the setting's default tag
type resolver struct {
	workDir   string
	file      *viper.Viper
	variables []variable
	assigned  assignments
	// assignedByRemote are the -D remotes.NAME.KEY flags.
	assignedByRemote map[string]assignments
	// ownFlags are the values of --endpoint and the like, by their settings' keys.
	ownFlags map[string]string
	// declared are the names of the declared remotes, in lower case and sorted.
	declared []string
	// hadoop are the properties that beat those of Hadoop's own files.
	hadoop map[string]string

	mu sync.Mutex // jobs with lists look up remotes while they run
	// remotes are kept, since many jobs share one.
	remotes map[remoteUse]s3.Remote
}

// remoteUse is a remote, and whether the variables and flags that name no remote, such as --endpoint, apply to it.
type remoteUse struct {
	name          string
	withOverrides bool
}

// rawValue is a value that is already split into its items, with the folder that its relative paths start at.
// Any other value in a viper is a string, as typed on one line in the working directory.
type rawValue struct {
	items   []string
	baseDir string
}

func newResolver(file *viper.Viper, flags Flags, workDir string) (*resolver, error) {
	variables, err := findVariables()
	if err != nil {
		return nil, err
	}
	assigned, assignedByRemote, err := parseAssignments(flags.Set)
	if err != nil {
		return nil, err
	}
	if err := CheckLocalPath("--state", flags.StateDir); err != nil {
		return nil, err
	}
	declared := slices.Collect(maps.Keys(file.GetStringMap("remotes")))
	declared = slices.AppendSeq(declared, maps.Keys(assignedByRemote))
	slices.Sort(declared)
	return &resolver{
		workDir:          workDir,
		file:             file,
		variables:        variables,
		assigned:         assigned,
		assignedByRemote: assignedByRemote,
		ownFlags: map[string]string{
			"endpoint": flags.Endpoint,
			"provider": flags.Provider,
			"region":   flags.Region,
			"stateDir": flags.StateDir,
		},
		declared: slices.Compact(declared),
		remotes:  map[remoteUse]s3.Remote{},
	}, nil
}

func (r *resolver) agent() (Agent, error) {
	r.bindOverrides(r.file)
	return decode[Agent](r, r.file, agentSettings)
}

// jobs are those of the file, unless the command line has locations. Without either, a source that is set makes a job.
func (r *resolver) jobs(locations []string) ([]Settings, error) {
	var sections []*viper.Viper
	inFile, _ := r.file.Get("jobs").([]any)
	switch {
	case len(locations) > 0:
		v := viper.New()
		v.Set("source", rawValue{items: locations[:1], baseDir: r.workDir})
		v.Set("destination", rawValue{items: locations[1:], baseDir: r.workDir})
		sections = append(sections, v)
	case len(inFile) > 0:
		for i := range inFile {
			sections = append(sections, r.file.Sub(fmt.Sprint("jobs.", i)))
		}
	case r.overridesAny("source"):
		sections = append(sections, viper.New())
	}
	jobs := make([]Settings, len(sections))
	for i, v := range sections {
		r.bindOverrides(v)
		job, err := decode[Settings](r, v, jobSettings)
		if err != nil {
			return nil, err
		}
		jobs[i] = job
	}
	return jobs, nil
}

func (r *resolver) isDeclared(remote string) bool {
	_, found := slices.BinarySearch(r.declared, remote)
	return found
}

// isRemote also knows the remotes that need no declaration.
func (r *resolver) isRemote(name string) bool {
	_, isProvider := s3.LookupProvider(name)
	return isProvider || name == "s3" || r.isDeclared(name)
}

func (r *resolver) remote(use remoteUse) (s3.Remote, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if remote, known := r.remotes[use]; known {
		return remote, nil
	}
	v := r.file.Sub("remotes." + use.name)
	if v == nil {
		v = viper.New()
	}
	if _, isProvider := s3.LookupProvider(use.name); isProvider {
		v.SetDefault("provider", use.name)
	}
	bindAssignments(v, r.assignedByRemote[use.name])
	if use.withOverrides {
		r.bindOverrides(v)
	}
	remote, err := decode[Remote](r, v, remoteSettings)
	if err != nil {
		return s3.Remote{}, err
	}
	remote.Provider = strings.ToLower(remote.Provider)
	r.remotes[use] = s3.Remote(remote)
	return s3.Remote(remote), nil
}

func (r *resolver) bindOverrides(v *viper.Viper) {
	for _, variable := range r.variables {
		v.MustBindEnv(variable.key, variable.name)
	}
	bindAssignments(v, r.assigned)
	for key, text := range r.ownFlags {
		if text != "" {
			v.Set(key, text)
		}
	}
}

// overridesAny reports whether a variable or a flag sets one of the keys.
func (r *resolver) overridesAny(keys ...string) bool {
	v := viper.New()
	r.bindOverrides(v)
	return slices.ContainsFunc(keys, v.IsSet)
}

func bindAssignments(v *viper.Viper, assigned assignments) {
	for key, flag := range assigned {
		_ = v.BindFlagValue(key, flag) // it fails only for a nil flag
	}
}

// decode fills in a struct that has the given settings.
func decode[T any](r *resolver, v *viper.Viper, settings []setting) (T, error) {
	for _, s := range settings {
		if text := s.field.Tag.Get("default"); text != "" {
			v.SetDefault(s.key, text)
		}
	}
	// A hook sees no tags of a single field, so this one works on the whole struct.
	normalize := func(_, to reflect.Type, data any) (any, error) {
		values, isMap := data.(map[string]any)
		if !isMap || to != reflect.TypeFor[T]() {
			return data, nil
		}
		return r.normalize(values, settings)
	}
	hooks := mapstructure.ComposeDecodeHookFunc(normalize, mapstructure.TextUnmarshallerHookFunc())
	var decoded T
	err := v.Unmarshal(&decoded, viper.DecodeHook(hooks), func(c *mapstructure.DecoderConfig) { c.TagName = "key" })
	return decoded, err
}

// normalize turns the values that viper chose into the strings and lists of strings that decode.
func (r *resolver) normalize(values map[string]any, settings []setting) (map[string]any, error) {
	normalized := make(map[string]any, len(settings))
	for _, s := range settings {
		if s.isHeaderRules() {
			rules, err := headerRulesOf(values[s.key])
			if err != nil {
				return nil, err
			}
			normalized[s.key] = rules
			continue
		}
		var raw rawValue
		switch value := values[strings.ToLower(s.key)].(type) {
		case rawValue:
			raw = value
		case string:
			raw = rawValue{items: s.split(value), baseDir: r.workDir}
		default:
			normalized[s.key] = nil // or the decoder would compare its name with every key
			continue
		}
		items := make([]string, len(raw.items))
		for i, item := range raw.items {
			normal, err := s.normalize(item, raw.baseDir)
			if err != nil {
				return nil, err
			}
			if s.isLocation() {
				normal = r.absoluteLocation(normal, raw.baseDir)
			}
			items[i] = normal
		}
		if s.isList() {
			normalized[s.key] = items
		} else {
			normalized[s.key] = items[0]
		}
	}
	return normalized, nil
}
