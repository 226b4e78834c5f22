//! Writes planes and freezes into a report, so that every format shows them.

use jiff::civil::Date;

use crate::model::{Allowance, Ending, Evidence, Freeze, Inventory, Report, Strength};

/// Gives each failure its plane, and excuses those that a freeze covers. Nothing is excused in a
/// run that left tests unrun.
pub fn apply_planes(report: &mut Report, inventory: &Inventory, today: Date, ran_everything: bool) {
    for test in &mut report.per_test_analysis {
        let Some(placement) = inventory.get(&test.id) else {
            continue;
        };
        test.plane = Some(placement.plane);
        let Some(freeze) = &placement.freeze else {
            continue;
        };
        let until = freeze.until;
        let detail = match &freeze.signature {
            _ if until < today => format!("its freeze ended on {until}"),
            _ if !freeze.is_in_force(today) => {
                format!(
                    "its freeze does not count: {until} is more than {} days ahead",
                    Freeze::MOST_DAYS
                )
            }
            _ if test.ending != Ending::Failed || test.message.is_empty() => {
                "a freeze covers only a failure with an error".to_owned()
            }
            None => format!(
                "its freeze records no failure; to excuse this one, add signature = \"{}\"",
                test.signature
            ),
            Some(recorded) if *recorded != test.signature => {
                "it is frozen, but has failed in another way than the one recorded".to_owned()
            }
            Some(_) => {
                test.allowed = test.allowed.or(ran_everything.then_some(Allowance::Freeze));
                format!("it is frozen until {until}: {}", freeze.reason)
            }
        };
        test.evidence.push(Evidence {
            strength: Strength::Output,
            source: "freeze".to_owned(),
            detail,
        });
    }
}
