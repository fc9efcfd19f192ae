#!/bin/sh
# An upgrade restarts a running agent. Nothing here starts one.
if [ -d /run/systemd/system ]; then
	systemctl daemon-reload || true
	systemctl try-restart sync-agent.service || true
fi
if [ ! -e /etc/sync-agent/config.yaml ]; then
	echo "Next: agent config init /etc/sync-agent/config.yaml, edit that file, then systemctl enable --now sync-agent"
fi
