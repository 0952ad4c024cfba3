-- With `is_list`, `bytes` are the ids of the content's pieces, four bytes each, little-endian. It may be of any size.
ALTER TABLE contents ADD COLUMN is_list INTEGER NOT NULL DEFAULT 0;
CREATE TABLE pieces (id INTEGER PRIMARY KEY, hash BLOB NOT NULL UNIQUE, bytes BLOB NOT NULL) STRICT;
