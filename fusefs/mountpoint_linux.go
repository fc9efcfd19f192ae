package fusefs

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"strings"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"

	"sync-agent/state/entry"
)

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
		if !isDisconnected(dir) {
			return entry.Refusal("a view is mounted on "+dir+" already",
				"use it, stop the agent that serves it, or choose another folder")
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
	empty, err := isEmpty(dir)
	if err != nil {
		return entry.WithCure(fmt.Errorf("read the mount point: %w", err), cure)
	}
	if !empty {
		return entry.Refusal(dir+" is not empty, and the view would hide what is in it", cure)
	}
	return nil
}

// isDisconnected reports whether the server of a FUSE mount has gone.
func isDisconnected(dir string) bool {
	// Unlike stat, statfs is never answered from the kernel's cache.
	err := unix.Statfs(dir, &unix.Statfs_t{})
	return errors.Is(err, unix.ENOTCONN) || errors.Is(err, unix.ECONNABORTED)
}

func isEmpty(dir string) (bool, error) {
	folder, err := os.Open(dir)
	if err != nil {
		return false, err
	}
	defer folder.Close()
	_, err = folder.Readdirnames(1)
	if errors.Is(err, io.EOF) {
		return true, nil
	}
	return false, err
}

// detach unmounts at once, also while the view is in use.
func detach(dir string) error {
	if unix.Unmount(dir, unix.MNT_DETACH) == nil {
		return nil
	}
	if output, err := exec.Command(helper, "-u", "-z", "--", dir).CombinedOutput(); err != nil {
		return entry.WithCure(fmt.Errorf("unmount %s: %w: %s", dir, err, strings.TrimSpace(string(output))),
			"run umount --lazy on it as root")
	}
	return nil
}
