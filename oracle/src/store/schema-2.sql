-- With `is_list`, the content may be of any size, and `bytes` are the ids of its pieces: each as its difference from
-- the one before, in a zigzag varint.
ALTER TABLE contents ADD COLUMN is_list INTEGER NOT NULL DEFAULT 0;
CREATE TABLE pieces (id INTEGER PRIMARY KEY, hash BLOB NOT NULL UNIQUE, bytes BLOB NOT NULL) STRICT;
