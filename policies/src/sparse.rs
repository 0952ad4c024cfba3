//! Writes a new file with holes for its blocks of zeros, so that a copy of a sparse file takes no more disk than it did.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};

const ZEROS: [u8; 4096] = [0; 4096];

/// The file must be at its end.
pub struct Sparse<'a>(pub &'a File);

impl Write for Sparse<'_> {
    /// Takes the first run of blocks that are all zeros, or of which none is.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let is_hole = bytes.starts_with(&ZEROS);
        let run = bytes.chunks(ZEROS.len()).take_while(|block| (*block == ZEROS) == is_hole).map(<[u8]>::len).sum();
        if !is_hole {
            return self.0.write(&bytes[..run]);
        }
        let end = self.0.seek(SeekFrom::Current(run as i64))?;
        self.0.set_len(end).map(|()| run)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
