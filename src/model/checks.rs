//! The records of `drift` and `drill`.

use serde::Serialize;

use super::{Class, Location};

/// Where the tests and the specification have come apart.
#[derive(Default, Serialize)]
pub struct Drift {
    pub clauses: usize,
    pub links: usize,
    pub clauses_without_test: Vec<UntestedClause>,
    pub links_without_clause: Vec<ClauseLink>,
    pub defined_twice: Vec<DuplicateClause>,
}

impl Drift {
    pub fn findings(&self) -> usize {
        self.clauses_without_test.len() + self.links_without_clause.len() + self.defined_twice.len()
    }
}

#[derive(Serialize)]
pub struct UntestedClause {
    pub id: String,
    pub clause: String,
    pub location: Location,
}

#[derive(Serialize)]
pub struct ClauseLink {
    pub id: String,
    pub test: String,
    pub location: Location,
}

#[derive(Serialize)]
pub struct DuplicateClause {
    pub id: String,
    pub locations: Vec<Location>,
}

/// What became of the failures that were planted.
#[derive(Serialize)]
pub struct Drill {
    pub passed: bool,
    pub run_is_red: bool,
    pub checks: Vec<DrillCheck>,
}

#[derive(Serialize)]
pub struct DrillCheck {
    pub test: &'static str,
    pub expected: Class,
    /// Null if the failure was not reported.
    pub found: Option<Class>,
    pub rule: Option<String>,
}
