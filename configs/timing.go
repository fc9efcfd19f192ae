package configs

import (
	"errors"
	"net/url"
	"slices"
	"strconv"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
)

// TimingSettings say when a job runs and how fast.
type TimingSettings struct {
	Window            []Hours   `key:"window"`
	TimeZone          TimeZone  `key:"timeZone"`
	Bandwidth         []Rate    `key:"bandwidth"`
	RequestsPerSecond PerSecond `key:"requestsPerSecond"`
	Schedule          Schedule  `key:"schedule"`
	Executions        uint32    `key:"executions"`
	Retries           uint16    `key:"retries"`
	RetryDelay        Duration  `key:"retryDelay"`
}

func (t *TimingSettings) validate() error {
	if t.Executions > 0 && t.Schedule.IsZero() {
		return entry.Refusal("executions has no effect by itself", "set schedule too")
	}
	return validateRates("bandwidth", t.Bandwidth)
}

func validateRates(key string, rates []Rate) error {
	always := func(rate Rate) bool { return rate.Hours == pace.Always() }
	if first := slices.IndexFunc(rates, always); first >= 0 && slices.ContainsFunc(rates[first+1:], always) {
		return entry.Refusal(key+" has two rates for the same hours", "keep one, or put hours in front: 08:00-18:00 2MiB/s")
	}
	return nil
}

// ReportSettings say who hears of a job's results, and where they are written down.
type ReportSettings struct {
	NotifyCommand     []string `key:"notifyCommand"`
	NotifyURL         Webhook  `key:"notifyURL" secret:"true"`
	Record            string   `key:"record" path:"true"`
	RecordSize        Size     `key:"recordSize"`
	COSResultDir      string   `key:"cosResultDir" path:"true"`
	COSErrorLog       string   `key:"cosErrorLog" path:"true"`
	OsstransferLogDir string   `key:"osstransferLogDir" path:"true"`
}

const rotationsKept = 9

// Rotations are the names that a record goes by: its own, and then ever older ones.
func Rotations(path string) []string {
	names := []string{path}
	for age := 1; age <= rotationsKept; age++ {
		names = append(names, path+"."+strconv.Itoa(age))
	}
	return names
}

// ownPaths are those that the agent writes for this job.
func (s *Settings) ownPaths() []string {
	own := []string{s.Mount, s.COSResultDir, s.OsstransferLogDir}
	for _, file := range []string{s.Record, s.COSErrorLog} {
		if file != "" {
			own = append(own, Rotations(file)...)
		}
	}
	return slices.DeleteFunc(own, func(path string) bool { return path == "" })
}

// Webhook is a URL of which any part but the host may be a secret.
type Webhook string

func (w *Webhook) UnmarshalText(text []byte) error {
	parsed, err := url.Parse(string(text))
	if len(text) > 0 && (err != nil || parsed.Hostname() == "" || parsed.Scheme != "https" && parsed.Scheme != "http") {
		return errors.New("write a URL that starts with https:// or http://")
	}
	*w = Webhook(text)
	return nil
}
