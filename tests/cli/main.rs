//! The real program, on real cargo workspaces.

#![allow(clippy::disallowed_methods)]

mod agent;
mod causes;
mod changed;
mod culprit_proofs;
mod culprits;
mod deaths;
mod degraded;
mod docs;
mod doctests;
mod drift;
mod excuses;
mod explain;
#[cfg(target_os = "linux")]
mod faults;
mod feature_matrix;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod flakes;
mod formats;
mod gate;
mod history;
mod html;
#[cfg(unix)]
mod init;
#[cfg(all(target_os = "linux", feature = "http"))]
mod install;
mod kept_builds;
mod like_cargo;
mod log;
#[cfg(feature = "http")]
mod network;
mod nextest;
mod noise;
mod old_culprits;
mod overrides;
#[cfg(feature = "http")]
mod proxy;
#[cfg(unix)]
mod recipes;
mod repeat;
mod repro;
mod rules;
mod running;
mod sandboxes;
mod scheduling;
mod secrets;
#[cfg(feature = "http")]
mod server;
mod shards;
mod shim;
#[cfg(unix)]
mod signals;
#[cfg(target_os = "linux")]
mod snapshots;
mod staged;
mod summary;
mod support;
#[cfg(feature = "http")]
mod tickets;
#[cfg(feature = "http")]
mod trackers;
mod watch;
