//! Gives the panics that no suite's report holds to the tests that their threads are named after.

use super::retold::retell;
use crate::model::{Ending, ErrorKind, Failure};
use crate::parse::libtest::{BinaryResults, has_panic_in_main, stray_failures, stray_killer};

/// A panic always fills a gap in `failures`. With `may_name`, it is a failure by itself. Returns
/// whether the panics show that the binary died in its running test, which may be set here.
pub fn take(
    binary: &mut BinaryResults,
    failures: &mut Vec<Failure>,
    may_name: bool,
    has_exit_status: bool,
) -> bool {
    let is_piece = binary.announced.is_none();
    let mut has_aborted = false;
    if may_name && is_piece && binary.running.is_none() {
        binary.running = stray_killer(&binary.tail);
        has_aborted = binary.running.is_some();
    }
    // What ended the process is told as its death. Any other panic may have been caught.
    let has_died = has_aborted || has_exit_status || !is_piece && binary.running.is_some();
    let may_add = may_name && !has_died;
    for stray in stray_failures(&binary.tail) {
        if let Some(known) = failures.iter_mut().find(|it| it.test == stray.test) {
            if known.error.kind == ErrorKind::Absent {
                retell(known, &stray);
            }
        } else if let Some(open) = failures.iter_mut().find(|it| it.ending == Ending::Unnamed) {
            *open = stray;
        } else if may_add {
            failures.push(stray);
        }
    }
    // With one thread, old versions run each test on the main one.
    let is_open = may_add && binary.running.is_some() && failures.is_empty();
    has_aborted || is_open && has_panic_in_main(&binary.tail)
}
