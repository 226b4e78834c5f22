//! The files of each version that is compared.

use std::path::PathBuf;

use super::experiment::Version;
use crate::model::Base;

/// `T` holds one version's files.
pub struct Versions<T> {
    pub base: Base,
    /// From the repository's root.
    pub workspace: PathBuf,
    pub working: T,
    pub at_base: T,
    pub old_tests_on_new_code: T,
    pub new_tests_on_old_code: T,
}

impl<T: PartialEq> Versions<T> {
    pub fn tree(&self, version: Version) -> &T {
        match version {
            Version::Tested | Version::Copy | Version::BothMarked => &self.working,
            Version::Base | Version::CleanBase => &self.at_base,
            Version::OldTestsOnNewCode => &self.old_tests_on_new_code,
            Version::NewTestsOnOldCode => &self.new_tests_on_old_code,
        }
    }

    /// The first version that is run in a copy and has exactly these files.
    pub fn version_with(&self, tree: &T) -> Option<Version> {
        let in_order = [
            Version::Copy,
            Version::Base,
            Version::OldTestsOnNewCode,
            Version::NewTestsOnOldCode,
        ];
        in_order
            .into_iter()
            .find(|&version| self.tree(version) == tree)
    }

    /// The version whose results stand for this one's. If the change is all in the tests, or all in
    /// the product, each half of it gives files that have been tried already.
    pub fn twin_of(&self, version: Version) -> Option<Version> {
        let is_a_half = matches!(
            version,
            Version::OldTestsOnNewCode | Version::NewTestsOnOldCode
        );
        match self.version_with(self.tree(version))? {
            twin @ (Version::Copy | Version::Base) if is_a_half => Some(twin),
            _ => None,
        }
    }
}
