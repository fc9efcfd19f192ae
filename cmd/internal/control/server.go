package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"time"

	"sync-agent/state/entry"
)

// Server answers on the socket in one state's folder.
type Server struct {
	dir    string
	http   *http.Server
	socket fs.FileInfo // nil before Listen
}

func NewServer(dir string, job Job) *Server {
	routes := http.NewServeMux()
	routes.HandleFunc("POST /{command}", func(w http.ResponseWriter, r *http.Request) {
		count, err := job.Steer(r.Context(), Command(r.PathValue("command")))
		if errors.Is(err, ErrNotRunning) {
			w.WriteHeader(http.StatusGone)
			return
		}
		reply := Reply{Live: job.Live(), Count: count}
		if err != nil {
			reply.Cause = err.Error()
			reply.Cure = entry.CureOf(err)
		}
		_ = json.NewEncoder(w).Encode(reply) // the caller may have left
	})
	return &Server{dir: dir, http: &http.Server{Handler: routes, ReadHeaderTimeout: time.Minute}}
}

// Listen must be called each time that the job's lock has been taken, which means that any socket there but its own is stale.
func (s *Server) Listen() error {
	err := withSocketPath(s.dir, func(path string) error {
		if found, err := os.Lstat(path); err == nil && os.SameFile(found, s.socket) {
			return nil
		}
		_ = os.Remove(path) // Listen says so if it is still in the way
		listener, err := net.Listen("unix", path)
		if err != nil {
			return err
		}
		listener.(*net.UnixListener).SetUnlinkOnClose(false) // the path may mean another file by then
		go func() { _ = s.http.Serve(listener) }()           // it ends when it is closed
		if err := os.Chmod(path, 0o600); err != nil {
			return err
		}
		s.socket, err = os.Lstat(path)
		return err
	})
	if err != nil {
		return entry.WithCure(fmt.Errorf("open the control socket in %s: %w", s.dir, err),
			"put the state on a local disk with room, with --state")
	}
	return nil
}

// Close gives the replies that are on their way a moment.
func (s *Server) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), 250*time.Millisecond)
	defer cancel()
	_ = s.http.Shutdown(ctx) // what is left is cut off
	s.http.Close()
}
