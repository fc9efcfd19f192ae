package configs

import (
	"errors"
	"net/url"
	"path/filepath"
	"strconv"
	"time"
)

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

// COSResult is the result file of that day.
func (r *ReportSettings) COSResult(day time.Time) string {
	return filepath.Join(r.COSResultDir, day.Format(time.DateOnly)+".out")
}

// OsstransferLogs are empty if the job keeps none.
func (r *ReportSettings) OsstransferLogs() (audit, successes string) {
	if r.OsstransferLogDir == "" {
		return "", ""
	}
	return filepath.Join(r.OsstransferLogDir, "audit-0.log"), filepath.Join(r.OsstransferLogDir, "audit.success")
}

// RotationLock is held while a record is rotated.
func RotationLock(path string) string { return path + ".lock" }

const rotationsKept = 9

// Rotations are the names that a record goes by: its own, and then ever older ones.
func Rotations(path string) []string {
	names := []string{path}
	for age := 1; age <= rotationsKept; age++ {
		names = append(names, path+"."+strconv.Itoa(age))
	}
	return names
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
