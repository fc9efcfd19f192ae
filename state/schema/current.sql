-- The present format, in which a new state is made. The numbered scripts bring an
-- older state to it, and a test holds that both ways give the same tables.
--
-- Paths, names and keys are BLOBs: they are bytes, not text. Times are Unix
-- nanoseconds unless a comment says otherwise.

CREATE TABLE job (
    name          TEXT NOT NULL,
    source        TEXT NOT NULL,
    destination   TEXT NOT NULL,
    scope         TEXT NOT NULL,
    default_id    TEXT NOT NULL,              -- made from the host, the source and the destination
    naming        TEXT NOT NULL,              -- the nameEncoding behind files.key
    rules         TEXT NOT NULL DEFAULT '',   -- JSON: the filters of the last run, for agent explain
    scanned       INTEGER NOT NULL DEFAULT 0,
    audited       INTEGER NOT NULL DEFAULT 0,
    executions    INTEGER NOT NULL DEFAULT 0, -- runs that a schedule has started
    configured_id TEXT NOT NULL DEFAULT '',   -- the last run's jobId
    secret        BLOB NOT NULL DEFAULT x'',  -- makes the keys of the agent's own objects unguessable
    created       INTEGER NOT NULL DEFAULT 0,
    mirror        INTEGER NOT NULL DEFAULT 0, -- the last run had deletes: mirror
    folds_case    INTEGER NOT NULL DEFAULT 0, -- an entry.Answer about the destination
    folds_unicode INTEGER NOT NULL DEFAULT 0,
    upgraded      INTEGER NOT NULL DEFAULT 0  -- when it was migrated from format 1
) STRICT;

-- Kept by the triggers below, so that status never scans. Directories are not counted.
CREATE TABLE counts (
    change        INTEGER NOT NULL DEFAULT 0, -- rises with every commit
    files         INTEGER NOT NULL DEFAULT 0,
    bytes         INTEGER NOT NULL DEFAULT 0,
    orphans       INTEGER NOT NULL DEFAULT 0,
    waiting       INTEGER NOT NULL DEFAULT 0,
    waiting_bytes INTEGER NOT NULL DEFAULT 0,
    failed        INTEGER NOT NULL DEFAULT 0  -- directories too
) STRICT;
INSERT INTO counts DEFAULT VALUES;

-- The index: what is at the destination. ------------------------------------

CREATE TABLE dirs (
    id      INTEGER PRIMARY KEY,
    path    BLOB NOT NULL UNIQUE, -- ends in a slash, but for the root, which is empty
    parent  INTEGER,
    summary BLOB                  -- of its records, if it is known: see summary.go
) STRICT;
CREATE INDEX dirs_by_parent ON dirs (parent, path);
CREATE INDEX dirs_reserved ON dirs (id) WHERE instr(path, CAST('.sync-agent/' AS BLOB));

