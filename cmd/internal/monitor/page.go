package monitor

import (
	"cmp"
	"crypto/subtle"
	"embed"
	"encoding/json"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"sync-agent/cmd/internal/report"
	"sync-agent/state/entry"
)

//go:embed page
var pageFiles embed.FS

func (m *Monitor) routePage(routes *http.ServeMux) {
	routes.Handle("GET /page/{file}", http.FileServerFS(pageFiles)) // they hold no data
	routes.HandleFunc("GET /{$}", m.withToken(func(w http.ResponseWriter, r *http.Request) {
		http.ServeFileFS(w, r, pageFiles, "page/index.html")
	}))
	routes.HandleFunc("GET /status.json", m.withToken(m.serveOverview))
}

// withToken uses no cookie, which a browser would send to every port of the host.
func (m *Monitor) withToken(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		given := cmp.Or(r.URL.Query().Get("token"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
		if subtle.ConstantTimeCompare([]byte(given), []byte(m.token)) == 0 {
			w.Header().Set("WWW-Authenticate", "Bearer")
			const text = "This page needs a token, which changes when the agent starts. " +
				"agent status --web prints the address with it."
			http.Error(w, text, http.StatusUnauthorized)
			return
		}
		next(w, r)
	}
}

// overview is what the page shows.
type overview struct {
	Host string    `json:"host"`
	Now  time.Time `json:"now"`
	Jobs []jobView `json:"jobs"`
}

type jobView struct {
	report.Status
	Stuck    bool                 `json:"stuck"`
	Problems []string             `json:"problems"`
	Failures []report.FailureLine `json:"failures"`
	Runs     []report.RunLine     `json:"runs"`
	Samples  []sample             `json:"samples"`
}

// serveOverview leaves out the samples up to the time in the parameter "after", which the page has already.
func (m *Monitor) serveOverview(w http.ResponseWriter, r *http.Request) {
	after, _ := strconv.ParseInt(r.URL.Query().Get("after"), 10, 64) // without it, all are sent
	host, _ := os.Hostname()                                         // only a heading
	answer := overview{Host: host, Now: time.Now(), Jobs: []jobView{}}
	readings := m.read()
	for i := range readings {
		answer.Jobs = append(answer.Jobs, readings[i].view(after))
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(answer) // the browser may have left
}

func (r *reading) view(after int64) jobView {
	view := jobView{
		Status:   r.status,
		Stuck:    r.stuck(),
		Problems: append(r.status.Obstacles(), r.status.Alarms...),
		Samples:  slices.DeleteFunc(slices.Clone(r.samples), func(s sample) bool { return s.At <= after }),
	}
	// The page shows the ends as the config has them.
	view.Source = r.job.Config.From.String()
	view.Destination = r.job.Config.To.String()
	switch {
	case r.failure != nil:
		view.Problems = append(view.Problems, entry.Explain(r.failure))
	case r.err != nil:
		view.Problems = append(view.Problems, entry.Explain(r.err))
	case r.lastError() != "":
		view.Problems = append(view.Problems, r.lastError())
	}
	for _, fault := range r.status.Faults {
		view.Problems = append(view.Problems, fault.Text)
	}
	for i := range r.failures {
		view.Failures = append(view.Failures, report.NewFailureLine(r.status.Job, &r.failures[i]))
	}
	for i := range r.runs {
		view.Runs = append(view.Runs, report.NewRunLine(r.status.Job, &r.runs[i], i == 0 && r.status.Run != nil))
	}
	return view
}
