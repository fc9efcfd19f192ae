package compat

import (
	"fmt"
	"math"
	"regexp"
	"strings"
)

// DistCp is a command line of Alibaba's Jindo DistCp.
type DistCp struct {
	Src, Dest []string // at least one of each
	// SrcIsFile is what the cluster has said of a Src in HDFS.
	SrcIsFile bool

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

// distcp translates a DistCp.
type distcp struct {
	command *DistCp
	in      *settings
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
	t := newTranslation("a Jindo DistCp command", s.assign(command.Assignments, nil))
	for _, pair := range command.HadoopConf {
		key, text, hasValue := strings.Cut(pair, "=")
		s.set(key, text, "--hadoopConf")
		if !hasValue {
			s.refuse("--hadoopConf", "has no value", "write --hadoopConf KEY=VALUE")
		}
	}
	t.Once = true
	d := distcp{command: command, in: s, job: &t.Jobs[0], remotes: t.Remotes}
	d.refuseUnsupported()
	d.ends()
	d.policies()
	t.Hadoop = d.properties(FindCoreSite()) // that file is read again, before hdfs-site.xml
	return t, s.err
}

func (d *distcp) refuseUnsupported() {
	switch {
	case len(d.command.Src) > 1:
		d.in.refuse("--src", "is given more than once", "run one command for each")
	case d.command.DeleteOnSuccess:
		d.in.refuse("--deleteOnSuccess", "is not supported, since the agent never changes a source",
			"leave it out, and delete the source once --diff finds nothing")
	case d.command.EnableTransaction:
		d.in.refuse("--enableTransaction", "is not supported: each file appears whole, but not all at once",
			"leave it out, and start the readers after exit code 0")
	case d.command.EnableCMS:
		d.in.refuse("--enableCMS", "is not supported", "leave it out, and have a run's end reported with -D notifyURL=URL")
	case !containsFold([]string{"", "keep"}, d.command.Codec):
		d.in.refuse("--codec", "is not supported, since the agent stores files only as they are",
			"leave it out, or compress the files beforehand")
	case d.command.Update && d.command.Overwrite:
		d.in.refuse("--update", "contradicts --overwrite", "keep one of the two")
	case strings.EqualFold(d.command.Policy, "ColdArchive"):
		d.in.refuse("--policy", "is ColdArchive, for which OSS's S3 dialect has no name",
			"use Archive, and a lifecycle rule that moves the objects on")
	}
}

func (d *distcp) policies() {
	job := d.job
	if d.command.Update || d.command.Overwrite {
		job.Overwrite = "always"
		job.Resend = d.command.Overwrite
	}
	job.AuditInterval = everyRun // DistCp keeps no record, and looks at the destination each time
	if d.command.DisableChecksum {
		job.Adopt = "size"
	}
	if d.command.SyncSourceDelete {
		job.Deletes = "mirror"
	}
	d.in.set("--policy", d.command.Policy, "")
	classes := map[string]string{"Standard": "STANDARD", "IA": "STANDARD_IA", "Archive": "GLACIER"}
	job.StorageClass = classes[d.in.word("--policy", "Standard", "IA", "Archive")]
	job.Concurrency = int64(d.command.Parallelism)
	if d.command.BandWidth > 0 {
		rate, _ := size(math.Ceil(min(d.command.BandWidth, 1e9) * float64(mib))).MarshalText() // it never fails
		job.Bandwidth = string(rate) + "/s"
	}
}

// expressions reads a file of them. Each must match a whole path, or all of it that comes before the expression tail.
func (d *distcp) expressions(flag, path, tail string, source end) (expressions []string) {
	if path == "" {
		return nil
	}
	text, err := d.command.ReadText(d.in.absolute(flag, localPath(path)))
	if err != nil {
		d.in.fail(fmt.Errorf("read %s: %w", flag, err))
	}
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		d.in.set(flag, line, fmt.Sprintf("%s, line %d", path, i+1))
		line = source.translateExpression(strings.TrimPrefix(d.in.text(flag), "^"))
		if tail != "" {
			line = strings.TrimSuffix(line, "/")
		}
		compiled, err := regexp.Compile(line)
		if err != nil {
			const cure = `write a regular expression without lookaround or back-references, such as .*\.tmp`
			d.in.refuseValue(flag, fmt.Sprintf("%v; %s", err, cure))
			continue
		}
		start, _ := compiled.LiteralPrefix()
		canMatch := strings.HasPrefix(start, d.job.Source) || strings.HasPrefix(d.job.Source, start)
		if !canMatch {
			d.in.refuseValue(flag,
				"a line must match a whole path, and these start with "+d.job.Source+"; put .* before and after a part of one")
		}
		expressions = append(expressions, "^(?:"+line+")"+tail+"$")
	}
	if len(expressions) == 0 && tail != "" {
		d.in.refuse(flag, "has no lines, so nothing would be copied", "check that it is the right file")
	}
	return expressions
}