-- A directory's own record is in that directory, under the empty name.
CREATE TABLE files (
    dir        INTEGER NOT NULL,
    name       BLOB NOT NULL,
    version    BLOB NOT NULL,    -- the source's entry but for size and inode, packed by codec.go
    recheck    INTEGER NOT NULL, -- an entry.Recheck
    gone       INTEGER,          -- when the source was found not to have it
    size       INTEGER NOT NULL,
    inode      INTEGER,          -- finds a renamed file, and a file's other names
    key        BLOB,             -- only where it is not the path
    etag       ANY,              -- 16 bytes if it is an MD5 in lower case, else text; NULL without an object
    checksum   BLOB,             -- the algorithm's number, then the sum unless that is the etag
    uploaded   INTEGER NOT NULL, -- Unix seconds
    part_size  INTEGER NOT NULL,
    digests    BLOB,             -- 16 bytes a part
    target     BLOB,             -- of a link
    version_id TEXT,             -- of the object, where the bucket keeps versions
    owner      TEXT,             -- the job that wrote the object, only where it is another
    folded     BLOB,             -- the key as the destination folds it, only where that differs
    confirmed  INTEGER,          -- 1 once a user has allowed the gone path's deletion
    departure  INTEGER,          -- how far the gone path's departure has got: see departures.go
    announced  INTEGER,          -- when the departure was announced, if it has been
    inherited  INTEGER,          -- 1 if it came from a catalog, and the source has not been seen to have it
    spacing    INTEGER,          -- for how many nanoseconds the next change of a busy file may wait
    PRIMARY KEY (dir, name)
) STRICT, WITHOUT ROWID;
CREATE INDEX files_by_inode ON files (inode) WHERE inode IS NOT NULL;
CREATE INDEX files_by_key ON files (key) WHERE key IS NOT NULL;
CREATE INDEX files_by_gone ON files (gone) WHERE gone IS NOT NULL;
CREATE INDEX files_by_folded ON files (folded) WHERE folded IS NOT NULL;
CREATE INDEX files_unannounced ON files (gone) WHERE gone IS NOT NULL AND departure IS NOT 2;
CREATE INDEX files_inherited ON files (gone) WHERE inherited IS NOT NULL AND gone IS NOT NULL;
CREATE INDEX files_of_others ON files (owner) WHERE owner IS NOT NULL;
CREATE INDEX files_confirmed ON files (gone) WHERE confirmed IS NOT NULL;

CREATE TRIGGER file_added AFTER INSERT ON files WHEN new.name != x'' BEGIN
    UPDATE counts SET files = files + 1, bytes = bytes + new.size;
END;
CREATE TRIGGER file_changed AFTER UPDATE OF size, gone ON files WHEN new.name != x'' BEGIN
    UPDATE counts SET bytes = bytes + new.size - old.size,
        orphans = orphans + (new.gone IS NOT NULL) - (old.gone IS NOT NULL);
END;
CREATE TRIGGER file_removed AFTER DELETE ON files WHEN old.name != x'' BEGIN
    UPDATE counts SET files = files - 1, bytes = bytes - old.size, orphans = orphans - (old.gone IS NOT NULL);
END;

-- Objects that the last listing found and that this job has no record of.
CREATE TABLE unrecorded (
    key      BLOB PRIMARY KEY, -- as the destination folds it
    size     INTEGER NOT NULL,
    etag     TEXT NOT NULL,
    modified INTEGER NOT NULL -- Unix seconds
) STRICT, WITHOUT ROWID;

