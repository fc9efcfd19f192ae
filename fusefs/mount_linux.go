package fusefs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"

	"sync-agent/state/entry"
)

const (
	subtype = "sync-agent"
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
	unmounted := make(chan struct{})
	go func() {
		server.Serve()
		close(unmounted)
	}()
	go adapter.shed(ctx)
	ours := viewsOn(opts.Dir)
	mounted()
	select {
	case <-unmounted:
		return nil
	case <-ctx.Done():
	}
	if !slices.Equal(viewsOn(opts.Dir), ours) {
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
		Name: subtype, FsName: opts.Name, Options: []string{"ro"}, DirectMount: os.Geteuid() == 0,
		AllowOther: opts.AllowOther, EnableAcl: opts.AllowOther,
		MaxWrite: 1 << 20, MaxBackground: 128, DisableSplice: true,
		// An inode's bytes never change.
		EnableSymlinkCaching: true, ExplicitDataCacheControl: true,
		Logger: slog.NewLogLogger(opts.Log.Handler(), slog.LevelDebug),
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

func checkFUSE() error {
	if _, err := exec.LookPath(helper); err != nil && os.Geteuid() != 0 {
		return entry.Refusal("FUSE is missing: "+helper+" is not on PATH", installFUSE)
	}
	device, err := os.OpenFile("/dev/fuse", os.O_RDWR, 0)
	if err != nil {
		return entry.WithCure(fmt.Errorf("FUSE cannot be used: %w", err),
			installFUSE+", run modprobe fuse and let this user open /dev/fuse; a container needs that device and CAP_SYS_ADMIN")
	}
	return device.Close()
}

// viewsOn returns the device numbers of the views that are mounted on dir.
func viewsOn(dir string) (devices []int) {
	mounts, _ := mountinfo.GetMounts(func(m *mountinfo.Info) (skip, stop bool) { // without the table, none is known
		return m.Mountpoint != dir || m.FSType != "fuse."+subtype, false
	})
	for _, mount := range mounts {
		devices = append(devices, mount.Minor)
	}
	return devices
}

// prepare leaves an empty directory, with no view on it that a crash left behind.
func prepare(dir string, log *slog.Logger) error {
	for range viewsOn(dir) {
		// Unlike stat, statfs is never answered from the kernel's cache.
		if err := unix.Statfs(dir, &unix.Statfs_t{}); !errors.Is(err, unix.ENOTCONN) && !errors.Is(err, unix.ECONNABORTED) {
			return entry.Refusal("a view is mounted on "+dir+" already", "use it, stop the agent that serves it, or choose another folder")
		}
		if err := detach(dir); err != nil {
			return err
		}
		log.Info("cleared the mount that an earlier run left", "dir", dir)
	}
	const cure = "name an empty folder"
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return entry.WithCure(fmt.Errorf("make the mount point: %w", err), cure)
	}
	folder, err := os.Open(dir)
	if err == nil {
		defer folder.Close()
		_, err = folder.Readdirnames(1)
	}
	switch {
	case err == nil:
		return entry.Refusal(dir+" is not empty, and the view would hide what is in it", cure)
	case !errors.Is(err, io.EOF):
		return entry.WithCure(fmt.Errorf("read the mount point: %w", err), cure)
	}
	return nil
}

// detach unmounts at once, also while the view is in use.
func detach(dir string) error {
	if unix.Unmount(dir, unix.MNT_DETACH) == nil {
		return nil
	}
	if output, err := exec.Command(helper, "-u", "-z", "--", dir).CombinedOutput(); err != nil {
		return entry.WithCure(fmt.Errorf("unmount %s: %w: %s", dir, err, strings.TrimSpace(string(output))), "run umount --lazy on it as root")
	}
	return nil
}
