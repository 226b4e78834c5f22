//! Decides which failures do not fail the run. Nothing else may turn red into green.
//!
//! Each way is one that a person has written down: `--allow`, a freeze, `--approve` or `--lenient`.

#[cfg(test)]
mod tests;

use jiff::civil::Date;

use crate::model::{
    Allowance, Case, Ending, Evidence, Freeze, Inventory, Level, Precedent, Ruling, Strength,
    TestRounds,
};

/// How many failures in a row `--diagnose` takes for a steady one.
const STEADY_FAILURES: usize = 10;

pub struct Policy<'a> {
    /// What `--allow` names.
    pub allow: &'a [Allowance],
    pub inventory: &'a Inventory,
    pub today: Date,
    /// Whether `--approve` has the digest of the gate's findings.
    pub is_approved: bool,
    /// Whether `--lenient` was given.
    pub is_lenient: bool,
    /// Tests that were left unrun cannot be excused, so then none is.
    pub ran_everything: bool,
}

impl Policy<'_> {
    pub fn excuse(&self, case: &Case) -> Ruling {
        if case.failure.ending == Ending::Rejected {
            let is_for_review = self.is_lenient && case.level == Some(Level::Review);
            return Ruling {
                allowed: self
                    .is_approved
                    .then_some(Allowance::Approved)
                    .or(is_for_review.then_some(Allowance::Review)),
                evidence: Vec::new(),
            };
        }
        let placement = self.inventory.get(&case.id);
        let freeze = (placement.and_then(|it| it.freeze.as_ref())).map(|it| self.covers(it, case));
        let is_frozen = freeze.as_ref().is_some_and(Result::is_ok);
        let allowed = (self.by_precedent(case)).or(is_frozen.then_some(Allowance::Freeze));
        let evidence = |source: &str, detail| Evidence {
            strength: Strength::Output,
            source: source.to_owned(),
            detail,
        };
        let mut ruling = Ruling {
            allowed: allowed.filter(|_| self.ran_everything),
            evidence: Vec::from_iter(freeze.map(|(Ok(it) | Err(it))| evidence("freeze", it))),
        };
        // An excuse covers a test's failure, and nothing else that the suite's exit code says.
        if let Some(code) = case.failure.exit_code
            && ruling.allowed.take().is_some()
        {
            let detail = format!("it is not excused, since its suite exited with {code}");
            ruling.evidence.push(evidence("exit code", detail));
        }
        if let (Some(rounds), Some(allowance)) = (&case.rounds, ruling.allowed)
            && let Some(reason) = objection(rounds, allowance)
        {
            ruling.allowed = None;
            let detail = format!("it is not excused, since {reason}");
            ruling.evidence.push(evidence("repeat", detail));
        }
        ruling
    }

    /// A failure that a person has corrected is theirs to act on.
    fn by_precedent(&self, case: &Case) -> Option<Allowance> {
        let needed = match case.diagnosis.as_ref()?.precedent? {
            Precedent::Steady => Allowance::Preexisting,
            Precedent::Flaky => Allowance::Flaky,
        };
        (self.allow.contains(&needed) && case.correction.is_none()).then_some(needed)
    }

    /// Why it does, or why not.
    fn covers(&self, freeze: &Freeze, case: &Case) -> Result<String, String> {
        let (until, failure) = (freeze.until, &case.failure);
        Err(match &freeze.signature {
            _ if until < self.today => format!("its freeze ended on {until}"),
            _ if !freeze.is_in_force(self.today) => format!(
                "its freeze does not count: {until} is more than {} days ahead",
                Freeze::MAX_DAYS
            ),
            _ if failure.ending != Ending::Failed || failure.error.message.is_empty() => {
                "a freeze covers only a failure with an error".to_owned()
            }
            None => format!(
                "its freeze records no failure; to excuse this one, add signature = \"{}\"{}",
                case.narrowest_signature(),
                (case.statement.as_ref()).map_or(String::new(), |at| format!(", at = \"{at}\""))
            ),
            Some(recorded) if !case.has_signature(recorded) => {
                "it is frozen, but has failed in another way than the one recorded".to_owned()
            }
            Some(_) if freeze.at.is_some() && freeze.at != case.statement => {
                "it is frozen, but has failed at another statement than the one recorded".to_owned()
            }
            Some(recorded)
                if case
                    .snapshot_signature
                    .as_ref()
                    .is_some_and(|it| it != recorded) =>
            {
                return Ok(format!(
                    "it is frozen until {until}, whatever its diff: {}; for this diff alone, \
                     write signature = \"{}\"",
                    freeze.reason,
                    case.narrowest_signature()
                ));
            }
            Some(_) => return Ok(format!("it is frozen until {until}: {}", freeze.reason)),
        })
    }
}

/// Why an excuse for a test's first failure does not cover its rounds, if it does not. With enough of
/// them, a flake that has got much worse would pass once too.
fn objection(rounds: &TestRounds, allowance: Allowance) -> Option<String> {
    if rounds.has_failed_otherwise() {
        return Some("it failed in more than one way".to_owned());
    }
    let failures = rounds.failures_before_a_pass()?;
    if allowance == Allowance::Flaky && failures >= STEADY_FAILURES {
        return Some(format!("it failed the first {failures} rounds"));
    }
    None
}
