//! Turns bytes into clean lines, and keeps secrets out of them.
//!
//! In a saved log, these are recognised by content and undone:
//!
//! - Encoding: gzip, byte order marks, UTF-16 with a byte order mark, NUL, invalid UTF-8; LF, CRLF
//!   or CR line endings.
//! - Markup: colour codes (also as `gh` spells them), Jenkins's notes, GitLab's section markers,
//!   progress bars.
//! - Line prefixes, also stacked: the timestamps and labels of GitHub Actions, `gh run view --log`,
//!   GitLab, Jenkins, Azure, AppVeyor, Docker buildx and Compose, Nix, Debian's and openSUSE's
//!   builders, Crater, docs.rs and mock.
//! - Wrapped lines: what Windows PowerShell broke at its window's width, if a line of cargo's or a
//!   panic's shows a break.
//! - Pasted text: Markdown fences, indented blocks and `> ` quotes. Prose around a fence is
//!   skipped.

mod bounded;
mod colour;
mod column;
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
pub use column::at_panics_column;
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
