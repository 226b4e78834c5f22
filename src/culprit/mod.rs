//! Finds the commit and the lines that broke a test. Every choice is made here, and a [`Bench`] runs
//! the test.
//!
//! `search` takes one failing test after another. For each, `find` has `bisect` name a commit, going
//! into the `past` if it must, and `visit` carries the test to each. Then `lines` asks `switched` for
//! the likely hunks, `sift` proves them, and `today` checks them against the working tree.
//! In full:
//!
//! 1. Find a commit where the test passes. That is usually the base. If it fails there too, the
//!    search goes back through the 1st, 2nd, 4th and 8th tag and so on, and then in longer leaps.
//!    It does not go behind the base under `--base`, `--allow`, `--staged` or `--changed`, and so
//!    not in a hook.
//! 2. Bisect. A commit that lacks the test, or its failing check, gets today's, with the helpers,
//!    imports, data files and dev-dependencies that it needs and no other new test. Uncommitted
//!    changes are the last step. Commits that do not build are skipped, and those that touch
//!    nothing that the test is built from are tried last.
//! 3. Cut the commit into hunks. A *hunk* is one edit without context, a package in `Cargo.lock`,
//!    or a file that was added, deleted or renamed. Edits to comments and formatting are left out.
//! 4. Undo hunks until the test passes. One build holds both the old and the new body of each
//!    edited function, and shows which the test calls and which old body mends it. That only
//!    suggests what to try: the proof is a build of the plain code. If an undoing does not build,
//!    the compiler's errors decide which hunks to leave out or take along.
//! 5. Apply hunks to the older code, if they cannot be undone. This also finds two edits that fail
//!    only together.
//! 6. Check today's files. The hunks are followed through later commits and undone in a copy of the
//!    working tree. If they are gone or were edited, the search looks for a later commit that
//!    mended the test, and starts again from there.
//! 7. Run the other tests with the hunks undone: those of the run in the failing test's package.
//!    The report names any that break, and says if other packages were left out.
//! 8. End on a failure. The test is run again on the user's own files. If it now passes, as when a
//!    service has come back, it is `FLAKY` and has no culprit.
//!
//! A result counts only if it repeats, and a hunk is cleared only if the test fails in the same way
//! without it. A hunk in a test is blamed only if no hunk of the product is found first, and the
//! product is cleared or the hunk edits the statement that fails. A new assertion is not removed,
//! since that would make any test pass. If an edit only adds to a test, as a new row in a table
//! does, the edited test is tried on older commits first. A new test that fails at the base too,
//! and whose culprit other tests rely on, keeps the cause `UNKNOWN`.
//!
//! Other tests that began to fail at the same commit, and pass after the same undoing, share the
//! culprit and are shown together. Quick failures are searched before hangs. If some of trybuild's
//! or trycmd's cases failed at the base already, the search follows the others.
//!
//! Only the failing target is built, and only its package if that leaves the features as they were.
//! With six or more cores or `--jobs`, two commits are built at once. Trials are kept for a day
//! beside the copies, so asking again with the same arguments and variables goes on where the last
//! search stopped. The commit, its parent and the undoing in today's files are always run afresh.

mod bench;
mod bisect;
mod blame;
mod compiler;
mod describe;
mod explain;
mod fewest;
mod find;
mod history;
mod lines;
mod outcome;
mod past;
mod search;
mod sift;
mod suspects;
mod switched;
#[cfg(test)]
mod tests;
mod today;
mod trials;
mod verdict;
mod visit;

pub use bench::{Bench, Places, Sighting, Test, Trial};
pub use fewest::fewest;
pub use history::{History, Repository};
pub use outcome::{Outcome, PHASE};
pub use search::{Search, Solved};
