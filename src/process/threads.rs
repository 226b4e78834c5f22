//! Spreads work over threads.

use std::panic::resume_unwind;
use std::thread;

/// Does both at once.
pub fn side_by_side<A, B: Send>(
    here: impl FnOnce() -> A,
    there: impl FnOnce() -> B + Send,
) -> (A, B) {
    thread::scope(|scope| {
        let there = scope.spawn(there);
        (here(), there.join().unwrap_or_else(|it| resume_unwind(it)))
    })
}

/// Maps in order. A few items are not worth a thread.
pub fn on_every_core<T: Sync, U: Send>(items: &[T], map: impl Fn(&T) -> U + Sync) -> Vec<U> {
    const LEAST_PER_THREAD: usize = 250;
    let map_all = |chunk: &[T]| chunk.iter().map(&map).collect::<Vec<_>>();
    if items.len() <= LEAST_PER_THREAD {
        return map_all(items);
    }
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let mut chunks = items.chunks(items.len().div_ceil(cores).max(LEAST_PER_THREAD));
    let first = chunks.next().unwrap_or_default();
    thread::scope(|scope| {
        let others: Vec<_> = chunks.map(|chunk| scope.spawn(|| map_all(chunk))).collect();
        let mut all = map_all(first);
        for other in others {
            all.extend(other.join().unwrap_or_else(|panic| resume_unwind(panic)));
        }
        all
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_order_is_kept_however_the_work_is_split() {
        for length in [0, 250, 251, 1001] {
            let items = Vec::from_iter(0..length);
            assert_eq!(super::on_every_core(&items, |&item| item), items);
        }
    }
}
