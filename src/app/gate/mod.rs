//! `gate`: reject a patch that gets green by weakening the tests.

mod check;
mod init;

use anyhow::Result;

use super::session::{Session, SessionOptions};
pub use check::{Request, check};
pub use init::init;

/// A patch can weaken the tests of any member.
pub(super) fn open_workspace(mut options: SessionOptions<'_>) -> Result<Session<'_>> {
    let choosing = ["--workspace", "--all", "--package"];
    if !choosing.iter().any(|name| options.cargo.has(name)) {
        options.cargo.push("--workspace", None);
    }
    Session::open(options)
}
