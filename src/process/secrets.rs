//! The one masker of this process, which learns of secrets as settings are read.

use std::ffi::OsString;
use std::sync::{LazyLock, PoisonError, RwLock};

use crate::text::{MaskPatterns, Masker, VariableSource};

static MASKER: LazyLock<RwLock<&'static Masker>> = LazyLock::new(|| {
    let text =
        |name: OsString, value: OsString| name.into_string().ok().zip(value.into_string().ok());
    let variables = std::env::vars_os().filter_map(|(name, value)| text(name, value));
    RwLock::new(Box::leak(Box::new(Masker::new(variables))))
});

/// Masks the secrets that are known by their shape or name, those in this process's environment,
/// and those that it has been told of.
pub fn masker() -> &'static Masker {
    *MASKER.read().unwrap_or_else(PoisonError::into_inner)
}

/// From now on, the secrets among these are masked.
pub fn mask_variables(variables: Vec<(String, String)>, source: VariableSource) {
    if !variables.is_empty() {
        update(|masker| masker.with_variables(variables, source));
    }
}

/// From now on, masking follows these patterns too.
pub fn mask_patterns(patterns: &MaskPatterns) {
    if !(patterns.add.is_empty() && patterns.exempt.is_empty()) {
        update(|masker| masker.with_patterns(patterns));
    }
}

/// A masker that has been handed out may still be in use, so none is freed.
fn update(change: impl FnOnce(Masker) -> Masker) {
    let mut current = MASKER.write().unwrap_or_else(PoisonError::into_inner);
    let changed = change(Masker::clone(*current));
    if changed.knows_more_than(*current) {
        *current = Box::leak(Box::new(changed));
    }
}
