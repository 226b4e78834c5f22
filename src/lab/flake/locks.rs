//! Finds the functions of a test binary that take a lock or use an atomic.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;
use std::sync::LazyLock;

use object::{Architecture, Object, ObjectSection, ObjectSymbol, ReadCache, SymbolKind};
use regex::Regex;

use crate::flake::protocol::{JUMP_BYTES, LockFunction};
use crate::text::pattern;

/// They must fit in a variable.
const MAX_FUNCTIONS: usize = 3000;

/// Those that can be watched. An optimised binary has inlined most of them, so it is said to have none.
pub fn lock_functions(executable: &Path) -> Option<Vec<LockFunction>> {
    let cache = ReadCache::new(File::open(executable).ok()?);
    let binary = object::File::parse(&cache).ok()?;
    if binary.architecture() != Architecture::X86_64 {
        return None;
    }
    let text = binary.section_by_name(".text")?;
    let mut found: BTreeMap<u64, LockFunction> = BTreeMap::new();
    for symbol in binary.symbols() {
        if symbol.kind() == SymbolKind::Text
            && symbol.name().is_ok_and(takes_a_turn)
            && let Ok(Some(code)) = text.data_range(symbol.address(), symbol.size())
            && let Some((first_bytes, movable_bytes)) = code.first_chunk().zip(movable_bytes(code))
        {
            let function = LockFunction {
                address: symbol.address(),
                movable_bytes: movable_bytes as u64,
                first_bytes: u64::from_le_bytes(*first_bytes),
            };
            found.insert(function.address, function);
        }
    }
    if !binary
        .symbols()
        .any(|it| it.name().is_ok_and(is_inlined_by_any_optimiser))
    {
        return None;
    }
    Some(found.into_values().take(MAX_FUNCTIONS).collect())
}

/// How much of a function's start must move to make room for a jump, if that much can.
fn movable_bytes(code: &[u8]) -> Option<usize> {
    let mut length = 0;
    while length < JUMP_BYTES as usize {
        length += movable_instruction(&code[length..])?;
    }
    let leads_into_them = |at: usize| jump_target(code, at).is_some_and(|to| to < length);
    (!(length..code.len()).any(leads_into_them)).then_some(length)
}

/// The length of the first instruction, if it is one of those with which rustc begins a function.
/// None of them depends on where it stands.
fn movable_instruction(code: &[u8]) -> Option<usize> {
    // The first prefix is for 16 bits, and the second chooses the registers.
    let is_narrow = matches!(code, [0x66, ..]);
    let mut prefixes = usize::from(is_narrow);
    prefixes += usize::from(matches!(code[prefixes..], [0x40..=0x4f, ..]));
    let length = match code[prefixes..] {
        // push
        [0x50..=0x57, ..] => 1,
        // mov and movzx
        [0x88 | 0x89, ref operands @ ..] => 1 + operands_length(operands)?,
        [0x0f, 0xb6 | 0xb7, ref operands @ ..] => 2 + operands_length(operands)?,
        // Arithmetic with a constant, such as `sub rsp, 24`.
        [0x80 | 0x83, ref operands @ ..] => 1 + operands_length(operands)? + 1,
        [0x81, ref operands @ ..] if !is_narrow => 1 + operands_length(operands)? + 4,
        _ => return None,
    };
    Some(prefixes + length).filter(|&length| length <= code.len())
}

/// Of a ModRM byte and what it calls for. `None` for an address that counts from the instruction's own.
fn operands_length(operands: &[u8]) -> Option<usize> {
    let first = operands.first()?;
    let (mode, base) = (first >> 6, first & 7);
    let has_an_index = mode != 3 && base == 4;
    let base = if has_an_index {
        operands.get(1)? & 7
    } else {
        base
    };
    let offset = match (mode, base) {
        (0, 5) => return None,
        (1, _) => 1,
        (2, _) => 4,
        _ => 0,
    };
    Some(1 + usize::from(has_an_index) + offset)
}

