package rig

import (
	"net"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sync-agent/test/rig/child"
)

const watchdogPing = "WATCHDOG=1"

// ServiceManager stands in for systemd's end of sd_notify.
type ServiceManager struct {
	socket   string
	received child.Output
}

func NewServiceManager(t testing.TB) *ServiceManager {
	t.Helper()
	m := &ServiceManager{socket: filepath.Join(Dir(t), "notify")}
	conn, err := net.ListenUnixgram("unixgram", &net.UnixAddr{Name: m.socket})
	Must(t, err)
	t.Cleanup(func() { conn.Close() })
	go m.receive(conn)
	return m
}

func (m *ServiceManager) receive(conn net.Conn) {
	buffer := make([]byte, 4*KiB)
	for {
		n, err := conn.Read(buffer)
		if err != nil {
			return
		}
		_, _ = m.received.Write(append(buffer[:n:n], '\n'))
	}
}

// Environment is the variables that lead a service to the manager, with a watchdog of 200 ms.
func (m *ServiceManager) Environment() map[string]string {
	return map[string]string{"NOTIFY_SOCKET": m.socket, "WATCHDOG_USEC": "200000"}
}

// Notices are those so far, separated by spaces, less the watchdog's.
func (m *ServiceManager) Notices() string {
	notices := slices.DeleteFunc(strings.Fields(m.received.String()), func(notice string) bool { return notice == watchdogPing })
	return strings.Join(notices, " ")
}

func (m *ServiceManager) WatchdogPings() int { return strings.Count(m.received.String(), watchdogPing) }
