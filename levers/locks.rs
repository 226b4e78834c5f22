//! Watches the calls that take a lock or use an atomic, which never reach the C library.
//!
//! In a debug build each is a function of the program. Its first instruction is replaced, in memory
//! only, by a breakpoint. The handler watches the call, and goes on at a copy of that instruction.

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU8, AtomicU32, Ordering::Relaxed};
use std::{process, ptr};

use crate::protocol::{Call, mix};
use crate::state::{PROCESS, Process, on_a_tests_thread};
use crate::sys::{self, next};
use crate::trace::{self, Stack};
use crate::watch;

const BREAKPOINT: u8 = 0xcc;
const SIGTRAP: c_int = 5;
const PAGE: u64 = 4096;
const READ_WRITE_AND_RUN: c_int = 7;
/// Room for one instruction and a jump.
const STUB_BYTES: usize = 32;
/// Each takes some microseconds, so a test that makes more goes on unwatched.
const MAX_TRAPS: u32 = 100_000;
/// Of the calls from one place. An executor's own would otherwise fill the trace.
const MAX_RECORDS: u32 = 32;

/// In the order of their addresses.
static BREAKPOINTS: OnceLock<Vec<Breakpoint>> = OnceLock::new();
static TRAPS: AtomicU32 = AtomicU32::new(0);
/// By a hash of the caller's address.
static RECORDED: [AtomicU32; 1 << 14] = [const { AtomicU32::new(0) }; 1 << 14];

struct Breakpoint {
    address: u64,
    replaced: u8,
    /// Runs the function's first instruction, and jumps to its second.
    stub: u64,
}

impl Breakpoint {
    fn write(&self, byte: u8) {
        // SAFETY: the page was made writable, and any thread sees the one byte or the other.
        unsafe { AtomicU8::from_ptr(self.address as *mut u8) }.store(byte, Relaxed);
    }
}

/// `struct sigaction`
#[repr(C)]
struct Handling {
    handler: extern "C" fn(c_int, *mut c_void, *mut Context),
    blocked: [u64; 16],
    flags: c_int,
    restorer: usize,
}

/// The start of `ucontext_t`.
#[repr(C)]
struct Context {
    before: [u64; 20],
    stack_pointer: u64,
    instruction_pointer: u64,
}

/// Call it before there is a second thread. If the system forbids it, nothing is watched.
pub fn set_breakpoints(process: &Process) -> Option<()> {
    const WITH_CONTEXT: c_int = 4;
    const MAY_NEST: c_int = 0x4000_0000;
    let functions = &process.setting.locks;
    let stubs = runnable_memory(functions.len() * STUB_BYTES)?;
    let mut breakpoints = Vec::new();
    for (function, stub) in functions.iter().zip(stubs.chunks_mut(STUB_BYTES)) {
        let address = process.program.start + function;
        if process.program.contains(&address) {
            breakpoints.extend(prepare(address, stub));
        }
    }
    breakpoints.sort_by_key(|it| it.address);
    let handling = Handling {
        handler: on_a_breakpoint,
        blocked: [0; 16],
        flags: WITH_CONTEXT | MAY_NEST,
        restorer: 0,
    };
    // SAFETY: the handler has the signature that these flags ask for.
    if unsafe { sigaction(SIGTRAP, &handling, ptr::null_mut()) } == 0 {
        for breakpoint in BREAKPOINTS.get_or_init(|| breakpoints) {
            breakpoint.write(BREAKPOINT);
        }
    }
    Some(())
}

fn remove_breakpoints() {
    for breakpoint in BREAKPOINTS.get().into_iter().flatten() {
        breakpoint.write(breakpoint.replaced);
    }
}

/// A test that handles this signal itself must get none of ours.
#[unsafe(no_mangle)]
unsafe extern "C" fn sigaction(signal: c_int, new: *const Handling, old: *mut Handling) -> c_int {
    if signal == SIGTRAP && !new.is_null() {
        remove_breakpoints();
    }
    // SAFETY: the caller's contract.
    unsafe {
        next!(sigaction: unsafe extern "C" fn(c_int, *const Handling, *mut Handling) -> c_int)(
            signal, new, old,
        )
    }
}