/// Where these bytes would lead if they were a jump. They may be the middle of another instruction.
fn jump_target(code: &[u8], at: usize) -> Option<usize> {
    let (length, distance) = match code[at..] {
        [0x70..=0x7f | 0xeb, short, ..] => (2, i32::from(short as i8)),
        [0xe9, a, b, c, d, ..] => (5, i32::from_le_bytes([a, b, c, d])),
        [0x0f, 0x80..=0x8f, a, b, c, d, ..] => (6, i32::from_le_bytes([a, b, c, d])),
        _ => return None,
    };
    (at + length).checked_add_signed(distance as isize)
}

/// Whether the symbol is such a method, of the standard library or of any crate that follows its names.
fn takes_a_turn(symbol: &str) -> bool {
    static METHOD: LazyLock<Regex> = LazyLock::new(|| {
        let of_a_lock = r"(?:Mutex|RwLock)(?:<.*>)?>?::(?:try_)?(?:lock|read|write)";
        let of_an_atomic =
            r"Atomic\w*(?:<.*>)?>?::(?:load|store|swap|compare_exchange\w*|fetch_\w+)";
        pattern(&format!("::(?:{of_a_lock}|{of_an_atomic})$"))
    });
    let may_be_one = ["Mutex", "RwLock", "Atomic"]
        .iter()
        .any(|it| symbol.contains(it));
    may_be_one && METHOD.is_match(&addr2line::demangle_auto(symbol.into(), None))
}

/// Every lock comes down to one of these.
fn is_inlined_by_any_optimiser(symbol: &str) -> bool {
    symbol.contains("atomic") && {
        let name = addr2line::demangle_auto(symbol.into(), None);
        let path = name
            .trim_start_matches('<')
            .strip_prefix("core::sync::atomic::");
        path.is_some_and(|path| path.starts_with("atomic_") || takes_a_turn(symbol))
    }
}

#[cfg(test)]
mod tests {
    use super::{movable_bytes, takes_a_turn};

    #[test]
    fn only_whole_instructions_move_and_none_that_is_jumped_to_or_reads_its_own_address() {
        let cases: [(&[u8], _); 9] = [
            // sub rsp, 0x38; mov [rsp], rsi; ret
            (
                &[0x48, 0x83, 0xec, 0x38, 0x48, 0x89, 0x34, 0x24, 0xc3],
                Some(8),
            ),
            // mov [rsp - 0x40], rsi; ret
            (&[0x48, 0x89, 0x74, 0x24, 0xc0, 0xc3], Some(5)),
            // push rax; mov al, dl; movzx edx, al
            (&[0x50, 0x88, 0xd0, 0x0f, 0xb6, 0xd0, 0xe8], Some(6)),
            // push rbp; mov rbp, rsp; mov [rbp - 0x20], rdi
            (&[0x55, 0x48, 0x89, 0xe5, 0x48, 0x89, 0x7d, 0xe0], Some(8)),
            // mov r8w, dx; and sil, 1
            (&[0x66, 0x41, 0x89, 0xd0, 0x40, 0x80, 0xe6, 0x01], Some(8)),
            // push rbx; again: mov rbx, rdi; push rax; jne again
            (&[0x53, 0x48, 0x89, 0xfb, 0x50, 0x75, 0xfa], None),
            // push rax; mov [rip], rax
            (&[0x50, 0x48, 0x89, 0x05, 0, 0, 0, 0], None),
            (&[0x48, 0x81, 0xec, 0], None),
            (&[], None),
        ];
        for (code, length) in cases {
            assert_eq!(movable_bytes(code), length, "{code:x?}");
        }
    }

    #[test]
    fn only_the_methods_that_another_thread_can_race_with_are_chosen() {
        for (symbol, is_chosen) in [
            (
                "_ZN4core4sync6atomic11AtomicUsize4load17h0123456789abcdefE",
                true,
            ),
            ("<core::sync::atomic::Atomic<u8>>::fetch_add", true),
            ("std::sync::poison::mutex::Mutex<T>::lock", true),
            ("lock_api::rwlock::RwLock<R,T>::try_write", true),
            ("core::sync::atomic::AtomicUsize::new", false),
            (
                "std::sync::poison::mutex::Mutex<T>::lock::{{closure}}",
                false,
            ),
            ("std::fs::read", false),
        ] {
            assert_eq!(takes_a_turn(symbol), is_chosen, "{symbol}");
        }
    }
}
