//! Causes and excuses, in words and in order.

use crate::model::{Allowance, Cause};

pub fn rank(cause: Option<Cause>) -> u8 {
    match cause {
        Some(Cause::ProductBug) => 0,
        Some(Cause::Mixed) => 1,
        Some(Cause::TestBug) => 2,
        Some(Cause::Unknown) | None => 3,
        Some(Cause::SpecMismatch) => 4,
        Some(Cause::Flaky) => 5,
        Some(Cause::Infrastructure) => 6,
        Some(Cause::NoBug) => 7,
    }
}

pub fn in_words(cause: Cause) -> &'static str {
    match cause {
        Cause::ProductBug => "product bug",
        Cause::TestBug => "test bug",
        Cause::SpecMismatch => "specification mismatch",
        Cause::Infrastructure => "infrastructure",
        Cause::Flaky => "flaky",
        Cause::NoBug => "no bug",
        Cause::Mixed => "mixed",
        Cause::Unknown => "cause unknown",
    }
}

pub fn allowed(allowance: Allowance) -> &'static str {
    match allowance {
        Allowance::Flaky => "allowed as flaky",
        Allowance::Preexisting => "allowed as preexisting",
        Allowance::Freeze => "allowed by its freeze",
        Allowance::Approved => "approved",
        Allowance::Review => "left to the reviewer",
    }
}
