-- From format 1 to format 2. current.sql says what each column means.

ALTER TABLE job RENAME COLUMN writer TO default_id;
ALTER TABLE job ADD COLUMN configured_id TEXT NOT NULL DEFAULT '';
ALTER TABLE job ADD COLUMN secret BLOB NOT NULL DEFAULT x'';
ALTER TABLE job ADD COLUMN created INTEGER NOT NULL DEFAULT 0;
ALTER TABLE job ADD COLUMN mirror INTEGER NOT NULL DEFAULT 0;
ALTER TABLE job ADD COLUMN folds_case INTEGER NOT NULL DEFAULT 0;
ALTER TABLE job ADD COLUMN folds_unicode INTEGER NOT NULL DEFAULT 0;
ALTER TABLE job ADD COLUMN upgraded INTEGER NOT NULL DEFAULT 0;
UPDATE job SET
    upgraded = unixepoch() * 1000000000,
    secret = randomblob(16),
    created = coalesce((SELECT min(began) FROM runs), 0),
    mirror = iif(json_valid(rules), json_extract(rules, '$.Mirror') IS TRUE, 0);

ALTER TABLE files RENAME COLUMN doubt TO recheck;
ALTER TABLE files ADD COLUMN version_id TEXT;
ALTER TABLE files ADD COLUMN owner TEXT;
ALTER TABLE files ADD COLUMN folded BLOB;
ALTER TABLE files ADD COLUMN confirmed INTEGER;
ALTER TABLE files ADD COLUMN departure INTEGER;
ALTER TABLE files ADD COLUMN announced INTEGER;
ALTER TABLE files ADD COLUMN inherited INTEGER;
CREATE INDEX files_unannounced ON files (gone) WHERE gone IS NOT NULL AND departure IS NOT 2;
CREATE INDEX files_inherited ON files (gone) WHERE inherited IS NOT NULL AND gone IS NOT NULL;
CREATE INDEX files_by_folded ON files (folded) WHERE folded IS NOT NULL;
CREATE INDEX files_of_others ON files (owner) WHERE owner IS NOT NULL;
CREATE INDEX files_confirmed ON files (gone) WHERE confirmed IS NOT NULL;

-- Format 1 kept only the time of a confirmation, also of one given under deletes: keep.
UPDATE files SET confirmed = 1 WHERE gone <= (SELECT confirmed FROM job WHERE mirror);
ALTER TABLE job DROP COLUMN confirmed;

ALTER TABLE volumes ADD COLUMN origin TEXT NOT NULL DEFAULT '';
ALTER TABLE volumes ADD COLUMN generation INTEGER NOT NULL DEFAULT 0;
ALTER TABLE volumes ADD COLUMN name TEXT NOT NULL DEFAULT '';
ALTER TABLE volumes ADD COLUMN target TEXT NOT NULL DEFAULT '';

ALTER TABLE strangers RENAME TO unrecorded;

CREATE TABLE etag_aliases (
    file TEXT PRIMARY KEY,
    stat TEXT NOT NULL,
    etag TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE reversed (
    found INTEGER PRIMARY KEY
) STRICT;

CREATE TABLE disputed (
    key  BLOB PRIMARY KEY,
    etag TEXT NOT NULL
) STRICT, WITHOUT ROWID;

ALTER TABLE queue RENAME COLUMN tried TO intent;
ALTER TABLE queue ADD COLUMN unlisted INTEGER;
CREATE INDEX queue_unlisted ON queue (id) WHERE unlisted IS NOT NULL;

CREATE TABLE catalog (
    journals   INTEGER NOT NULL DEFAULT 0,
    whole      INTEGER NOT NULL DEFAULT 0,
    position   BLOB,
    cutoff     INTEGER NOT NULL DEFAULT 0,
    mass_began INTEGER NOT NULL DEFAULT 0,
    mass_ended INTEGER NOT NULL DEFAULT 0,
    met        INTEGER NOT NULL DEFAULT 0,
    mass_deleted     INTEGER NOT NULL DEFAULT 0,
    mass_uncounted   INTEGER NOT NULL DEFAULT 0,
    overwrites_began INTEGER NOT NULL DEFAULT 0,
    overwrites_ended INTEGER NOT NULL DEFAULT 0,
    overwrites_files INTEGER NOT NULL DEFAULT 0
) STRICT;
INSERT INTO catalog DEFAULT VALUES;

CREATE TABLE journal (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    added   INTEGER NOT NULL,
    changed INTEGER NOT NULL,
    deleted INTEGER NOT NULL,
    bytes   INTEGER NOT NULL,
    changes BLOB NOT NULL
) STRICT;

CREATE TABLE departures (
    announced INTEGER PRIMARY KEY,
    files     INTEGER NOT NULL,
    began     INTEGER NOT NULL
) STRICT;

CREATE TABLE former_folders (
    path    BLOB NOT NULL,
    attrs   BLOB NOT NULL,
    changed INTEGER NOT NULL
) STRICT;
CREATE INDEX former_folders_by_path ON former_folders (path);

CREATE INDEX dirs_reserved ON dirs (id) WHERE instr(path, CAST('.sync-agent/' AS BLOB));

CREATE TABLE refilling (
    is_so INTEGER PRIMARY KEY
) STRICT;

ALTER TABLE queue ADD COLUMN overwrite INTEGER;
ALTER TABLE queue ADD COLUMN overwrite_of BLOB;
ALTER TABLE queue ADD COLUMN overwritten INTEGER;
CREATE INDEX queue_overwrites ON queue (overwrite) WHERE overwrite IS NOT NULL;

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

CREATE TABLE rewrites (
    step         INTEGER PRIMARY KEY,
    began        INTEGER NOT NULL,
    stored       INTEGER NOT NULL,
    old_files    INTEGER NOT NULL,
    recent_files INTEGER NOT NULL
) STRICT;
CREATE INDEX rewrites_by_stored ON rewrites (stored, old_files);

CREATE TABLE moments (
    written INTEGER PRIMARY KEY
) STRICT;

ALTER TABLE files ADD COLUMN spacing INTEGER;
ALTER TABLE queue ADD COLUMN delay TEXT;
ALTER TABLE queue ADD COLUMN backoff INTEGER;
ALTER TABLE queue ADD COLUMN overdue INTEGER;
ALTER TABLE queue ADD COLUMN urgency INTEGER NOT NULL DEFAULT 0;
ALTER TABLE queue ADD COLUMN hurried INTEGER NOT NULL DEFAULT 0;
CREATE INDEX queue_backed_off ON queue (id) WHERE backoff IS NOT NULL;
CREATE INDEX queue_by_overdue ON queue (overdue) WHERE overdue IS NOT NULL;
