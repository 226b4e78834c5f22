//! Turns bytes into clean lines, and keeps secrets out of them.

mod bounded;
mod colour;
mod decode;
mod digest;
pub mod escape;
mod lines;
mod mask;
mod paste;
mod paths;
mod phrase;
mod prefix;
mod saved;
mod search;
mod shell;

pub use bounded::BoundedText;
pub use colour::without_colour;
pub use decode::{as_utf8, decode, trim_bom};
pub use digest::digest;
pub use lines::{LINE_CUT, LineSplitter};
pub use mask::{LineMasker, Masker};
pub use paste::{is_fence, unwrap_paste};
pub use paths::{belongs_to_a_tool, normalize, with_slashes};
pub use phrase::{count, shorten};
pub use prefix::{MAX_PREFIXES, Prefix, next_prefix};
pub use saved::SavedLines;
pub use search::{contains_any, head, identifiers, pattern, starts_with_any};
pub use shell::shell_line;
