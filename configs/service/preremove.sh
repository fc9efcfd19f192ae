#!/bin/sh
# A removal is "remove" to dpkg and "0" to rpm; anything else is an upgrade. The config and the state stay.
case "$1" in
remove | 0)
	if [ -d /run/systemd/system ]; then
		systemctl disable --now sync-agent.service || true
	fi
	;;
esac
