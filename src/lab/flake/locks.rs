//! Finds the functions of a test binary that take a lock or use an atomic.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::Path;
use std::sync::LazyLock;

use object::{Object, ObjectSymbol, ReadCache, SymbolKind};
use regex::Regex;

use crate::text::pattern;

/// Their addresses must fit in a variable.
const MAX_FUNCTIONS: usize = 4000;
/// The library reads this much of each.
const MIN_BYTES: u64 = 8;

/// Their addresses. An optimised binary has inlined most of them, and a stripped one names none.
pub fn lock_functions(executable: &Path) -> Option<Vec<u64>> {
    let cache = ReadCache::new(File::open(executable).ok()?);
    let binary = object::File::parse(&cache).ok()?;
    let mut addresses: BTreeSet<u64> = BTreeSet::new();
    for symbol in binary.symbols() {
        let is_a_function = symbol.kind() == SymbolKind::Text && symbol.size() >= MIN_BYTES;
        if is_a_function && symbol.name().is_ok_and(takes_a_turn) {
            addresses.insert(symbol.address());
        }
    }
    Some(addresses.into_iter().take(MAX_FUNCTIONS).collect())
}

/// Whether the symbol is such a method, of the standard library or of any crate that follows its names.
fn takes_a_turn(symbol: &str) -> bool {
    static METHOD: LazyLock<Regex> = LazyLock::new(|| {
        let of_a_lock = r"(?:Mutex|RwLock)(?:<.*>)?>?::(?:try_)?(?:lock|read|write)";
        let of_an_atomic =
            r"Atomic\w*(?:<.*>)?>?::(?:load|store|swap|compare_exchange\w*|fetch_\w+)";
        pattern(&format!("::(?:{of_a_lock}|{of_an_atomic})$"))
    });
    let may_be_one = ["Mutex", "RwLock", "Atomic"]
        .iter()
        .any(|it| symbol.contains(it));
    may_be_one && METHOD.is_match(&addr2line::demangle_auto(symbol.into(), None))
}

#[cfg(test)]
mod tests {
    use super::takes_a_turn;

    #[test]
    fn only_the_methods_that_another_thread_can_race_with_are_chosen() {
        for (symbol, is_chosen) in [
            (
                "_ZN4core4sync6atomic11AtomicUsize4load17h0123456789abcdefE",
                true,
            ),
            ("<core::sync::atomic::Atomic<u8>>::fetch_add", true),
            ("std::sync::poison::mutex::Mutex<T>::lock", true),
            ("lock_api::rwlock::RwLock<R,T>::try_write", true),
            ("core::sync::atomic::AtomicUsize::new", false),
            (
                "std::sync::poison::mutex::Mutex<T>::lock::{{closure}}",
                false,
            ),
            ("std::fs::read", false),
        ] {
            assert_eq!(takes_a_turn(symbol), is_chosen, "{symbol}");
        }
    }
}
