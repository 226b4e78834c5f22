//! What a run with `--changed` says of itself, so that it is never taken for a full one.

use crate::model::Report;
use crate::text::count;

pub fn describe(report: &Report) -> Option<String> {
    let narrowing = report.run.changed.as_ref()?;
    let (left_out, all) = (narrowing.left_out.len(), report.suites.len());
    if let Some(doubt) = &narrowing.doubt {
        return Some(format!("every suite, since {doubt}"));
    }
    let suites = count(all, "suite");
    Some(match (left_out, &narrowing.base) {
        _ if all == 0 => return None,
        (_, Some(base)) => {
            let base = &base.name;
            format!("what the change from {base} reaches; {left_out} of {suites} left out")
        }
        (0, None) => "every suite, since none has passed on these inputs".to_owned(),
        (_, None) if left_out == all => {
            format!("nothing; {suites} left out, having passed on the same inputs")
        }
        (_, None) => format!(
            "what has changed; {left_out} of {suites} left out, having passed on the same inputs"
        ),
    })
}
