//! Keeps a test whose clock is far from the real time from changing anything outside its process.
//!
//! It could take real files for old or for new ones. So the kernel is given the calls that are known to be
//! harmless, and ends the process at any other, whether it comes through the C library or not.

use std::ffi::{c_int, c_ulong};

use crate::protocol::ENDED_FOR_SAFETY;
use crate::sys;

/// For a call that this processor lacks.
const NONE: u32 = u32::MAX;

const fn number(on_x86_64: u32, on_aarch64: u32) -> u32 {
    if cfg!(target_arch = "x86_64") {
        on_x86_64
    } else {
        on_aarch64
    }
}

/// Each is a call's name, and its numbers on x86-64 and on AArch64.
macro_rules! numbers {
    ($($name:ident $on_x86_64:tt $on_aarch64:tt,)*) => { &[$(number($on_x86_64, $on_aarch64)),*] };
}

/// Whatever their arguments.
const HARMLESS: &[u32] = numbers! {
    // Reading files.
    read 0 63, readv 19 65, pread64 17 67, preadv 295 69, lseek 8 62, close 3 57, fcntl 72 25, dup 32 23,
    stat 4 NONE, lstat 6 NONE, fstat 5 80, newfstatat 262 79, statx 332 291, statfs 137 43, fstatfs 138 44,
    access 21 NONE, faccessat 269 48, faccessat2 439 439, readlink 89 NONE, readlinkat 267 78,
    getdents64 217 61, getcwd 79 17, chdir 80 49, fchdir 81 50,
    // Its output, and pipes between its threads.
    write 1 64, writev 20 66, pipe 22 NONE, pipe2 293 59, socketpair 53 199, recvfrom 45 207,
    shutdown 48 210, eventfd2 290 19,
    // Memory.
    brk 12 214, mmap 9 222, munmap 11 215, mremap 25 216, mprotect 10 226, madvise 28 233,
    membarrier 324 283,
    // Waiting.
    futex 202 98, nanosleep 35 101, clock_nanosleep 230 115, sched_yield 24 124, poll 7 NONE, ppoll 271 73,
    select 23 NONE, pselect6 270 72, epoll_create1 291 20, epoll_ctl 233 21, epoll_wait 232 NONE,
    epoll_pwait 281 22, epoll_pwait2 441 441, timerfd_create 283 85, timerfd_settime 286 86,
    restart_syscall 219 128,
    // Its own threads and signals.
    set_robust_list 273 99, rseq 334 293, exit 60 93, exit_group 231 94, sigaltstack 131 132,
    rt_sigaction 13 134, rt_sigprocmask 14 135, rt_sigreturn 15 139,
    // Questions.
    clock_gettime 228 113, clock_getres 229 114, gettimeofday 96 169, getrandom 318 278, getpid 39 172,
    getppid 110 173, gettid 186 178, getuid 102 174, geteuid 107 175, getgid 104 176, getegid 108 177,
    uname 63 160, sysinfo 99 179, getrusage 98 165, getcpu 309 168, sched_getaffinity 204 123,
    sched_getparam 143 121, sched_getscheduler 145 120,
};

const OPEN: u32 = number(2, NONE);
const OPENAT: u32 = number(257, 56);
const CLONE: u32 = number(56, 220);
const CLONE3: u32 = number(435, 435);
const IOCTL: u32 = number(16, 29);
const PRCTL: u32 = number(157, 167);
const PRLIMIT: u32 = number(302, 261);
const SENDTO: u32 = number(44, 206);
const TGKILL: u32 = sys::SYS_TGKILL as u32;

/// The call is harmless if the argument at this index, under this mask, has this value.
struct Rule {
    call: u32,
    argument: u32,
    mask: u32,
    value: u32,
}

