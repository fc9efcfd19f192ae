package compat

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strings"
)

// DistCp is a command line of Alibaba's Jindo DistCp.
type DistCp struct {
	Src, Dest []string // at least one of each

	Update, Overwrite, DisableChecksum, SyncSourceDelete bool
	DeleteOnSuccess, EnableTransaction, EnableCMS        bool
	Parallelism                                          uint16
	BandWidth                                            float64 // in MB a second
	Policy, Codec                                        string
	Filters, SrcPrefixesFile                             string

	CoreSite    string   // may be empty
	HadoopConf  []string // KEY=VALUE
	Assignments []string // of -D
	WorkDir     string
	// ReadText reads a file as editors save it.
	ReadText func(path string) (string, error)
}

// everyRun is an auditInterval that has passed whenever a run starts.
const everyRun = "1ms"

type distcp struct {
	*DistCp
	*settings
	job     *Job
	remotes map[string]Remote
}

func (command *DistCp) Translate() (*Translation, error) {
	s := newSettings("distcp", command.WorkDir)
	if command.CoreSite != "" {
		text, err := command.ReadText(command.CoreSite)
		if err != nil {
			return nil, fmt.Errorf("read core-site.xml: %w", err)
		}
		if err := s.readCoreSite(command.CoreSite, text); err != nil {
			return nil, err
		}
	}
	t := &Translation{Origin: "a Jindo DistCp command", Unclaimed: s.assign(command.Assignments, nil)}
	for _, pair := range command.HadoopConf {
		key, text, hasValue := strings.Cut(pair, "=")
		if s.set(key, text, "--hadoopConf"); !hasValue {
			s.refuse("--hadoopConf", "has no value", "write --hadoopConf KEY=VALUE")
		}
	}
	t.Remotes, t.Once = map[string]Remote{}, true
	d := distcp{DistCp: command, settings: s, job: &t.Jobs[0], remotes: t.Remotes}
	d.refusals()
	d.ends()
	d.policies()
	return t, s.err
}

func (d *distcp) refusals() {
	switch {
	case len(d.Src) > 1:
		d.refuse("--src", "is given more than once", "run one command for each")
	case d.DeleteOnSuccess:
		d.refuse("--deleteOnSuccess", "is not supported, since the agent never changes a source", "leave it out, and delete the source once --diff finds nothing")
	case d.EnableTransaction:
		d.refuse("--enableTransaction", "is not supported: each file appears whole, but not all at once", "leave it out, and start the readers after exit code 0")
	case d.EnableCMS:
		d.refuse("--enableCMS", "is not supported", "leave it out, and have a run's end reported with -D notifyURL=URL")
	case !containsFold([]string{"", "keep"}, d.Codec):
		d.refuse("--codec", "is not supported, since the agent stores files only as they are", "leave it out, or compress the files beforehand")
	case d.Update && d.Overwrite:
		d.refuse("--update", "contradicts --overwrite", "keep one of the two")
	case strings.EqualFold(d.Policy, "ColdArchive"):
		d.refuse("--policy", "is ColdArchive, for which OSS's S3 dialect has no name", "use Archive, and a lifecycle rule that moves the objects on")
	}
}

func (d *distcp) policies() {
	job := d.job
	if d.Update || d.Overwrite {
		job.Overwrite, job.Resend = "always", d.Overwrite
	}
	job.AuditInterval = everyRun // DistCp keeps no record, and looks at the destination each time
	if d.DisableChecksum {
		job.Adopt = "size"
	}
	if d.SyncSourceDelete {
		job.Deletes = "mirror"
	}
	d.set("--policy", d.Policy, "")
	job.StorageClass = map[string]string{"Standard": "STANDARD", "IA": "STANDARD_IA", "Archive": "GLACIER"}[d.word("--policy", "Standard", "IA", "Archive")]
	if job.Concurrency = int64(d.Parallelism); d.BandWidth > 0 {
		rate, _ := size(math.Ceil(min(d.BandWidth, 1e9) * float64(mib))).MarshalText() // it never fails
		job.Bandwidth = string(rate) + "/s"
	}
}

// expressions reads a file of them. Each must match a whole path, up to the tail.
func (d *distcp) expressions(flag, path, tail string, source end) (expressions []string) {
	if path == "" {
		return nil
	}
	text, err := d.ReadText(d.absolute(flag, localPath(path)))
	if err != nil {
		d.err = cmp.Or(d.err, fmt.Errorf("read %s: %w", flag, err))
	}
	for i, line := range strings.Split(text, "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		d.set(flag, line, fmt.Sprintf("%s, line %d", path, i+1))
		line = source.respell(strings.TrimPrefix(d.text(flag), "^"))
		if tail != "" {
			line = strings.TrimSuffix(line, "/")
		}
		compiled, err := regexp.Compile(line)
		if err != nil {
			d.refuseValue(flag, fmt.Sprintf("%v; write a regular expression without lookaround or back-references, such as .*\\.tmp", err))
			continue
		}
		if start, _ := compiled.LiteralPrefix(); !strings.HasPrefix(start, d.job.Source) && !strings.HasPrefix(d.job.Source, start) {
			d.refuseValue(flag, "a line must match a whole path, and these start with "+d.job.Source+"; put .* before and after a part of one")
		}
		expressions = append(expressions, "^(?:"+line+")"+tail+"$")
	}
	if len(expressions) == 0 && tail != "" {
		d.refuse(flag, "has no lines, so nothing would be copied", "check that it is the right file")
	}
	return expressions
}
