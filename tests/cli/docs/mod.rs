//! What the README and the manual say is true.

// They are written for a POSIX shell, and show Linux's paths.
#[cfg(all(target_os = "linux", feature = "http"))]
mod examples;
mod links;
mod page;
#[cfg(all(target_os = "linux", feature = "http"))]
mod picture;
mod reference;
#[cfg(all(target_os = "linux", feature = "http"))]
mod scenes;
