//! Digests of files, remembered by their stamps, so that an unchanged file is not read again.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_128;

use super::{Stamp, StoredPath};

/// With more, the list would cost more to read than the files.
const MAX_REMEMBERED: usize = 20_000;
/// A smaller file is read as quickly as it is looked up.
const SMALLEST_REMEMBERED: u64 = 32 << 10;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Digests(BTreeMap<StoredPath, (Stamp, String)>);

impl Digests {
    /// The digest of the file as it was when it had this stamp. `None` if it has changed since.
    pub fn of(&mut self, file: &Path, stamp: Stamp) -> Option<String> {
        if let Some((known, digest)) = self.0.get(file)
            && *known == stamp
        {
            return Some(digest.clone());
        }
        let is_settled = stamp.is_settled();
        let digest = hash(file).ok()?;
        if Stamp::at(file) != Some(stamp) {
            return None;
        }
        if is_settled && stamp.len() >= SMALLEST_REMEMBERED && self.0.len() < MAX_REMEMBERED {
            self.0.insert(file.into(), (stamp, digest.clone()));
        }
        Some(digest)
    }

    /// Forgets the files that have changed or gone.
    pub fn tidy(&mut self) {
        self.0
            .retain(|file, (stamp, _)| Stamp::at(file) == Some(*stamp));
    }
}

/// Test binaries are large, and nobody forges one. So the hash is quick, and not cryptographic.
fn hash(file: &Path) -> io::Result<String> {
    let mut file = BufReader::with_capacity(1 << 16, File::open(file)?);
    let mut hasher = XxHash3_128::new();
    loop {
        let block = file.fill_buf()?;
        if block.is_empty() {
            return Ok(format!("{:032x}", hasher.finish_128()));
        }
        hasher.write(block);
        let length = block.len();
        file.consume(length);
    }
}
