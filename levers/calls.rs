//! The functions that are only watched: each is passed on as it is.

use std::ffi::{CStr, c_char, c_int, c_long, c_uint, c_void};

use crate::protocol::Call::{self, *};
use crate::sys::{self, SYS_FUTEX, SYS_GETRANDOM, next};
use crate::watch::around;
use crate::{clock, random};

type Data = *mut c_void;
type Text = *const c_char;

/// Each line is a function, its kind of call, and how to read its path or its port.
///
/// `open` and its kin are variadic. On the systems that the library is built for, integers are
/// passed to such a function as to any other.
macro_rules! watched {
    ($(fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty = $call:expr $(, $object:expr)?;)*) => {$(
        #[unsafe(no_mangle)]
        pub unsafe extern "C-unwind" fn $name($($argument: $type),*) -> $result {
            // SAFETY: the caller keeps the contract of the function that this stands in for.
            unsafe {
                let function = next!($name: unsafe extern "C-unwind" fn($($type),*) -> $result);
                around($call, || String::new() $(+ &$object)?, || function($($argument),*))
            }
        }
    )*};
}

watched! {
    fn malloc(size: usize) -> Data = Allocate;

    fn nanosleep(time: Data, left: Data) -> c_int = Sleep;
    fn clock_nanosleep(clock: c_int, flags: c_int, time: Data, left: Data) -> c_int = Sleep;
    fn poll(files: Data, count: usize, limit: c_int) -> c_int = Wait;
    fn epoll_wait(file: c_int, events: Data, count: c_int, limit: c_int) -> c_int = Wait;
    fn pthread_join(thread: usize, result: Data) -> c_int = Wait;
    fn waitpid(child: c_int, status: Data, flags: c_int) -> c_int = Wait;
    fn accept4(file: c_int, address: Data, length: Data, flags: c_int) -> c_int = Wait;
    fn kill(process: c_int, signal: c_int) -> c_int = Wake;
    fn posix_spawn(child: Data, program: Text, files: Data, options: Data, words: Data, variables: Data) -> c_int = Launch;
    fn posix_spawnp(child: Data, program: Text, files: Data, options: Data, words: Data, variables: Data) -> c_int = Launch;

    fn read(file: c_int, bytes: Data, length: usize) -> isize = Read;
    fn readv(file: c_int, parts: Data, count: c_int) -> isize = Read;
    fn recv(file: c_int, bytes: Data, length: usize, flags: c_int) -> isize = Read;
    fn recvfrom(file: c_int, bytes: Data, length: usize, flags: c_int, from: Data, size: Data) -> isize = Read;
    fn write(file: c_int, bytes: Data, length: usize) -> isize = Write;
    fn writev(file: c_int, parts: Data, count: c_int) -> isize = Write;
    fn send(file: c_int, bytes: Data, length: usize, flags: c_int) -> isize = Write;
    fn sendto(file: c_int, bytes: Data, length: usize, flags: c_int, to: Data, size: c_uint) -> isize = Write;
    fn close(file: c_int) -> c_int = Close;
    fn shutdown(file: c_int, how: c_int) -> c_int = Close;
    fn bind(file: c_int, address: Data, length: c_uint) -> c_int = Bind, socket(address, length);
    fn connect(file: c_int, address: Data, length: c_uint) -> c_int = Connect, socket(address, length);

    fn open(path: Text, flags: c_int, mode: c_uint) -> c_int = opening(flags), text(path);
    fn open64(path: Text, flags: c_int, mode: c_uint) -> c_int = opening(flags), text(path);
    fn opendir(path: Text) -> Data = List, text(path);
    fn openat(folder: c_int, path: Text, flags: c_int, mode: c_uint) -> c_int = opening(flags), text_from(folder, path);
    fn openat64(folder: c_int, path: Text, flags: c_int, mode: c_uint) -> c_int = opening(flags), text_from(folder, path);
    fn renameat(folder: c_int, from: Text, other: c_int, to: Text) -> c_int = Change, text_from(other, to);
    fn mkdir(path: Text, mode: c_uint) -> c_int = Change, text(path);
    fn rmdir(path: Text) -> c_int = Change, text(path);
    fn unlink(path: Text) -> c_int = Change, text(path);
    fn unlinkat(folder: c_int, path: Text, flags: c_int) -> c_int = Change, text_from(folder, path);
    fn rename(from: Text, to: Text) -> c_int = Change, text(to);

    fn getenv(name: Text) -> Data = GetVariable;
    fn setenv(name: Text, value: Text, overwrites: c_int) -> c_int = SetGlobal;
    fn unsetenv(name: Text) -> c_int = SetGlobal;
    fn chdir(path: Text) -> c_int = SetGlobal;
}

