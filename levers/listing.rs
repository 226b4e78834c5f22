//! Gives a folder's entries in a chosen order.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_int, c_void};
use std::sync::Mutex;

use crate::protocol::{Action, Call, mix};
use crate::state::{action, in_library, on_a_tests_thread};
use crate::sys::next;
use crate::watch;

type Folder = *mut c_void;

/// `struct dirent64`, which on these systems is `struct dirent` too.
#[repr(C)]
struct Entry {
    inode: u64,
    offset: i64,
    length: u16,
    kind: u8,
    name: [u8; 256],
}

struct Listing {
    entries: Vec<Entry>,
    given: usize,
}

/// By the address of the open folder.
static LISTINGS: Mutex<BTreeMap<usize, Listing>> = Mutex::new(BTreeMap::new());

unsafe fn next_entry(folder: Folder) -> *mut Entry {
    // SAFETY: the caller has an open folder.
    unsafe { next!(readdir64: unsafe extern "C" fn(Folder) -> *mut Entry)(folder) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn readdir64(folder: Folder) -> *mut Entry {
    let Some(&Action::List { order }) = action() else {
        // SAFETY: the caller's contract.
        return watch::around(Call::List, String::new, || unsafe { next_entry(folder) });
    };
    let entry = on_a_tests_thread(|_, _| {
        let mut listings = LISTINGS.lock().ok()?;
        // SAFETY: the caller's contract.
        let read = || unsafe { read_in_order(folder, order) };
        let listing = listings.entry(folder as usize).or_insert_with(read);
        listing.given += 1;
        // It stays where it is until the folder is closed.
        let entry = listing.entries.get_mut(listing.given - 1);
        Some(entry.map_or(std::ptr::null_mut(), std::ptr::from_mut))
    });
    // SAFETY: the caller's contract.
    entry.unwrap_or_else(|| unsafe { next_entry(folder) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn readdir(folder: Folder) -> *mut Entry {
    // SAFETY: the caller's contract.
    unsafe { readdir64(folder) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rewinddir(folder: Folder) {
    forget(folder);
    // SAFETY: the caller's contract.
    unsafe { next!(rewinddir: unsafe extern "C" fn(Folder))(folder) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn closedir(folder: Folder) -> c_int {
    forget(folder);
    // SAFETY: the caller's contract.
    unsafe { next!(closedir: unsafe extern "C" fn(Folder) -> c_int)(folder) }
}

fn forget(folder: Folder) {
    if let Some(Action::List { .. }) = action() {
        in_library(|_| LISTINGS.lock().ok()?.remove(&(folder as usize)).map(drop));
    }
}

unsafe fn read_in_order(folder: Folder, order: u64) -> Listing {
    let mut entries = Vec::new();
    loop {
        // SAFETY: the folder is open. An entry may be shorter than its type, so only its fields and
        // its name are read.
        unsafe {
            let given = next_entry(folder);
            if given.is_null() {
                break;
            }
            let mut entry = Entry {
                inode: (*given).inode,
                offset: (*given).offset,
                length: (*given).length,
                kind: (*given).kind,
                name: [0; 256],
            };
            let name = CStr::from_ptr((&raw const (*given).name).cast()).to_bytes();
            for (copy, byte) in entry.name[..255].iter_mut().zip(name) {
                *copy = *byte;
            }
            entries.push(entry);
        }
    }
    entries.sort_by_key(|entry| entry.name);
    match order {
        0 => {}
        1 => entries.reverse(),
        _ => {
            for last in 1..entries.len() {
                entries.swap(last, mix(order, last as u64) as usize % (last + 1));
            }
        }
    }
    Listing { entries, given: 0 }
}
