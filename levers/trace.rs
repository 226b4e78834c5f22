//! Reads the current stack, and writes records to the trace.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::io::Cursor;
use std::sync::atomic::Ordering::Relaxed;

use crate::protocol::{Call, Record};
use crate::state::{Process, Thread};
use crate::sys;

const MAX_FRAMES: usize = 160;
/// For each thread, of its calls for memory and of its others. To read a stack takes a while.
const MAX_RECORDS: u32 = 3000;

thread_local! {
    static RECORDED: Cell<[u32; 2]> = const { Cell::new([0; 2]) };
}

/// The innermost return addresses that are in the program, counted from its start.
pub struct Stack {
    process: &'static Process,
    addresses: [u64; MAX_FRAMES],
    length: usize,
}

impl Stack {
    pub fn here(process: &'static Process) -> Self {
        unsafe extern "C" fn step(context: *mut c_void, stack: *mut c_void) -> c_int {
            const GO_ON: c_int = 0;
            const END_OF_STACK: c_int = 5;
            // SAFETY: the unwinder hands back the stack below, with a frame of its own.
            let (stack, address) =
                unsafe { (&mut *stack.cast::<Stack>(), sys::_Unwind_GetIP(context)) };
            let program = &stack.process.program;
            if program.contains(&address) {
                stack.addresses[stack.length] = address - program.start;
                stack.length += 1;
            }
            if stack.length < MAX_FRAMES {
                GO_ON
            } else {
                END_OF_STACK
            }
        }
        let mut stack = Self {
            process,
            addresses: [0; MAX_FRAMES],
            length: 0,
        };
        if !process.is_a_child {
            // SAFETY: `step` is given what it expects.
            unsafe { sys::_Unwind_Backtrace(step, (&raw mut stack).cast()) };
        }
        stack
    }

    pub fn addresses(&self) -> &[u64] {
        &self.addresses[..self.length]
    }
}

/// Records a call that is being made now, unless the thread has had its share.
pub fn record(process: &'static Process, thread: Thread, call: Call, object: &str) {
    let mut recorded = RECORDED.get();
    let count = &mut recorded[usize::from(call.is_memory() || call == Call::Instant)];
    if *count < MAX_RECORDS {
        *count += 1;
        RECORDED.set(recorded);
        write(
            process,
            thread,
            call,
            Stack::here(process).addresses(),
            object,
        );
    }
}

/// A line that is too long is lost, and so are all once the trace is full.
pub fn write(process: &Process, thread: Thread, call: Call, stack: &[u64], object: &str) {
    let mut line = Cursor::new([0; 4096]);
    if Record::write(&mut line, [thread.test, thread.number], call, stack, object).is_ok() {
        let length = line.position();
        let start = process.counters.trace_bytes.fetch_add(length, Relaxed) as usize;
        let room = process
            .trace
            .get(start..start + length as usize)
            .unwrap_or_default();
        for (place, byte) in room.iter().zip(line.get_ref()) {
            place.store(*byte, Relaxed);
        }
    }
}