fn runnable_memory(length: usize) -> Option<&'static mut [u8]> {
    const PRIVATE_AND_ANONYMOUS: c_int = 0x22;
    let flags = PRIVATE_AND_ANONYMOUS;
    // SAFETY: the memory is new, and is never unmapped.
    unsafe {
        let mapped = sys::mmap(ptr::null_mut(), length, READ_WRITE_AND_RUN, flags, -1, 0);
        (mapped as isize != -1).then(|| std::slice::from_raw_parts_mut(mapped.cast(), length))
    }
}

/// Fills the stub of the function at this address, and makes its code writable.
fn prepare(address: u64, stub: &mut [u8]) -> Option<Breakpoint> {
    const JUMP_TO_THE_ADDRESS_BEHIND: [u8; 6] = [0xff, 0x25, 0, 0, 0, 0];
    // SAFETY: the program's symbols say that a function of at least this length is here.
    let code = unsafe { ptr::read_unaligned(address as *const [u8; 8]) };
    let length = movable_length(&code)?;
    let rest = (address + length as u64).to_le_bytes();
    let moved = [&code[..length], &JUMP_TO_THE_ADDRESS_BEHIND, &rest].concat();
    stub[..moved.len()].copy_from_slice(&moved);
    let page = (address / PAGE * PAGE) as *mut c_void;
    // SAFETY: the mapping is private, so the program's file stays as it is.
    let is_writable = unsafe { sys::mprotect(page, PAGE as usize, READ_WRITE_AND_RUN) } == 0;
    is_writable.then_some(Breakpoint {
        address,
        replaced: code[0],
        stub: stub.as_ptr() as u64,
    })
}

/// The length of the first instruction, if it is one of those with which rustc begins a function.
/// None of them depends on where it stands.
fn movable_length(code: &[u8]) -> Option<usize> {
    match *code {
        // A prefix that chooses the registers.
        [0x40..=0x4f, ref rest @ ..] if !matches!(rest, [0x40..=0x4f, ..]) => {
            Some(1 + movable_length(rest)?)
        }
        // push
        [0x50..=0x57, ..] => Some(1),
        // sub rsp, N
        [0x83, 0xec, _, ..] => Some(3),
        [0x81, 0xec, _, _, _, _, ..] => Some(6),
        // mov to a register, and to [rsp + N]
        [0x88 | 0x89, 0xc0..=0xff, ..] => Some(2),
        [0x88 | 0x89, operands, 0x24, _, ..] if operands & 0xc7 == 0x44 => Some(4),
        _ => None,
    }
}

extern "C" fn on_a_breakpoint(_: c_int, _: *mut c_void, context: *mut Context) {
    let breakpoints = BREAKPOINTS.get().map_or(&[][..], Vec::as_slice);
    // SAFETY: the kernel hands over the thread's registers, which the unwinder reads too. At a
    // function's start, the top of the stack is its return address.
    unsafe {
        let address = (*context).instruction_pointer - 1;
        let Ok(index) = breakpoints.binary_search_by_key(&address, |it| it.address) else {
            // It is the test's own, and would have ended it.
            process::abort();
        };
        (&raw mut (*context).instruction_pointer).write_volatile(address);
        watch_a_call(*((*context).stack_pointer as *const u64));
        (*context).instruction_pointer = breakpoints[index].stub;
    }
    if TRAPS.fetch_add(1, Relaxed) == MAX_TRAPS {
        remove_breakpoints();
    }
}

fn watch_a_call(return_address: u64) -> Option<()> {
    let site = return_address.checked_sub(PROCESS.get()?.program.start)?;
    on_a_tests_thread(|process, thread| {
        if let Some(moment) = process.setting.action.moment() {
            let is_the_moment = moment.sites.first() == Some(&site)
                && watch::is_the_moment(process, thread, Call::Lock, false);
            if is_the_moment {
                remove_breakpoints();
                watch::wait_here(process);
            }
        } else if RECORDED[mix(site, 0) as usize % RECORDED.len()].fetch_add(1, Relaxed)
            < MAX_RECORDS
        {
            // The innermost address is the function's own.
            let stack = Stack::here(process);
            trace::write(process, thread, Call::Lock, stack.addresses().get(1..)?, "");
        }
        Some(())
    })
}
