-- Times are nanoseconds since the Unix epoch. seq orders a session's rows in
-- events and usage together.

CREATE TABLE sessions (
    n       INTEGER PRIMARY KEY,
    id      TEXT NOT NULL UNIQUE,
    repo    TEXT NOT NULL,
    title   TEXT NOT NULL,
    created INTEGER NOT NULL,
    updated INTEGER NOT NULL,
    status  TEXT NOT NULL,
    hosted  INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE events (
    session      INTEGER NOT NULL REFERENCES sessions,
    seq          INTEGER NOT NULL,
    time         INTEGER NOT NULL,
    type         TEXT NOT NULL,
    role         TEXT NOT NULL,
    delegation   TEXT NOT NULL,
    conversation TEXT NOT NULL,
    body         TEXT NOT NULL
) STRICT;

-- Holds every column that a filter tests, so that only wanted bodies are read.
CREATE INDEX events_in_order ON events (session, seq, type, delegation, conversation);

CREATE TABLE usage (
    session      INTEGER NOT NULL REFERENCES sessions,
    seq          INTEGER NOT NULL,
    time         INTEGER NOT NULL,
    role         TEXT NOT NULL,
    delegation   TEXT NOT NULL,
    conversation TEXT NOT NULL,
    provider     TEXT NOT NULL,
    model        TEXT NOT NULL,
    purpose      TEXT NOT NULL,
    tier         TEXT NOT NULL,
    input        INTEGER NOT NULL,
    cache_read   INTEGER NOT NULL,
    write_short  INTEGER NOT NULL,
    write_long   INTEGER NOT NULL,
    output       INTEGER NOT NULL,
    reasoning    INTEGER NOT NULL,
    cost_usd     REAL, -- NULL if the model has no price
    seconds      REAL NOT NULL,
    regional     INTEGER NOT NULL,
    estimated    INTEGER NOT NULL,
    subscription INTEGER NOT NULL,
    PRIMARY KEY (session, seq)
) STRICT, WITHOUT ROWID;

CREATE TABLE checkpoints (
    session INTEGER NOT NULL REFERENCES sessions,
    key     TEXT NOT NULL,
    data    TEXT NOT NULL,
    PRIMARY KEY (session, key)
) STRICT;
