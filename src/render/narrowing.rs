//! What a run with `--changed` says of itself, so that it is never taken for a full one.

use crate::model::Report;
use crate::text::count;

pub fn describe(report: &Report) -> Option<String> {
    let narrowing = report.run.changed.as_ref()?;
    let base = narrowing.base.as_ref().map_or("the base", |it| &it.name);
    let (left_out, all) = (
        narrowing.left_out.len(),
        count(report.suites.len(), "suite"),
    );
    match &narrowing.doubt {
        Some(doubt) => Some(format!("every suite, since {doubt}")),
        None if report.suites.is_empty() => None,
        None if left_out == 0 => Some(format!(
            "every suite, since the change from {base} reaches them all"
        )),
        None => Some(format!(
            "what the change from {base} reaches; {left_out} of {all} left out"
        )),
    }
}
