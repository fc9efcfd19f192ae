# sync-agent. Try it with: agent sync --once --dry-run --config THIS_FILE
# Commented settings show their defaults. ${NAME} is read from the environment.

# stateDir: /var/lib/sync-agent   # for root; otherwise under XDG_STATE_HOME
# logFormat: text                 # or json

remotes:
  archive:
    provider: aws                 # or cos, oss, obs, jd, bos, qiniu, minio, ceph, seaweedfs, r2, b2, gcs, wasabi, digitalocean, hetzner, generic
    region: us-east-1
    # endpoint: https://s3.example.com
    # Without keys here, credentials are found as the AWS CLI finds them.
    # accessKeyId: ${ARCHIVE_KEY_ID}
    # secretAccessKey: ${ARCHIVE_SECRET_KEY}

jobs:
  - name: projects
    source: /srv/projects
    destination: archive://my-bucket/projects   # or a list of them

    # In gitignore syntax, from the source's root. Quote each pattern.
    excludes:
      - ".snapshot/"
      - "lost+found/"
      # Usual for a Samba share. Take the # off those that you need no copy of.
      # - ".recycle/"        # deleted files, with vfs_recycle
      # - "$RECYCLE.BIN/"    # the same, from Windows
      # - ".snapshots/"      # previous versions, with shadow_copy2
      # - "~$*"              # Microsoft Office's lock files
      # - ".~lock.*#"        # LibreOffice's
      # - "Thumbs.db"        # Explorer's thumbnails
      # - ".DS_Store"        # Finder's window settings
    # excludeFrom: []
    # includes: []                           # only files that match
    # ignoreModifiedTimeLessThanSeconds: 0   # younger files wait
    # symlinks: keep                         # or skip, follow

    # overwrite: safe     # replaces all but newer objects that others wrote; or always, newer, never
    # deletes: keep       # mirror carries deletions over
    # maxDeletes: 10%     # more in a day wait for agent confirm-deletes
    # maxOverwrites: 10%  # more old files rewritten in a day are a mass change
    # deleteDelay: 10m

    # settle: 1s          # quiet time before a changed file is sent
    # maxLag: 15m         # the longest that the changes of a busy file wait
    # rescanInterval: 1h
    # auditInterval: 24h

    # Examples; by default a job watches, at any hour and at full speed.
    # window: ["22:00-06:00"]
    # timeZone: Europe/Berlin
    # bandwidth: ["Mon-Fri 08:00-18:00 2MiB/s", "20MiB/s"]
    # schedule: "30 2 * * *"
    # notifyCommand: [/usr/local/bin/alert]
    # record: /var/log/sync-agent/projects.jsonl

    # headers: [{pattern: "*.html", Cache-Control: no-cache}]
    # storageClass: STANDARD
    # serverSideEncryption: AES256