#[unsafe(no_mangle)]
unsafe extern "C" fn free(memory: Data) {
    if !random::keeps(memory) {
        // SAFETY: the caller's contract.
        around(Free, String::new, || unsafe {
            next!(free: unsafe extern "C" fn(Data))(memory)
        });
    }
}

/// Rust's locks, channels and parking all come down to a futex.
#[unsafe(no_mangle)]
unsafe extern "C" fn syscall(
    number: c_long,
    a: c_long,
    b: c_long,
    c: c_long,
    d: c_long,
    e: c_long,
    f: c_long,
) -> c_long {
    const COMMAND: c_long = 0x7f;
    const WAIT: c_long = 0;
    const WAIT_UNTIL: c_long = 9;
    const ON_THE_TIME_OF_DAY: c_long = 0x100;
    // SAFETY: the caller's contract. A deadline that replaces the caller's outlives the call.
    unsafe {
        let call = |d: c_long| sys::raw_syscall(number, [a, b, c, d, e, f]);
        match (number, b & COMMAND) {
            (SYS_GETRANDOM, _) if random::fill(a as *mut u8, b as usize) => b,
            (SYS_FUTEX, WAIT_UNTIL) if d != 0 && b & ON_THE_TIME_OF_DAY == 0 => {
                let deadline = clock::real_deadline(*(d as *const sys::Timespec));
                around(Wait, String::new, || call(&raw const deadline as c_long))
            }
            (SYS_FUTEX, WAIT | WAIT_UNTIL) => around(Wait, String::new, || call(d)),
            (SYS_FUTEX, _) => around(Wake, String::new, || call(d)),
            _ => call(d),
        }
    }
}

fn opening(flags: c_int) -> Call {
    const WRITES: c_int = 3;
    if flags & WRITES == 0 { Open } else { Change }
}

unsafe fn text(text: Text) -> String {
    if text.is_null() {
        return String::new();
    }
    // SAFETY: the watched function takes a C string.
    unsafe { CStr::from_ptr(text) }
        .to_string_lossy()
        .into_owned()
}

/// Nothing for a path that is relative to an open folder.
unsafe fn text_from(folder: c_int, path: Text) -> String {
    const WORKING_DIRECTORY: c_int = -100;
    // SAFETY: as in `text`.
    unsafe {
        text(if folder == WORKING_DIRECTORY {
            path
        } else {
            std::ptr::null()
        })
    }
}

/// "port 8080", or a Unix socket's path. Nothing for a port that the system is to choose.
unsafe fn socket(address: Data, length: c_uint) -> String {
    if address.is_null() {
        return String::new();
    }
    // SAFETY: the watched function takes an address of this length.
    let bytes = unsafe { std::slice::from_raw_parts(address.cast::<u8>(), length as usize) };
    // It begins with its family: 1 is Unix, and 2 and 10 are the two versions of IP.
    match *bytes {
        [1, 0, ref path @ ..] => String::from_utf8_lossy(path).trim_matches('\0').to_owned(),
        [2 | 10, 0, high, low, ..] if [high, low] != [0, 0] => {
            format!("port {}", u16::from_be_bytes([high, low]))
        }
        _ => String::new(),
    }
}
