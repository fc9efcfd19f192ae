package fusefs

import "log/slog"

// Options describe a view and where to serve it.
type Options struct {
	Dir  string // absolute, and free of links
	Name string // for the mount table

	Index   Index
	Objects Objects
	Prefix  string // makes the index's keys whole
	Memory  int64  // for all that is fetched ahead

	AllowOther bool
	// HiddenParents is as in Access.
	HiddenParents bool

	Log *slog.Logger
}
