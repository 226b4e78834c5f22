//! The narrow conditions under which the base is proven to have had a failure.

use super::Facts;
use crate::model::{Ending, ErrorKind, Precedent};

pub fn precedent(facts: &Facts) -> Option<Precedent> {
    // Without an error there is nothing to tell one failure from another.
    let has_a_signature = facts.ending == Ending::Failed && facts.error != ErrorKind::Absent;
    let (again, at_base) = (facts.again, facts.at_base);
    if !has_a_signature || again.alike < again.failed || at_base.alike == 0 {
        None
    } else if facts.is_flaky() {
        (at_base.passed > 0).then_some(Precedent::Flaky)
    } else {
        // One that was flaky and now always fails has got worse.
        let is_steady = at_base.alike == at_base.runs() && at_base.runs() > 1;
        (is_steady && facts.copy_is_faithful()).then_some(Precedent::Steady)
    }
}
