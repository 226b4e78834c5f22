//! Reduces a set that has an effect to those members that it takes.

/// All of `suspects` together have the effect. `None` as soon as a trial gives none.
pub fn fewest<T: Copy>(
    suspects: &[T],
    has_effect: &mut dyn FnMut(&[T]) -> Option<bool>,
) -> Option<Vec<T>> {
    needed(&[], suspects, has_effect)
}

/// Those of `suspects` that it takes, beside the `given` ones.
fn needed<T: Copy>(
    given: &[T],
    suspects: &[T],
    has_effect: &mut dyn FnMut(&[T]) -> Option<bool>,
) -> Option<Vec<T>> {
    if suspects.len() < 2 {
        return Some(suspects.to_vec());
    }
    let (first, second) = suspects.split_at(suspects.len() / 2);
    for half in [first, second] {
        if has_effect(&[given, half].concat())? {
            return needed(given, half, has_effect);
        }
    }
    let first = needed(&[given, second].concat(), first, has_effect)?;
    let second = needed(&[given, &first].concat(), second, has_effect)?;
    Some([first, second].concat())
}
