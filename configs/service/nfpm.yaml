# The deb and the rpm. make package fills dist/stage first.
name: sync-agent
version: ${VERSION}
version_schema: none
arch: ${ARCH}
section: admin
maintainer: The sync-agent project
description: |-
  Keep a file server's trees in S3-compatible object storage
  A background agent that copies directory trees to a bucket, follows their
  changes, verifies the copy, and serves it as a read-only mount.
recommends: [ca-certificates, fuse3]

# No config is installed: every command reads the one in /etc, and the example is nobody's.
contents:
  - {dst: /etc/sync-agent, type: dir, file_info: {mode: 0755}}
  - {src: dist/stage/usr/bin/agent, dst: /usr/bin/agent}
  - {src: dist/stage/usr/bin/agent-fleet, dst: /usr/bin/agent-fleet}
  - {src: dist/stage/usr/lib/systemd/system/sync-agent.service, dst: /usr/lib/systemd/system/}
  - {src: dist/stage/usr/share/sync-agent, dst: /usr/share/sync-agent, type: tree}
  - {src: dist/stage/usr/share/doc/sync-agent, dst: /usr/share/doc/sync-agent, type: tree}
  - {src: dist/stage/usr/share/man/man1/agent.1.gz, dst: /usr/share/man/man1/}
  - {src: dist/stage/usr/share/bash-completion/completions/agent, dst: /usr/share/bash-completion/completions/}
  - {src: dist/stage/usr/share/fish/vendor_completions.d/agent.fish, dst: /usr/share/fish/vendor_completions.d/}
  - {src: dist/stage/usr/share/zsh/site-functions/_agent, dst: /usr/share/zsh/vendor-completions/, packager: deb}
  - {src: dist/stage/usr/share/zsh/site-functions/_agent, dst: /usr/share/zsh/site-functions/, packager: rpm}

scripts:
  postinstall: configs/service/postinstall.sh
  preremove: configs/service/preremove.sh
