//! Compares the arguments of different runs, and joins them so that one run can stand for several.

use super::CargoArgs;
use super::args::CargoOption;
use super::options::{CHOOSING, NOT_FOR_RERUNS, PACKAGE_SELECTION, TARGET_SELECTION};

/// Options that only add packages to a run.
const WIDENING: &[&str] = &["--all", "--workspace"];

impl CargoArgs {
    /// Whether it runs every test of a suite that `other` does.
    pub fn reaches_the_tests_of(&self, other: &Self) -> bool {
        let choice = |args: &Self| args.options(|name| CHOOSING.contains(&name));
        let libtest = self.libtest();
        let has_a_filter = !libtest.filters.is_empty() || libtest.has_any(&["--skip"]);
        (!has_a_filter || self.test_words() == other.test_words())
            && (choice(self).is_empty() || choice(self) == choice(other))
    }

    /// Whether one of nextest's options leaves tests out.
    pub fn chooses_tests(&self) -> bool {
        CHOOSING.iter().any(|option| self.has(option))
    }

    /// Whether a test is built and run alike with both. Running the ignored tests too does no harm.
    pub fn has_the_configuration_of(&self, other: &Self) -> bool {
        let (own, other) = (self.configuration(), other.configuration());
        own == other || own == other.including_ignored()
    }

    /// Whether one run can stand for both: they build alike. Features do not add up, since one can
    /// hide a failure that another has alone.
    pub fn can_be_joined_with(&self, other: &Self) -> bool {
        let build = |args: &Self| args.configuration().options_only();
        build(self) == build(other)
    }

    /// Only what decides how a test is built and run, without what chooses tests.
    pub fn configuration(&self) -> Self {
        let choosing = [
            TARGET_SELECTION,
            PACKAGE_SELECTION,
            NOT_FOR_RERUNS,
            CHOOSING,
        ]
        .concat();
        Self {
            libtest: self.libtest().for_a_rerun(),
            ..self.options_only().without(&choosing)
        }
    }

    /// These options for cargo, with the filters and the test arguments of `other`.
    pub fn with_the_tests_of(&self, other: &Self) -> Self {
        Self {
            options: self.options.clone(),
            ..other.clone()
        }
    }

    /// Arguments that reach all the tests that `all` do, in these packages. They must be
    /// ones that [can be joined](Self::can_be_joined_with).
    pub fn covering(all: &[Self], packages: &[&str]) -> Self {
        let first = all.first().cloned().unwrap_or_default();
        if all.iter().all(|it| *it == first) {
            return first;
        }
        let mut args = first.configuration();
        let is_wide = |option: &&CargoOption| WIDENING.contains(&&*option.name);
        for option in all.iter().flat_map(|it| &it.options).filter(is_wide) {
            args.options
                .extend((!args.options.contains(option)).then(|| option.clone()));
        }
        if all.iter().any(|it| it.has("--package"))
            && !args.has("--workspace")
            && !args.has("--all")
        {
            packages
                .iter()
                .for_each(|it| args.push("--package", Some(it.into())));
        }
        match all
            .iter()
            .any(|it| it.libtest().has_any(&["--ignored", "--include-ignored"]))
        {
            true => args.including_ignored(),
            false => args,
        }
    }
}
