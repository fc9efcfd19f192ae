package fusefs

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"sync-agent/state/entry"
)

const (
	subtype = "sync-agent"
	device  = "/dev/fuse"
	// helper mounts and unmounts for a user who is not root.
	helper      = "fusermount3"
	installFUSE = "install the fuse3 package"
)

// Serve mounts the view, calls mounted, and returns once it has been unmounted:
// by someone else, or because ctx ended.
func Serve(ctx context.Context, opts Options, mounted func()) error {
	if err := checkFUSE(); err != nil {
		return err
	}
	if err := prepare(opts.Dir, opts.Log); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	adapter, err := newAdapter(ctx, opts)
	if err != nil {
		return err
	}
	server, err := fuse.NewServer(adapter, opts.Dir, mountOptions(opts))
	if err != nil {
		cure := "check that this user may write to that folder"
		if opts.AllowOther && os.Geteuid() != 0 {
			cure += ", and that /etc/fuse.conf has the line user_allow_other"
		}
		return entry.Refusal(fmt.Sprintf("mount on %s: %s", opts.Dir, strings.TrimSpace(err.Error())), cure)
	}
	keepDeviceFromChildren()
	unmounted := make(chan struct{})
	go func() {
		server.Serve()
		close(unmounted)
	}()
	go adapter.evictInodes(ctx)
	ourViews := viewsOn(opts.Dir)
	mounted()
	select {
	case <-unmounted:
		return nil
	case <-ctx.Done():
	}
	if !slices.Equal(viewsOn(opts.Dir), ourViews) {
		return nil // it was detached while in use, and what is there now is not ours to unmount
	}
	if err := detach(opts.Dir); err != nil {
		return err
	}
	select {
	case <-unmounted:
	case <-time.After(time.Second): // someone is still inside, and gets errors from now on
	}
	return nil
}

func mountOptions(opts Options) *fuse.MountOptions {
	options := &fuse.MountOptions{
		Name:          subtype,
		FsName:        opts.Name,
		Options:       []string{"ro"},
		DirectMount:   os.Geteuid() == 0,
		AllowOther:    opts.AllowOther,
		EnableAcl:     opts.AllowOther,
		MaxWrite:      1 << 20, // it bounds reads too
		MaxBackground: 128,
		DisableSplice: true,
		// An inode's bytes never change.
		EnableSymlinkCaching:     true,
		ExplicitDataCacheControl: true,
		Logger:                   slog.NewLogLogger(opts.Log.Handler(), slog.LevelDebug),
		PanicHandler: func(cause any) fuse.Status {
			opts.Log.Error(fmt.Sprint("the view failed: ", cause))
			return fuse.EIO
		},
	}
	if opts.AllowOther {
		options.Options = append(options.Options, "default_permissions")
	}
	return options
}

// keepDeviceFromChildren makes up for go-fuse, which as root opens the device without
// O_CLOEXEC. A notify command could answer for the view, and keep a crashed one hanging.
func keepDeviceFromChildren() {
	const fdDir = "/proc/self/fd/"
	descriptors, _ := os.ReadDir(fdDir) // without /proc there is no telling which it is
	for _, descriptor := range descriptors {
		fd, _ := strconv.Atoi(descriptor.Name())
		if target, _ := os.Readlink(fdDir + descriptor.Name()); target == device {
			unix.CloseOnExec(fd)
		}
	}
}

func checkFUSE() error {
	if _, err := exec.LookPath(helper); err != nil && os.Geteuid() != 0 {
		return entry.Refusal("FUSE is missing: "+helper+" is not on PATH", installFUSE)
	}
	opened, err := os.OpenFile(device, os.O_RDWR, 0)
	if err != nil {
		return entry.WithCure(fmt.Errorf("FUSE cannot be used: %w", err),
			installFUSE+", run modprobe fuse and let this user open /dev/fuse; a container needs that device and CAP_SYS_ADMIN")
	}
	return opened.Close()
}
