-- From format 2 to format 3.

CREATE TABLE quirks (
    remote TEXT PRIMARY KEY,
    found  INTEGER NOT NULL,
    quirks TEXT NOT NULL
) STRICT, WITHOUT ROWID;

ALTER TABLE parts ADD COLUMN source_sum BLOB;
