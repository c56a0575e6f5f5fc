-- Format version 1. Times are Unix seconds. A cursor is its version, in four big-endian bytes, and then its data.

CREATE TABLE sensors (
    id INTEGER PRIMARY KEY,
    tenant TEXT NOT NULL,
    name TEXT NOT NULL,
    source TEXT NOT NULL,
    survey BLOB,
    tick INTEGER NOT NULL DEFAULT 0, -- counts commits, to tell which came during a read
    polled_at INTEGER,
    not_before INTEGER,
    last_error TEXT,
    UNIQUE (tenant, name)
) STRICT;

CREATE TABLE streams (
    id INTEGER PRIMARY KEY,
    sensor INTEGER NOT NULL,
    name TEXT NOT NULL,
    enabled INTEGER NOT NULL DEFAULT 1,
    has_rows INTEGER NOT NULL,
    cursor BLOB,
    caught_up_at INTEGER,
    planned_since INTEGER, -- slices exist, or existed, for all history from here on
    covered_since INTEGER, -- and have finished from here on
    live INTEGER NOT NULL DEFAULT 0,
    reconcile_stage INTEGER NOT NULL DEFAULT 0, -- idle, listing, confirming
    live_at_listing INTEGER NOT NULL DEFAULT 0,
    reconciled_at INTEGER,
    removals_refused INTEGER NOT NULL DEFAULT 0,
    UNIQUE (sensor, name)
) STRICT;

CREATE TABLE slices (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    stream INTEGER NOT NULL,
    lists_keys INTEGER NOT NULL,
    since INTEGER,
    until INTEGER,
    cursor BLOB,
    rows_left INTEGER,
    postponed INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX slices_of_stream ON slices (stream);

-- The log. It holds the only copy of each row's content.
CREATE TABLE events (
    seq INTEGER PRIMARY KEY,
    sensor INTEGER NOT NULL,
    id TEXT NOT NULL,
    is_delete INTEGER NOT NULL,
    read_at INTEGER, -- only where the body has no occurred_at
    readers TEXT,
    body TEXT NOT NULL
) STRICT;

-- One record for each source row, pointing to its current event.
CREATE TABLE entities (
    stream INTEGER NOT NULL,
    key TEXT NOT NULL,
    state INTEGER NOT NULL, -- live, withheld, gone
    changed_at INTEGER NOT NULL,
    changes INTEGER NOT NULL,
    hash INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    seq INTEGER,
    tick INTEGER NOT NULL,
    expires_at INTEGER,
    PRIMARY KEY (stream, key)
) STRICT, WITHOUT ROWID;
CREATE INDEX expiring ON entities (stream, expires_at) WHERE expires_at IS NOT NULL;

-- Finds current events by hashes of the ids and names in them. Full-text search writes in sorted
-- batches, so unlike a B-tree it costs the same at any size.
CREATE VIRTUAL TABLE terms USING fts5 (words, content = '', detail = none, columnsize = 0, tokenize = ascii);
INSERT INTO terms (terms, rank) VALUES ('automerge', 16), ('crisismerge', 64);

-- Entities as other rows' events describe them. One stands in until its own row arrives.
CREATE TABLE stand_ins (
    tenant TEXT NOT NULL,
    id TEXT NOT NULL,
    name_term INTEGER NOT NULL,
    email_term INTEGER,
    json TEXT NOT NULL,
    PRIMARY KEY (tenant, id)
) STRICT, WITHOUT ROWID;
CREATE INDEX stand_ins_by_name ON stand_ins (name_term);
CREATE INDEX stand_ins_by_email ON stand_ins (email_term) WHERE email_term IS NOT NULL;

-- Rows to fetch by key.
CREATE TABLE doubts (
    stream INTEGER NOT NULL,
    key TEXT NOT NULL,
    causes INTEGER NOT NULL,
    tick INTEGER NOT NULL,
    set_aside TEXT, -- the reason
    due INTEGER NOT NULL,
    PRIMARY KEY (stream, key)
) STRICT, WITHOUT ROWID;

-- While reconciling: the keys that the source listed, and the rows that a fetch then found absent.
CREATE TABLE listed (stream INTEGER NOT NULL, key TEXT NOT NULL, PRIMARY KEY (stream, key)) STRICT, WITHOUT ROWID;
CREATE TABLE vanished (
    stream INTEGER NOT NULL,
    key TEXT NOT NULL,
    tick INTEGER NOT NULL,
    PRIMARY KEY (stream, key)
) STRICT, WITHOUT ROWID;
