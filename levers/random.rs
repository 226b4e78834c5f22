//! Draws random numbers and addresses from a seed.

use std::cell::Cell;
use std::ffi::{CString, c_char, c_int, c_long, c_uint, c_ulong, c_void};

use crate::protocol::{Action, mix};
use crate::state::{Thread, action, on_a_tests_thread};
use crate::sys::{self, SYS_GETRANDOM};

thread_local! {
    static DRAWN: Cell<u64> = const { Cell::new(0) };
    static KEPT: Cell<u32> = const { Cell::new(0) };
}

/// Each thread has its own stream, so the order in which threads draw changes nothing.
pub fn draw(seed: u64, thread: Thread) -> u64 {
    mix(mix(seed, thread.number), DRAWN.replace(DRAWN.get() + 1))
}

/// False if the seed does not apply here. An empty buffer, with which crates probe, draws nothing.
///
/// # Safety
///
/// The buffer must be writable for this length.
pub unsafe fn fill(buffer: *mut u8, length: usize) -> bool {
    let Some(&Action::Seed { seed, .. }) = action() else {
        return false;
    };
    let filled = on_a_tests_thread(|_, thread| {
        for start in (0..length).step_by(8) {
            let bytes = draw(seed, thread).to_le_bytes();
            // SAFETY: the caller's promise.
            unsafe {
                buffer
                    .add(start)
                    .copy_from(bytes.as_ptr(), (length - start).min(8))
            };
        }
        Some(())
    });
    filled.is_some()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn getrandom(buffer: *mut u8, length: usize, flags: c_uint) -> isize {
    // SAFETY: the caller's contract.
    unsafe {
        if fill(buffer, length) {
            return length as isize;
        }
        let arguments = [buffer as c_long, length as c_long, flags.into(), 0, 0, 0];
        sys::raw_syscall(SYS_GETRANDOM, arguments) as isize
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn getentropy(buffer: *mut u8, length: usize) -> c_int {
    type Function = unsafe extern "C" fn(*mut u8, usize) -> c_int;
    // SAFETY: the caller's contract.
    unsafe {
        if fill(buffer, length) {
            0
        } else {
            sys::next!(getentropy: Function)(buffer, length)
        }
    }
}

/// Starts the program again without the system's own choice of addresses. It returns if that is so
/// already, or is not allowed, as in some containers.
pub fn restart_at_fixed_addresses(program: &str, arguments: *const *const c_char) {
    const ASK: c_ulong = 0xffff_ffff;
    const NO_RANDOM_ADDRESSES: c_int = 0x4_0000;
    let persona = sys::personality(ASK);
    if persona & NO_RANDOM_ADDRESSES != 0 {
        return;
    }
    sys::personality((persona | NO_RANDOM_ADDRESSES) as c_ulong);
    // A system that ignores the request would have us restart for ever.
    if sys::personality(ASK) & NO_RANDOM_ADDRESSES == 0 {
        return;
    }
    if let Ok(program) = CString::new(program) {
        // SAFETY: the arguments are those that the program was started with.
        unsafe { sys::execv(program.as_ptr(), arguments) };
    }
}

/// Reserves some address space, which moves every later stack and heap.
pub fn move_mappings(random: u64) {
    const PRIVATE_AND_UNBACKED: c_int = 0x4022;
    let length = (1 + random as usize % 0x4_0000) * 4096;
    // SAFETY: it asks for a new mapping, anywhere, that cannot be accessed.
    unsafe { sys::mmap(std::ptr::null_mut(), length, 0, PRIVATE_AND_UNBACKED, -1, 0) };
    move_heap(random >> 32);
}

/// Moves what this thread allocates from now on.
pub fn move_heap(random: u64) {
    let padding: Vec<u8> = Vec::with_capacity(16 * (1 + random as usize % 4096));
    std::hint::black_box(padding).leak();
}

/// Whether this memory is not to be freed. A new thread frees a few things that the harness
/// allocated, and would use their addresses next. Those depend on the arguments and the terminal.
pub fn keeps(memory: *mut c_void) -> bool {
    const MOST: u32 = 64;
    let Some(Action::Seed { .. }) = action() else {
        return false;
    };
    let kept = on_a_tests_thread(|_, _| {
        // SAFETY: it only asks where the main thread's heap ends.
        let is_the_harnesss = !memory.is_null() && memory < unsafe { sys::sbrk(0) };
        (is_the_harnesss && KEPT.get() < MOST).then(|| KEPT.set(KEPT.get() + 1))
    });
    kept.is_some()
}
