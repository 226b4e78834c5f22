//! What is used of the C library and the unwinder.

use std::ffi::{c_char, c_int, c_long, c_ulong, c_void};

pub const RTLD_NEXT: *mut c_void = -1isize as *mut c_void;

#[cfg(target_arch = "x86_64")]
pub const SYS_FUTEX: c_long = 202;
#[cfg(target_arch = "x86_64")]
pub const SYS_GETRANDOM: c_long = 318;
#[cfg(target_arch = "x86_64")]
pub const SYS_TGKILL: c_long = 234;
#[cfg(target_arch = "aarch64")]
pub const SYS_FUTEX: c_long = 98;
#[cfg(target_arch = "aarch64")]
pub const SYS_GETRANDOM: c_long = 278;
#[cfg(target_arch = "aarch64")]
pub const SYS_TGKILL: c_long = 131;

const NANOS_PER_SECOND: u64 = 1_000_000_000;

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Timespec {
    seconds: i64,
    nanos: i64,
}

impl Timespec {
    pub fn from_nanos(nanos: u64) -> Self {
        Self {
            seconds: (nanos / NANOS_PER_SECOND) as i64,
            nanos: (nanos % NANOS_PER_SECOND) as i64,
        }
    }

    pub fn as_nanos(self) -> u64 {
        let whole = (self.seconds as u64).saturating_mul(NANOS_PER_SECOND);
        whole.saturating_add(self.nanos as u64)
    }
}

/// The start of `struct dl_phdr_info`.
#[repr(C)]
pub struct LoadedObject {
    pub base: u64,
    pub name: *const c_char,
    pub segments: *const Segment,
    pub segment_count: u16,
}

/// `Elf64_Phdr`
#[repr(C)]
pub struct Segment {
    pub kind_and_flags: u64,
    pub offset: u64,
    pub address: u64,
    pub physical_address: u64,
    pub file_size: u64,
    pub size: u64,
    pub alignment: u64,
}

/// `struct pollfd`
#[repr(C)]
pub struct Poll {
    pub file: c_int,
    pub wanted: i16,
    pub happened: i16,
}

// Some of these are functions that the library stands in for. They pass its own calls on.
unsafe extern "C" {
    pub fn _Unwind_Backtrace(
        step: unsafe extern "C" fn(*mut c_void, *mut c_void) -> c_int,
        data: *mut c_void,
    ) -> c_int;
    pub fn _Unwind_GetIP(context: *mut c_void) -> u64;
    pub safe fn __errno_location() -> *mut c_int;
    pub safe fn _exit(code: c_int) -> !;
    pub fn dl_iterate_phdr(
        visit: unsafe extern "C" fn(*const LoadedObject, usize, *mut c_void) -> c_int,
        data: *mut c_void,
    ) -> c_int;
    pub fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void;
    pub fn execv(program: *const c_char, arguments: *const *const c_char) -> c_int;
    pub fn mmap(
        at: *mut c_void,
        length: usize,
        protection: c_int,
        flags: c_int,
        file: c_int,
        offset: i64,
    ) -> *mut c_void;
    pub fn mprotect(at: *mut c_void, length: usize, protection: c_int) -> c_int;
    pub safe fn personality(persona: c_ulong) -> c_int;
    pub fn prctl(option: c_int, ...) -> c_int;
    pub fn sbrk(increment: isize) -> *mut c_void;
    pub fn setrlimit(resource: c_int, limits: *const [u64; 2]) -> c_int;
    pub fn sigaltstack(new: *const [usize; 3], old: &mut [usize; 3]) -> c_int;
    pub fn signal(number: c_int, handler: extern "C" fn(c_int)) -> usize;
}

/// The function of this name that the library stands in for. `$type` must be its type.
macro_rules! next {
    ($name:ident: $type:ty) => {{
        use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};
        static FOUND: AtomicPtr<std::ffi::c_void> = AtomicPtr::new(std::ptr::null_mut());
        let mut function = FOUND.load(Relaxed);
        if function.is_null() {
            let name = concat!(stringify!($name), "\0");
            function = $crate::sys::dlsym($crate::sys::RTLD_NEXT, name.as_ptr().cast());
            FOUND.store(function, Relaxed);
        }
        std::mem::transmute::<*mut std::ffi::c_void, $type>(function)
    }};
}
pub(crate) use next;

/// A call to the kernel that the library does not see.
///
/// # Safety
///
/// The arguments must be what that call takes.
pub unsafe fn raw_syscall(number: c_long, [a, b, c, d, e, f]: [c_long; 6]) -> c_long {
    // SAFETY: the caller's promise.
    unsafe { next!(syscall: unsafe extern "C" fn(c_long, ...) -> c_long)(number, a, b, c, d, e, f) }
}
