//! Turns bytes into clean lines, and keeps secrets out of them.

mod bounded;
mod colour;
mod compare;
mod decode;
mod digest;
pub mod escape;
mod lines;
mod margin;
mod mask;
mod paste;
mod paths;
mod phrase;
mod prefix;
mod retyped;
mod saved;
mod search;
mod shell;
mod wrapped;

pub use bounded::BoundedText;
pub use colour::without_colour;
pub use compare::{compare, compare_until};
pub use decode::{as_utf8, decode, trim_bom};
pub use digest::{digest, hex};
pub use lines::{LINE_CUT, LineSplitter};
pub use margin::without_margin;
pub use mask::{LineMasker, MaskPatterns, Masker, VariableSource};
pub use paste::{Aligned, Landmark, Margin, Paste, is_fence};
pub use paths::{belongs_to_a_tool, normalize, with_slashes};
pub use phrase::{count, shorten, some_of};
pub use prefix::{MAX_PREFIXES, Prefix, next_prefix};
pub use saved::SavedLines;
pub use search::{contains_any, head, identifiers, pattern, starts_with_any, starts_with_byte};
pub use shell::shell_line;
