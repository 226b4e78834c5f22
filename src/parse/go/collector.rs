//! The results of the packages that have ended.

use std::collections::HashSet;

use indexmap::IndexMap;

use crate::model::{Ending, Failure, Language, Results};
use crate::text::shell_line;

#[derive(Default)]
pub struct Collector {
    /// All but the failures.
    pub results: Results,
    /// `None` for a test that passed in a later run.
    failures: IndexMap<(String, Option<String>), Option<Failure>>,
    names: HashSet<String>,
}

impl Collector {
    /// Whether a test of this name failed in any package.
    pub fn has_failed(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    pub fn is_empty(&self) -> bool {
        self.failures.is_empty()
    }

    pub fn has_build_error(&self) -> bool {
        let mut failures = self.failures.values().flatten();
        failures.any(|failure| failure.ending == Ending::BuildError)
    }

    pub fn fail(&mut self, mut failure: Failure) {
        failure.rerun = rerun(&failure);
        self.fail_in_folder(failure);
    }

    /// Gives no command to run it again: the suite may be a folder, which `go test` would not find.
    pub fn fail_in_folder(&mut self, mut failure: Failure) {
        failure.language = Some(Language::Go);
        self.names.extend(failure.test.clone());
        let key = (failure.suite.to_string(), failure.test.clone());
        self.failures.insert(key, Some(failure));
    }

    pub fn pass_again(&mut self, package: &str, test: String) {
        if !package.is_empty() {
            let failure = self.failures.entry((package.to_owned(), Some(test)));
            failure.and_modify(|failure| *failure = None);
        }
    }

    pub fn into_results(self) -> Results {
        Results {
            failures: self.failures.into_values().flatten().collect(),
            ..self.results
        }
    }
}

fn rerun(failure: &Failure) -> Option<String> {
    let package = match failure.suite.as_str() {
        _ if failure.ending == Ending::Unnamed => return None,
        "" | "command-line-arguments" => return None,
        // It would be read as an option.
        package if package.starts_with('-') => return None,
        package => package,
    };
    let Some(test) = &failure.test else {
        return Some(shell_line(["go", "test", package]));
    };
    let is_benchmark = test.starts_with("Benchmark");
    let levels = test.split('/').map(|l| format!("^{}$", regex::escape(l)));
    let filter = levels.collect::<Vec<_>>().join("/");
    (!is_benchmark).then(|| shell_line(["go", "test", package, "-run", &filter]))
}
