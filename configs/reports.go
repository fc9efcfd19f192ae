package configs

import (
	"errors"
	"net/url"
	"path/filepath"
	"strconv"
	"time"
)

// ReportSettings say who is notified of a job's results, and where they are recorded.
type ReportSettings struct {
	NotifyCommand     []string `key:"notifyCommand"`
	NotifyURL         Webhook  `key:"notifyURL" secret:"true"`
	Record            string   `key:"record" syntax:"path"`
	RecordSize        Size     `key:"recordSize" default:"100MiB"`
	COSResultDir      string   `key:"cosResultDir" syntax:"path"`
	COSErrorLog       string   `key:"cosErrorLog" syntax:"path"`
	OsstransferLogDir string   `key:"osstransferLogDir" syntax:"path"`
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

// Rotations are a record's path, and then those of its older parts, newest first.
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
	if len(text) > 0 && !isWebURL(string(text)) {
		return errors.New("write a URL that starts with https:// or http://")
	}
	*w = Webhook(text)
	return nil
}

func isWebURL(text string) bool {
	parsed, err := url.Parse(text)
	return err == nil && parsed.Hostname() != "" && (parsed.Scheme == "https" || parsed.Scheme == "http")
}
