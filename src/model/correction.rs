use jiff::civil::Date;

use super::{Cause, Class, TestId};

/// A person's correction of one failure. It gives a class, a cause or both.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Override {
    pub test: TestId,
    /// How it failed. Another failure of the same test is judged afresh.
    pub signature: String,
    pub class: Option<Class>,
    pub cause: Option<Cause>,
    pub why: String,
    pub date: Option<Date>,
}
