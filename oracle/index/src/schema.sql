-- `content` is a source file's facts as JSON, or a config file's text. `stamp` is what stat said, if that can be relied on.
CREATE TABLE files (id INTEGER PRIMARY KEY, path BLOB NOT NULL UNIQUE, stamp BLOB, hash BLOB NOT NULL, flaw TEXT,
    symbols INTEGER NOT NULL) STRICT;
CREATE TABLE contents (file INTEGER PRIMARY KEY, content TEXT NOT NULL) STRICT;

-- A source file's calls, one line for each name that it calls.
CREATE TABLE calls (file INTEGER PRIMARY KEY, lines TEXT NOT NULL) STRICT;

-- Which files define a name (role 0), call it (1), import it under another (2), or import it at all (3).
CREATE TABLE names (name TEXT NOT NULL, role INTEGER NOT NULL, file INTEGER NOT NULL,
    PRIMARY KEY (name, role, file)) STRICT, WITHOUT ROWID;

-- A row's id is its file's, shifted left by 20, plus the symbol's index.
CREATE VIRTUAL TABLE search USING fts5(name, place, signature, tokenize = 'porter unicode61');
