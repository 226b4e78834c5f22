//! Decides, before `main`, whether the setting is meant for this process, and prepares for it.

use std::env;
use std::ffi::{c_char, c_int, c_void};
use std::fs::{File, OpenOptions};
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::os::unix::process::parent_id;
use std::path::Path;
use std::sync::atomic::{AtomicU8, Ordering::SeqCst};

use crate::protocol::{self, Action, Call, Setting, TEST_THREAD, mix};
use crate::state::{Counters, PROCESS, Process, THREAD, Thread, in_library};
use crate::{guard, random, stuck, sys, trace, watch};

/// The test's process sets it to its id, for those that it starts.
const CHILD_VARIABLE: &str = "CARGO_FAILURE_CLASSIFY_LEVER_CHILD";

type Arguments = *const *const c_char;

/// The C library calls each function in this section with `main`'s arguments.
#[used]
#[unsafe(link_section = ".init_array")]
static START: extern "C" fn(c_int, Arguments) = start;

extern "C" fn start(_: c_int, arguments: Arguments) {
    let Some(setting) = env::var(protocol::VARIABLE).ok() else {
        return;
    };
    let Some(setting) = Setting::decode(&setting) else {
        return;
    };
    let is_a_child = env::var_os(CHILD_VARIABLE).is_some();
    if is_a_child && !reaches_children(&setting.action) || !is_a_child && !is_named(&setting) {
        return;
    }
    if !is_a_child {
        if let Action::Seed { .. } = setting.action {
            random::restart_at_fixed_addresses(&setting.program, arguments);
        }
        // SAFETY: there is no other thread yet.
        unsafe { env::set_var(CHILD_VARIABLE, std::process::id().to_string()) };
    }
    let Some(process) = open(setting, is_a_child) else {
        return;
    };
    let _ = PROCESS.set(process);
    in_library(|process| {
        prepare(process);
        Some(())
    });
    if is_a_child {
        watch::after(Call::Start);
    }
}

/// The others need addresses in the test's program, or its threads.
fn reaches_children(action: &Action) -> bool {
    use Action::*;
    matches!(
        action,
        Record { .. } | Seed { .. } | List { .. } | Slow { .. } | LateChild { .. }
    )
}

/// A runner, a debugger or a shell in between has the variables too.
fn is_named(setting: &Setting) -> bool {
    let has_argument = env::args_os().any(|argument| argument == *setting.argument);
    env::current_exe().is_ok_and(|program| program == Path::new(&setting.program))
        && (has_argument || setting.argument.is_empty())
}

fn open(setting: Setting, is_a_child: bool) -> Option<Process> {
    let file = OpenOptions::new()
        .read(true)
        .write(true)
        .open(&setting.file);
    let (counters, trace) = map(&file.ok()?)?;
    Some(Process {
        trace,
        counters,
        program: where_the_program_is(),
        setting,
        is_a_child,
    })
}

fn prepare(process: &'static Process) {
    let mut main = Thread {
        test: 0,
        number: TEST_THREAD,
    };
    if process.is_a_child {
        main.number = protocol::childs_thread(process.counters.children.fetch_add(1, SeqCst));
    }
    let is_the_tests_own = env::var(CHILD_VARIABLE) == Ok(parent_id().to_string());
    let id = is_the_tests_own.then(|| std::process::id().to_string());
    trace::write(process, main, Call::Loaded, &[], &id.unwrap_or_default());
    if process.is_a_child || process.setting.includes_main {
        THREAD.set(Some(main));
    }
    #[cfg(target_arch = "x86_64")]
    if !process.is_a_child && !process.setting.locks.is_empty() {
        crate::locks::divert_all(process);
    }
    match process.setting.action {
        Action::Seed { seed, .. } => random::move_mappings(mix(seed, main.number)),
        Action::Clock { is_far: true, .. }
            if THREAD.get().is_some() && process.applies_to(main) =>
        {
            guard::install()
        }
        Action::LateChild { index, micros } if main.number == protocol::childs_thread(index) => {
            std::thread::sleep(std::time::Duration::from_micros(micros))
        }
        Action::FindStuck { micros } => stuck::look_after(micros),
        _ => {}
    }
}

fn map(file: &File) -> Option<(&'static Counters, &'static [AtomicU8])> {
    const READ_AND_WRITE: c_int = 3;
    const SHARED: c_int = 1;
    let (nowhere, length) = (std::ptr::null_mut(), protocol::FILE_BYTES);
    if file.metadata().ok()?.len() < length as u64 {
        return None;
    }
    // SAFETY: the file is long enough, any bytes are valid counters, and it is never unmapped.
    unsafe {
        let mapped = sys::mmap(nowhere, length, READ_AND_WRITE, SHARED, file.as_raw_fd(), 0);
        if mapped as isize == -1 {
            return None;
        }
        let bytes = std::slice::from_raw_parts(mapped.cast::<AtomicU8>(), length);
        Some((&*mapped.cast::<Counters>(), &bytes[protocol::TRACE_START..]))
    }
}

fn where_the_program_is() -> Range<u64> {
    /// The first object is the program.
    unsafe extern "C" fn first(
        object: *const sys::LoadedObject,
        _: usize,
        out: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader describes a loaded object, and `out` is the range below.
        unsafe {
            let object = &*object;
            let segments = std::slice::from_raw_parts(object.segments, object.segment_count.into());
            let ends = segments
                .iter()
                .map(|segment| segment.address + segment.size);
            *out.cast::<Range<u64>>() = object.base..object.base + ends.max().unwrap_or(0);
        }
        1
    }
    let mut range = 0..0;
    // SAFETY: `first` is given what it expects.
    unsafe { sys::dl_iterate_phdr(first, (&raw mut range).cast()) };
    range
}
