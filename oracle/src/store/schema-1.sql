-- File contents by SHA-256. Those over 1 MiB are files in objects/ instead.
CREATE TABLE contents (hash BLOB NOT NULL UNIQUE, bytes BLOB NOT NULL) STRICT;

-- In the next five tables `record` is JSON. A lock's latest approval is the authority.
CREATE TABLE approvals (id INTEGER PRIMARY KEY, lock INTEGER NOT NULL, record TEXT NOT NULL) STRICT;
CREATE TABLE baselines (id INTEGER PRIMARY KEY, lock INTEGER NOT NULL, record TEXT NOT NULL) STRICT;
CREATE TABLE holdouts (id INTEGER PRIMARY KEY, lock INTEGER NOT NULL, record TEXT NOT NULL) STRICT;
CREATE TABLE attempts (id INTEGER PRIMARY KEY, lock INTEGER NOT NULL, record TEXT NOT NULL) STRICT;
CREATE TABLE checkpoints (id INTEGER PRIMARY KEY, lock INTEGER NOT NULL, record TEXT NOT NULL) STRICT;

-- Every decision. `hash` covers the entry and the hash before it. AUTOINCREMENT makes a removed tail show.
CREATE TABLE log (id INTEGER PRIMARY KEY AUTOINCREMENT, entry TEXT NOT NULL, hash BLOB NOT NULL) STRICT;

-- Whatever can be worked out again: stat caches, the mirror's ledger, the results of probes.
CREATE TABLE caches (name TEXT PRIMARY KEY, bytes BLOB NOT NULL) STRICT;
