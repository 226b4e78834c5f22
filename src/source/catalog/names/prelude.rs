//! The words that mean the same in every module that does not define or import them.

pub const STANDARD_CRATES: [&str; 3] = ["std", "core", "alloc"];

/// Keywords, primitive types, and the standard library's prelude and macros.
const BUILT_IN: &str = "_ as async await break const continue dyn else enum extern false fn for \
    if impl in let loop macro_rules match mod move mut pub ref return self Self static struct \
    trait true type unsafe use where while \
    bool char f32 f64 i8 i16 i32 i64 i128 isize str u8 u16 u32 u64 u128 usize \
    AsMut AsRef Box Clone Copy Debug Default DoubleEndedIterator Drop Eq Err ExactSizeIterator \
    Extend Fn FnMut FnOnce From FromIterator Future Into IntoFuture IntoIterator Iterator None Ok \
    Option Ord PartialEq PartialOrd Result Send Sized Some String Sync ToOwned ToString TryFrom \
    TryInto Unpin Vec align_of align_of_val drop size_of size_of_val \
    assert assert_eq assert_ne cfg concat dbg debug_assert debug_assert_eq debug_assert_ne derive \
    env eprint eprintln file format format_args include include_bytes include_str line matches \
    option_env panic print println stringify test todo unimplemented unreachable vec write writeln";

pub fn is_built_in(name: &str) -> bool {
    BUILT_IN.split(' ').any(|word| word == name)
}

/// One spelling for each item of the standard library: `alloc::vec::Vec::new` is `Vec::new`, and
/// `core::mem::swap` is `std::mem::swap`.
pub fn respelled(path: &str) -> String {
    let segments: Vec<&str> = path.split("::").collect();
    let [first, rest @ ..] = &segments[..] else {
        return path.to_owned();
    };
    if !STANDARD_CRATES.contains(first) || rest.is_empty() {
        return path.to_owned();
    }
    // Of the functions in its modules, the prelude has only those of `mem`.
    let is_in_prelude = |name: &str| {
        is_built_in(name) && (name.starts_with(char::is_uppercase) || rest[0] == "mem")
    };
    match rest.iter().position(|name| is_in_prelude(name)) {
        Some(at) => rest[at..].join("::"),
        None if is_built_in(rest[0]) => rest.join("::"),
        None => format!("std::{}", rest.join("::")),
    }
}
