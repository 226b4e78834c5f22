//! Paths, as text.

/// The path as every system but Windows spells it.
pub fn with_slashes(path: &str) -> String {
    path.replace('\\', "/")
}