-- Objects that were found in a recorded one's place. Each is a conflict for as long as it is there.
CREATE TABLE disputed (
    key  BLOB PRIMARY KEY,
    etag TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- Files in a destination directory whose ctime the job has moved, by adding or removing a hard link.
CREATE TABLE etag_aliases (
    file TEXT PRIMARY KEY, -- its inode, size and mtime
    stat TEXT NOT NULL,    -- the ETag that its stat gives now
    etag TEXT NOT NULL     -- the one that its records have
) STRICT, WITHOUT ROWID;

-- Has a row once the source's objects have shown that they were made from the destination's files.
CREATE TABLE reversed (
    found INTEGER PRIMARY KEY
) STRICT;

-- Has a row from when a destination directory was found empty until a pass over the source has ended.
CREATE TABLE refilling (
    is_so INTEGER PRIMARY KEY
) STRICT;

-- The queue: what is waiting. -----------------------------------------------

CREATE TABLE queue (
    id       INTEGER PRIMARY KEY, -- rises with since
    dir      BLOB NOT NULL,
    name     BLOB NOT NULL,
    change   INTEGER NOT NULL,    -- renewed by every notice; only work begun after it may clear the row
    reason   INTEGER NOT NULL,
    size     INTEGER NOT NULL,
    since    INTEGER NOT NULL,
    due      INTEGER NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0,
    inode    INTEGER,             -- holds back the deletion of this file's old name
    intent   BLOB,                -- a key that may have been written without being recorded
    cause    TEXT,                -- of the last failure
    cure     TEXT,
    unlisted INTEGER,             -- 1 if a scan could not see what is there, which holds all deletions
    overwrite    INTEGER,         -- an entry.OverwriteStage, for an old file that has changed
    overwrite_of BLOB,            -- the version that was found to have other bytes
    overwritten  INTEGER,         -- when it got them
    delay    TEXT,                -- why its last worker put it off
    backoff  INTEGER,             -- an entry.Backoff, if that is because it is busy
    overdue  INTEGER,             -- when that delay is longer than the settings explain
    urgency  INTEGER NOT NULL DEFAULT 0, -- an entry.Urgency
    hurried  INTEGER NOT NULL DEFAULT 0, -- when it was last given one
    UNIQUE (dir, name)
) STRICT;
CREATE INDEX queue_by_due ON queue (due);
CREATE INDEX queue_by_inode ON queue (inode) WHERE inode IS NOT NULL;
CREATE INDEX queue_failed ON queue (id) WHERE cause IS NOT NULL;
CREATE INDEX queue_unlisted ON queue (id) WHERE unlisted IS NOT NULL;
CREATE INDEX queue_backed_off ON queue (id) WHERE backoff IS NOT NULL;
CREATE INDEX queue_by_overdue ON queue (overdue) WHERE overdue IS NOT NULL;
CREATE INDEX queue_missing ON queue (due) WHERE reason > 0;

CREATE TRIGGER task_added AFTER INSERT ON queue WHEN new.name != x'' BEGIN
    UPDATE counts SET waiting = waiting + 1, waiting_bytes = waiting_bytes + max(new.size, 0);
END;
CREATE TRIGGER task_changed AFTER UPDATE OF size, cause ON queue BEGIN
    UPDATE counts SET waiting_bytes = waiting_bytes + max(new.size, 0) - max(old.size, 0),
        failed = failed + (new.cause IS NOT NULL) - (old.cause IS NOT NULL);
END;
CREATE TRIGGER task_removed AFTER DELETE ON queue BEGIN
    UPDATE counts SET waiting = waiting - (old.name != x''), waiting_bytes = waiting_bytes - max(old.size, 0),
        failed = failed - (old.cause IS NOT NULL);
END;

-- The brake on mass change. -------------------------------------------------

CREATE INDEX queue_overwrites ON queue (overwrite) WHERE overwrite IS NOT NULL;

-- How many rows of the queue are at each stage.
CREATE TABLE overwrite_stages (
    stage INTEGER PRIMARY KEY,
    files INTEGER NOT NULL
) STRICT;

CREATE TRIGGER overwrite_changed AFTER UPDATE OF overwrite ON queue WHEN new.overwrite IS NOT old.overwrite BEGIN
    UPDATE overwrite_stages SET files = files - 1 WHERE stage = old.overwrite;
    INSERT INTO overwrite_stages SELECT new.overwrite, 1 WHERE new.overwrite IS NOT NULL ON CONFLICT DO UPDATE SET files = files + 1;
END;
CREATE TRIGGER overwrite_removed AFTER DELETE ON queue WHEN old.overwrite IS NOT NULL BEGIN
    UPDATE overwrite_stages SET files = files - 1 WHERE stage = old.overwrite;
END;

-- The files whose objects got other bytes in the last day, without confirmation: see rewrites.go.
CREATE TABLE rewrites (
    step         INTEGER PRIMARY KEY,
    began        INTEGER NOT NULL,
    stored       INTEGER NOT NULL,
    old_files    INTEGER NOT NULL,
    recent_files INTEGER NOT NULL
) STRICT;
CREATE INDEX rewrites_by_stored ON rewrites (stored, old_files);

-- The times of the catalog's recent heads, to name the last one before a mass change.
CREATE TABLE moments (
    written INTEGER PRIMARY KEY
) STRICT;

-- Open multipart uploads. ---------------------------------------------------

CREATE TABLE uploads (
    path      BLOB PRIMARY KEY,
    version   BLOB NOT NULL,
    key       BLOB NOT NULL,
    upload_id TEXT NOT NULL,
    token     TEXT NOT NULL,
    algorithm INTEGER NOT NULL,
    part_size INTEGER NOT NULL,
    began     INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE parts (
    path     BLOB NOT NULL,
    number   INTEGER NOT NULL,
    size     INTEGER NOT NULL,
    etag     TEXT NOT NULL,
    checksum BLOB,
    digest   BLOB NOT NULL,
    source_sum BLOB, -- of a download, to check it against its source
    PRIMARY KEY (path, number)
) STRICT, WITHOUT ROWID;

-- The catalog. --------------------------------------------------------------

CREATE TABLE catalog (
    journals   INTEGER NOT NULL DEFAULT 0, -- the job keeps a catalog
    whole      INTEGER NOT NULL DEFAULT 0, -- that and the journal have all of the index
    position   BLOB,                       -- where its writer has left off
    cutoff     INTEGER NOT NULL DEFAULT 0, -- when its latest departures were known
    mass_began INTEGER NOT NULL DEFAULT 0, -- a mass departure that nobody has confirmed
    mass_ended INTEGER NOT NULL DEFAULT 0,
    met        INTEGER NOT NULL DEFAULT 0, -- the job's source has had a catalog
    mass_deleted     INTEGER NOT NULL DEFAULT 0, -- those of its files that were not just renamed
    mass_uncounted   INTEGER NOT NULL DEFAULT 0, -- that may have risen
    overwrites_began INTEGER NOT NULL DEFAULT 0, -- a mass overwrite that nobody has confirmed, and that went through
    overwrites_ended INTEGER NOT NULL DEFAULT 0,
    overwrites_files INTEGER NOT NULL DEFAULT 0
) STRICT;
INSERT INTO catalog DEFAULT VALUES;

CREATE TABLE journal (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    added   INTEGER NOT NULL, -- these four are an entry.Activity
    changed INTEGER NOT NULL,
    deleted INTEGER NOT NULL,
    bytes   INTEGER NOT NULL,
    changes BLOB NOT NULL -- packed entry.Changes
) STRICT;

-- Those that were announced in the last day, and not confirmed.
CREATE TABLE departures (
    announced INTEGER PRIMARY KEY,
    files     INTEGER NOT NULL,
    began     INTEGER NOT NULL -- when the first of them was found gone
) STRICT;

-- What folders were like before they were opened up: see closed.go.
CREATE TABLE former_folders (
    path    BLOB NOT NULL,
    attrs   BLOB NOT NULL,
    changed INTEGER NOT NULL
) STRICT;
CREATE INDEX former_folders_by_path ON former_folders (path);

-- The rest. -----------------------------------------------------------------

-- The file systems of the source, so that an unmounted one is not read as emptied.
-- Those of a destination directory are here too, under their absolute paths.
CREATE TABLE volumes (
    path        BLOB PRIMARY KEY,
    file_system TEXT NOT NULL,
    inode       INTEGER NOT NULL,
    mounted     INTEGER NOT NULL,
    origin      TEXT NOT NULL DEFAULT '', -- of a read-only snapshot: the volume that it was made of
    generation  INTEGER NOT NULL DEFAULT 0,
    name        TEXT NOT NULL DEFAULT '', -- stands in for file_system and inode where those do not last
    target      TEXT NOT NULL DEFAULT '' -- of the root: the folder to which the source's path led
) STRICT, WITHOUT ROWID;

CREATE TABLE deletions (
    hour  INTEGER PRIMARY KEY, -- since the epoch
    files INTEGER NOT NULL
) STRICT;

CREATE TABLE runs (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    started_by TEXT NOT NULL,
    began     INTEGER NOT NULL,
    ended     INTEGER NOT NULL DEFAULT 0,
    counts    TEXT NOT NULL DEFAULT '{}', -- JSON, as in the summary
    error     TEXT NOT NULL DEFAULT ''
) STRICT;

-- What the servers at the job's ends have been found to need: see quirks.go.
CREATE TABLE quirks (
    remote TEXT PRIMARY KEY,
    found  INTEGER NOT NULL,
    quirks TEXT NOT NULL -- JSON: an entry.Quirks
) STRICT, WITHOUT ROWID;