fn rules() -> Vec<Rule> {
    const WRITES_MAKES_OR_EMPTIES: u32 = 0o3 | 0o100 | 0o1000;
    const IS_A_THREAD: u32 = 0x1_0000;
    /// `TCGETS`, `TCGETS2`, `TIOCGWINSZ`, `FIONREAD`, `FIONBIO` and `FIOCLEX`.
    const REQUESTS: [u32; 6] = [0x5401, 0x802c_542a, 0x5413, 0x541b, 0x5421, 0x5451];
    /// To set and to get a thread's name, to name a mapping, and to read the auxiliary vector.
    const OPTIONS: [u32; 4] = [15, 16, 0x5356_4d41, 0x4155_5856];
    let masked = |call, argument, mask, value| Rule {
        call,
        argument,
        mask,
        value,
    };
    let exact = |call, argument, value| masked(call, argument, u32::MAX, value);
    let mut rules = vec![
        masked(OPEN, 1, WRITES_MAKES_OR_EMPTIES, 0),
        masked(OPENAT, 2, WRITES_MAKES_OR_EMPTIES, 0),
        masked(CLONE, 0, IS_A_THREAD, IS_A_THREAD),
        // With no address, so to the other end of a pair.
        exact(SENDTO, 5, 0),
        // These two for its own process only.
        exact(PRLIMIT, 0, 0),
        exact(TGKILL, 0, std::process::id()),
    ];
    rules.extend(REQUESTS.map(|request| exact(IOCTL, 1, request)));
    rules.extend(OPTIONS.map(|option| exact(PRCTL, 0, option)));
    rules.extend(HARMLESS.iter().map(|&call| masked(call, 0, 0, 0)));
    rules.retain(|rule| rule.call != NONE);
    rules
}

/// `struct sock_filter`: an operation, how many to skip if a comparison holds and if not, and a value.
#[repr(C)]
struct Instruction(u16, u8, u8, u32);

/// `struct sock_fprog`
#[repr(C)]
struct Program(u16, *const Instruction);

/// A seccomp filter.
fn filter() -> Vec<Instruction> {
    // Where the kernel puts the parts of a call.
    const CALL: u32 = 0;
    const PROCESSOR: u32 = 4;
    const ARGUMENTS: u32 = 16;
    const THIS_PROCESSOR: u32 = number(0xc000_003e, 0xc000_00b7);
    // What it is told to do.
    const ALLOW: u32 = 0x7fff_0000;
    const END_THE_PROCESS: u32 = 0x8000_0000;
    const NO_SUCH_CALL: u32 = 0x0005_0000 | 38;

    let load = |offset| Instruction(0x20, 0, 0, offset);
    let and = |mask| Instruction(0x54, 0, 0, mask);
    let skip_if = |value, count| Instruction(0x15, count, 0, value);
    let skip_unless = |value, count| Instruction(0x15, 0, count, value);
    let answer = |verdict| Instruction(0x06, 0, 0, verdict);
    let mut filter = vec![
        load(PROCESSOR),
        skip_if(THIS_PROCESSOR, 1),
        answer(END_THE_PROCESS),
        // Its flags are in memory, which a filter cannot read. The C library then turns to `clone`.
        load(CALL),
        skip_unless(CLONE3, 1),
        answer(NO_SUCH_CALL),
    ];
    for rule in rules() {
        filter.extend([
            load(CALL),
            skip_unless(rule.call, 4),
            load(ARGUMENTS + 8 * rule.argument),
            and(rule.mask),
            skip_unless(rule.value, 1),
            answer(ALLOW),
        ]);
    }
    filter.push(answer(END_THE_PROCESS));
    filter
}

/// Guards the current thread and all that it spawns, for good. If that cannot be done, the process ends.
pub fn install() {
    const CORE_SIZE: c_int = 4;
    const NO_NEW_PRIVILEGES: c_int = 38;
    const SET_SECCOMP: c_int = 22;
    const WITH_A_FILTER: c_ulong = 2;
    const ON: c_ulong = 1;
    const UNUSED: c_ulong = 0;
    let filter = filter();
    let program = Program(filter.len() as u16, filter.as_ptr());
    // SAFETY: each is given what it expects, and the kernel copies the filter.
    let is_installed = unsafe {
        // The end is no crash. A limit of 1 keeps the core from a crash reporter too, and 0 would not.
        sys::setrlimit(CORE_SIZE, &[1, 1]);
        sys::prctl(NO_NEW_PRIVILEGES, ON, UNUSED, UNUSED, UNUSED) == 0
            && sys::prctl(
                SET_SECCOMP,
                WITH_A_FILTER,
                &raw const program,
                UNUSED,
                UNUSED,
            ) == 0
    };
    if !is_installed {
        sys::_exit(ENDED_FOR_SAFETY);
    }
}
