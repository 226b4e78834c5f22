//! Keeps the contents of files out of memory, and out of anybody's reach.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

/// A temporary file with no name, to which contents are appended.
///
/// It may hold secrets, and the system frees it however this program ends.
#[derive(Debug, Default)]
pub struct Spool(Mutex<Option<File>>);

impl Spool {
    /// Has `write` append something, and returns where that is.
    pub fn append(
        &self,
        write: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> io::Result<Range<u64>> {
        let mut file = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let file = match &mut *file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        let start = file.seek(SeekFrom::End(0))?;
        write(file)?;
        Ok(start..file.stream_position()?)
    }

    pub fn copy(&self, range: &Range<u64>, to: &mut impl Write) -> io::Result<()> {
        let mut file = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(file) = &mut *file {
            file.seek(SeekFrom::Start(range.start))?;
            io::copy(&mut file.take(range.end - range.start), to)?;
        }
        Ok(())
    }
}
