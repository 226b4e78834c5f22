//! The library that `why-flaky` preloads into a test, to watch its calls and to change their outcome.
//!
//! It stands in for functions of the C library. A [`protocol::Setting`] in the environment says what
//! to do, and without one each call is passed on untouched. The program embeds these files, and has
//! the user's rustc build them. So they depend on nothing, and compile with Rust 1.82.

#![cfg(all(
    target_os = "linux",
    target_env = "gnu",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]
#![allow(unsafe_code, reason = "this is the one place for it")]

mod calls;
mod clock;
mod guard;
mod hold;
mod listing;
#[cfg(target_arch = "x86_64")]
mod locks;
#[allow(dead_code, reason = "the program uses the other half")]
#[path = "../src/flake/protocol.rs"]
mod protocol;
mod random;
mod start;
mod state;
mod stuck;
mod sys;
mod threads;
mod trace;
mod watch;
