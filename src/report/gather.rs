use std::collections::HashMap;
use std::hash::Hash;

/// Puts together the items that share a key, in first-seen order. No set is empty.
pub fn gather<T, K: Eq + Hash>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<Vec<T>> {
    let mut sets: Vec<Vec<T>> = Vec::new();
    let mut places = HashMap::new();
    for item in items {
        let place = *places.entry(key(&item)).or_insert(sets.len());
        match sets.get_mut(place) {
            Some(set) => set.push(item),
            None => sets.push(vec![item]),
        }
    }
    sets
}
