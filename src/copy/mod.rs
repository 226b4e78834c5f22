//! Lays out versions of the repository in copies, where they can be built and tested.
//!
//! Two rules shape all of it. A copy gives the result that a fresh checkout of its version would,
//! though it keeps its builds ([`stale`], [`builds`]) and borrows the user's ([`borrow`]). And an
//! older version gets from us no link to the user's files ([`surroundings`], [`wanted`]).

mod borrow;
mod builds;
mod cache;
mod checkout;
mod gather;
mod ignored;
mod lay_out;
mod mentions;
mod mirror;
mod private;
mod prying;
mod record;
mod stale;
mod surroundings;
mod switch;
#[cfg(all(test, unix))]
mod tests;
mod walk;
mod wanted;

pub use borrow::Lender;
pub use cache::{cache_folder, clean as clean_cache, sweep as sweep_cache};
pub use checkout::Checkout;
pub use ignored::IgnoredFiles;
pub use mirror::relative;
pub use wanted::Version;
