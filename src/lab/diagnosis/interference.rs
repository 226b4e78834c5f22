//! Finds the tests that make another fail.

use crate::culprit::fewest;

/// A failure that needs most of its suite has no test to name, and would take a run for each.
const MAX_TRIALS: usize = 40;

/// The fewest of `suspects` beside which the victim seems to fail, or none if there are too many.
/// One run proves nothing, so the answer is to be checked.
pub fn narrow<'a>(
    suspects: &[&'a str],
    fails_with: &mut dyn FnMut(&[&'a str]) -> bool,
) -> Vec<&'a str> {
    let mut trials = 0..MAX_TRIALS;
    let mut counted = |some: &[&'a str]| trials.next().map(|_| fails_with(some));
    fewest(suspects, &mut counted).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::narrow;

    #[test]
    fn it_finds_one_culprit_or_the_fewest_that_need_each_other() {
        let suspects = ["a", "b", "c", "d", "e"];
        for culprits in [&["d"][..], &["a", "b"], &["b", "e"]] {
            let mut fails = |some: &[&str]| culprits.iter().all(|it| some.contains(it));
            assert_eq!(narrow(&suspects, &mut fails), culprits);
        }
        assert!(narrow(&["t"; 100], &mut |some| some.len() == 100).is_empty());
    }
}
