//! Finds the tests that make another fail.

/// Narrows `suspects` by halves while the victim still fails beside them. Returns the fewest that
/// were seen to be enough, or nothing if no half is.
pub fn narrow<'a>(
    mut suspects: &[&'a str],
    fails_with: &mut dyn FnMut(&[&'a str]) -> bool,
) -> Vec<&'a str> {
    let mut is_shown = false;
    while suspects.len() > 1 {
        let (first, second) = suspects.split_at(suspects.len() / 2);
        match [first, second].into_iter().find(|half| fails_with(half)) {
            Some(half) => (suspects, is_shown) = (half, true),
            None => break,
        }
    }
    let is_shown = is_shown || suspects.len() == 1 && fails_with(suspects);
    if is_shown {
        suspects.to_vec()
    } else {
        Vec::new()
    }
}

#[cfg(test)]
mod tests {
    use super::narrow;

    #[test]
    fn it_finds_one_culprit_or_the_fewest_that_need_each_other() {
        let suspects = ["a", "b", "c", "d", "e"];
        assert_eq!(narrow(&suspects, &mut |some| some.contains(&"d")), ["d"]);
        assert_eq!(
            narrow(&suspects, &mut |some| some.contains(&"a")
                && some.contains(&"b")),
            ["a", "b"]
        );
        assert!(narrow(&suspects, &mut |_| false).is_empty());
    }
}
