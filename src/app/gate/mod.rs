//! `gate`: reject a patch that gets green by weakening the tests.

mod check;
mod init;

use anyhow::Result;

use super::session::{Session, SessionOptions};
pub(super) use check::compare;
pub use check::{Request, check};
pub use init::init;

fn open_workspace(options: SessionOptions<'_>) -> Result<Session<'_>> {
    Session::open(of_every_member(options))
}

/// Adds `--workspace` unless packages were chosen, since a patch can weaken any member's tests.
pub(super) fn of_every_member(mut options: SessionOptions<'_>) -> SessionOptions<'_> {
    let choosing = ["--workspace", "--all", "--package"];
    if !choosing.iter().any(|name| options.cargo.has(name)) {
        options.cargo.push("--workspace", None);
    }
    options
}
