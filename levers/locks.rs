//! Watches the calls that take a lock or use an atomic, which never reach the C library.
//!
//! In a debug build each is a function of the program. Its first instructions are replaced, in memory
//! only, by a jump to a stub. That has the call watched, runs a copy of those instructions, and jumps back.
//! Breakpoints would be simpler, but would end a thread that blocks signals.

use std::arch::global_asm;
use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::{ptr, slice};

use crate::protocol::{Call, JUMP_BYTES, LockFunction, mix};
use crate::state::{PROCESS, Process, on_a_tests_thread};
use crate::trace::{self, Stack};
use crate::{sys, watch};

const PAGE: u64 = 4096;
const READ_WRITE_AND_RUN: c_int = 7;
const STUB_BYTES: usize = 64;
/// Of the calls from one place, by one thread, at one depth. An executor's own would otherwise fill the trace.
const MAX_RECORDS: u8 = 16;

/// By a hash of the return address and of where that is on the stack.
static RECORDED: [AtomicU8; 1 << 18] = [const { AtomicU8::new(0) }; 1 << 18];

// It is entered in place of the function, so the stack shows the function's own caller. It keeps each
// register that may hold an argument, and goes on at the address in r11, which no call preserves.
global_asm!(
    ".globl levers_before_a_lock",
    ".hidden levers_before_a_lock",
    "levers_before_a_lock:",
    ".cfi_startproc",
    ".irp register, r11, rax, rdi, rsi, rdx, rcx, r8, r9",
    "push \\register",
    ".cfi_adjust_cfa_offset 8",
    ".endr",
    "sub rsp, 136",
    ".cfi_adjust_cfa_offset 136",
    ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
    "movups [rsp + 16 * \\n], xmm\\n",
    ".endr",
    "lea rdi, [rsp + 200]",
    "call {watch}",
    ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
    "movups xmm\\n, [rsp + 16 * \\n]",
    ".endr",
    "add rsp, 136",
    ".cfi_adjust_cfa_offset -136",
    ".irp register, r9, r8, rcx, rdx, rsi, rdi, rax, r11",
    "pop \\register",
    ".cfi_adjust_cfa_offset -8",
    ".endr",
    "jmp r11",
    ".cfi_endproc",
    watch = sym watch_a_call,
);

unsafe extern "C" {
    fn levers_before_a_lock();
}

/// Call it before there is a second thread. What the system does not allow is left unwatched.
pub fn divert_all(process: &Process) {
    let functions = &process.setting.locks;
    let Some(stubs) = runnable_memory(process, functions.len() * STUB_BYTES) else {
        return;
    };
    for (function, stub) in functions.iter().zip(stubs.chunks_mut(STUB_BYTES)) {
        divert(process, function, stub);
    }
}

/// Within reach of a short jump from the program, if the system takes the hint.
fn runnable_memory(process: &Process, length: usize) -> Option<&'static mut [u8]> {
    const PRIVATE_AND_ANONYMOUS: c_int = 0x22;
    const DISTANCE: u64 = 1 << 30;
    // The heap grows from the program's end.
    let below = process.program.start.checked_sub(DISTANCE);
    let hint = below.unwrap_or(process.program.end + DISTANCE) / PAGE * PAGE;
    let (hint, flags) = (hint as *mut c_void, PRIVATE_AND_ANONYMOUS);
    // SAFETY: the memory is new, and is never unmapped.
    unsafe {
        let mapped = sys::mmap(hint, length, READ_WRITE_AND_RUN, flags, -1, 0);
        (mapped as isize != -1).then(|| slice::from_raw_parts_mut(mapped.cast(), length))
    }
}

/// Fills the stub, and has the function jump to it.
fn divert(process: &Process, function: &LockFunction, stub: &mut [u8]) -> Option<()> {
    const JUMP: u8 = 0xe9;
    const MOVE_TO_R11: [u8; 2] = [0x49, 0xbb];
    const JUMP_TO_THE_ADDRESS_BEHIND: [u8; 6] = [0xff, 0x25, 0, 0, 0, 0];
    /// The two instructions before the copy.
    const HEAD_BYTES: u64 = 24;
    let (start, stub_start) = (
        process.program.start + function.address,
        stub.as_ptr() as u64,
    );
    let end = start + function.movable_bytes;
    let distance = i32::try_from(stub_start.wrapping_sub(start + JUMP_BYTES) as i64).ok()?;
    let page = start / PAGE * PAGE;
    if end + 8 > process.program.end {
        return None;
    }
    // SAFETY: the mapping is private, so the program's file stays as it is. No other thread runs the code.
    unsafe {
        let is_writable = sys::mprotect(
            page as *mut c_void,
            (end - page) as usize,
            READ_WRITE_AND_RUN,
        ) == 0;
        // The program may have been built again since it was read.
        if !is_writable || ptr::read_unaligned(start as *const u64) != function.first_bytes {
            return None;
        }
        let code = slice::from_raw_parts_mut(start as *mut u8, function.movable_bytes as usize);
        let filling = [
            &MOVE_TO_R11[..],
            &(stub_start + HEAD_BYTES).to_le_bytes(),
            &JUMP_TO_THE_ADDRESS_BEHIND,
            &(levers_before_a_lock as *const () as u64).to_le_bytes(),
            code,
            &JUMP_TO_THE_ADDRESS_BEHIND,
            &end.to_le_bytes(),
        ]
        .concat();
        stub.get_mut(..filling.len())?.copy_from_slice(&filling);
        let jump = [&[JUMP][..], &distance.to_le_bytes()].concat();
        code.get_mut(..jump.len())?.copy_from_slice(&jump);
    }
    Some(())
}

/// A test may make millions of these calls, so most must return at once.
extern "C" fn watch_a_call(return_address: &u64) {
    let Some(process) = PROCESS.get() else {
        return;
    };
    let site = return_address.wrapping_sub(process.program.start);
    if let Some(moment) = process.setting.action.moment() {
        if moment.sites.first() == Some(&site) && !is_on_a_signals_stack() {
            on_a_tests_thread(|process, thread| {
                let is_the_moment = watch::is_the_moment(process, thread, Call::Lock, false);
                is_the_moment.then(|| watch::wait_here(process, thread))
            });
        }
        return;
    }
    let depth = ptr::from_ref(return_address) as u64;
    let recorded = &RECORDED[mix(site, depth) as usize % RECORDED.len()];
    if recorded.load(Relaxed) < MAX_RECORDS && !is_on_a_signals_stack() {
        recorded.fetch_add(1, Relaxed);
        on_a_tests_thread(|process, thread| {
            let stack = Stack::here(process);
            trace::write(process, thread, Call::Lock, stack.addresses(), "");
            Some(())
        });
    }
}

/// That one is too small to read a stack on.
fn is_on_a_signals_stack() -> bool {
    const IS_IN_USE: usize = 1;
    // `stack_t`: its address, its flags and its size.
    let mut stack = [0; 3];
    // SAFETY: it only fills that in.
    unsafe { sys::sigaltstack(ptr::null(), &mut stack) };
    stack[1] & IS_IN_USE != 0
}
