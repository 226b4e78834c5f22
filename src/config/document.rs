//! A TOML file's text, and errors that point into it.

use std::io;
use std::path::PathBuf;

use serde::de::DeserializeOwned;

use super::ConfigError;
use crate::text::as_utf8;

pub(super) struct Document {
    path: PathBuf,
    text: String,
}

impl Document {
    /// Reads UTF-8, or UTF-16 with a byte order mark, with any line ends.
    pub fn decode(path: PathBuf, bytes: &[u8]) -> Result<Self, ConfigError> {
        let text = io::read_to_string(as_utf8(bytes))
            .map_err(|cause| ConfigError::unreadable(&path, &cause))?;
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        Ok(Self { path, text })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn deserialize<T: DeserializeOwned>(&self) -> Result<T, ConfigError> {
        toml::from_str(&self.text).map_err(|error| {
            let offset = error.span().map_or(0, |span| span.start);
            self.error_at(offset, error.message().trim())
        })
    }

    pub fn error(&self, offset: usize, problem: &str, fix: &str) -> ConfigError {
        self.error_at(offset, &format!("{problem}\n  fix: {fix}"))
    }

    fn error_at(&self, offset: usize, message: &str) -> ConfigError {
        let (path, line) = (self.path.display(), self.line_of(offset));
        ConfigError(format!("{path}:{line}: {message}"))
    }

    pub fn line_of(&self, offset: usize) -> usize {
        let before = self.text.bytes().take(offset);
        before.filter(|&byte| byte == b'\n').count() + 1
    }
}
