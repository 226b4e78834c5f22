//! Parses a stored JSON file, and tells one that is damaged from one that is too new.

use std::io::Read;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::model::Report;
use crate::text::as_utf8;

pub trait Versioned: DeserializeOwned {
    fn version(&self) -> u64;

    /// Restores what the JSON does not spell out.
    fn complete(self) -> Self {
        self
    }
}

/// The one field that every version of every stored JSON file has.
#[derive(Deserialize)]
pub struct AnyFile {
    #[serde(alias = "schema_version")]
    format_version: u64,
}

impl Versioned for AnyFile {
    fn version(&self) -> u64 {
        self.format_version
    }
}

impl Versioned for Report {
    fn version(&self) -> u64 {
        self.schema_version.into()
    }

    fn complete(mut self) -> Self {
        for test in &mut self.per_test_analysis {
            test.id.split_after(&test.suite);
        }
        self
    }
}

/// Reads as the rest of a sentence that begins with the file's name.
#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error("is corrupt ({0})")]
    Corrupt(serde_json::Error),
    #[error("is from a later version (format {found}, and this one reads up to {known})")]
    Later { found: u64, known: u32 },
}

pub fn parse<T: Versioned>(bytes: &[u8], known: u32) -> Result<T, Unreadable> {
    let mut json = Vec::new();
    (as_utf8(bytes).read_to_end(&mut json))
        .map_err(|error| Unreadable::Corrupt(serde_json::Error::io(error)))?;
    let parsed = serde_json::from_slice::<T>(&json);
    let found = match &parsed {
        Ok(whole) => whole.version(),
        // A later version may have another shape.
        Err(_) => serde_json::from_slice(&json).map_or(0, |file: AnyFile| file.version()),
    };
    if found > u64::from(known) {
        return Err(Unreadable::Later { found, known });
    }
    parsed.map(T::complete).map_err(Unreadable::Corrupt)
}
