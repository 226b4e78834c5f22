use std::hash::Hash;

use indexmap::IndexMap;

/// Puts together the items that share a key, in first-seen order. No set is empty.
pub fn gather<T, K: Eq + Hash>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<Vec<T>> {
    let mut sets: IndexMap<K, Vec<T>> = IndexMap::new();
    for item in items {
        sets.entry(key(&item)).or_default().push(item);
    }
    sets.into_values().collect()
}
