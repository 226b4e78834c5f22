//! Paths as the disk resolves them, and as they are stored.

use std::borrow::Borrow;
use std::ops::Deref;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use etcetera::base_strategy::{BaseStrategy, Xdg, choose_native_strategy};
use serde::{Deserialize, Serialize};

use super::platform::path_from_bytes;

/// Where the user's programs keep their caches. `XDG_CACHE_HOME` counts on macOS too.
pub fn user_cache_dir() -> Option<PathBuf> {
    let named = std::env::var_os("XDG_CACHE_HOME");
    if cfg!(unix) && named.is_some_and(|folder| Path::new(&folder).is_absolute()) {
        return Some(Xdg::new().ok()?.cache_dir());
    }
    Some(choose_native_strategy().ok()?.cache_dir())
}

/// The absolute path, with the links resolved in as much of it as exists.
pub fn resolved(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    for existing in path.ancestors() {
        if let (Ok(mut real), Ok(rest)) =
            (dunce::canonicalize(existing), path.strip_prefix(existing))
        {
            real.extend(rest);
            return real;
        }
    }
    path
}

/// The same, except that a link at the very end stays a link.
pub fn resolved_above(path: &Path) -> PathBuf {
    match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) if parent != Path::new("") => resolved(parent).join(name),
        _ => resolved(path),
    }
}

/// A path that can be a key in JSON, even if it is not UTF-8.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct StoredPath(PathBuf);

/// No path has this character, so it can mark one that is written in Base64.
const ENCODED: char = '\0';

impl From<StoredPath> for String {
    fn from(path: StoredPath) -> Self {
        match path.0.into_os_string().into_string() {
            Ok(text) => text,
            Err(raw) => format!(
                "{ENCODED}{}",
                BASE64_STANDARD.encode(raw.as_encoded_bytes())
            ),
        }
    }
}

impl From<String> for StoredPath {
    fn from(text: String) -> Self {
        match text
            .strip_prefix(ENCODED)
            .map(|rest| BASE64_STANDARD.decode(rest))
        {
            Some(Ok(bytes)) => Self(path_from_bytes(&bytes)),
            _ => Self(text.into()),
        }
    }
}

impl From<&Path> for StoredPath {
    fn from(path: &Path) -> Self {
        Self(path.to_owned())
    }
}

impl From<PathBuf> for StoredPath {
    fn from(path: PathBuf) -> Self {
        Self(path)
    }
}

impl Deref for StoredPath {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.0
    }
}

impl Borrow<Path> for StoredPath {
    fn borrow(&self) -> &Path {
        &self.0
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn any_path_comes_back_from_json() {
        for bytes in [&b"src/caf\xc3\xa9.rs"[..], b"src/caf\xe9.rs"] {
            let path = StoredPath::from(path_from_bytes(bytes));
            let json = serde_json::to_string(&path).unwrap();
            assert_eq!(serde_json::from_str::<StoredPath>(&json).unwrap(), path);
        }
    }
}
