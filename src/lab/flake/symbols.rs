//! Turns the addresses of a trace into functions and lines.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use addr2line::Loader;

use crate::cargo::Workspace;
use crate::flake::protocol::{Call, Record};
use crate::flake::{Event, Frame};
use crate::model::Location;
use crate::process::resolved;

const STANDARD_CRATES: [&str; 4] = ["std::", "core::", "alloc::", "test::"];

/// Those of one test binary.
pub struct Symbols {
    /// `None` if it cannot be read.
    loader: Option<Loader>,
    root: PathBuf,
    target_dir: PathBuf,
    known: HashMap<u64, Vec<Rc<Frame>>>,
}

impl Symbols {
    pub fn of(executable: Option<&Path>, workspace: &Workspace) -> Self {
        Self {
            loader: executable.and_then(|path| Loader::new(path).ok()),
            root: resolved(&workspace.root),
            target_dir: resolved(&workspace.target_dir),
            known: HashMap::new(),
        }
    }

    /// `None` for a lock that is not the workspace's own doing. An executor takes thousands.
    pub fn event(&mut self, record: Record) -> Option<Event> {
        let (mut frames, is_a_childs) = (Vec::<Rc<Frame>>::new(), record.stack.is_empty());
        let caller = record.stack.first().copied();
        for address in record.stack {
            if !self.known.contains_key(&address) {
                let found = self.look_up(address).unwrap_or_default();
                self.known.insert(address, found);
            }
            frames.extend(self.known[&address].iter().cloned());
        }
        let is_the_caller = |it: &Rc<Frame>| Some(it.address) == caller && it.location.is_some();
        if record.call == Call::Lock && !frames.first().is_some_and(is_the_caller) {
            return None;
        }
        Some(Event {
            thread: record.thread,
            is_a_childs,
            call: record.call,
            frames,
            object: record.object,
        })
    }

    /// The function there and those inlined into it, the innermost first, less the standard library's.
    fn look_up(&self, address: u64) -> Option<Vec<Rc<Frame>>> {
        let loader = self.loader.as_ref()?;
        // A return address is just past its call.
        let call = address.checked_sub(1)?;
        let (mut frames, mut has_debug_info) = (Vec::new(), false);
        let mut inlined = loader.find_frames(call).ok()?;
        let symbol = loader
            .find_symbol(call)
            .map(|name| addr2line::demangle_auto(name.into(), None));
        while let Ok(Some(frame)) = inlined.next() {
            has_debug_info = true;
            let file = frame
                .location
                .as_ref()
                .and_then(|place| place.file)
                .unwrap_or("/rustc/");
            if file.starts_with("/rustc/")
                || file.starts_with("/rust/deps/")
                || file.contains("/lib/rustlib/")
            {
                continue;
            }
            let function = frame
                .function
                .as_ref()
                .and_then(|name| name.demangle().ok());
            frames.push(Rc::new(Frame {
                address,
                function: function.or(symbol.clone()).unwrap_or_default().into_owned(),
                location: frame.location.as_ref().and_then(|place| self.own(place)),
            }));
        }
        if let Some(function) = symbol.filter(|name| !has_debug_info && is_a_crates(name)) {
            let (function, location) = (function.into_owned(), None);
            frames.push(Rc::new(Frame {
                address,
                function,
                location,
            }));
        }
        Some(frames)
    }

    fn own(&self, place: &addr2line::Location<'_>) -> Option<Location> {
        let path = resolved(Path::new(place.file?));
        let location = Location {
            file: path.strip_prefix(&self.root).ok()?.display().to_string(),
            line: place.line?,
            column: place.column.filter(|&column| column > 0),
        };
        (!location.is_foreign() && !path.starts_with(&self.target_dir)).then_some(location)
    }
}

/// Whether a symbol is a Rust function outside the standard library.
fn is_a_crates(name: &str) -> bool {
    let path = name.trim_start_matches(['<', '&']);
    name.contains("::")
        && !name.starts_with("__rust")
        && !STANDARD_CRATES.iter().any(|it| path.starts_with(it))
}
