use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, ExitCode, ExitStatus};
use std::{fs, io};

use signal_hook::consts::{SIGBREAK, SIGINT};

/// Stays well inside the system's limit on a command line.
pub const MAX_ARGUMENT_BYTES: usize = 24_000;

/// The signals that stop a run: Ctrl-C and Ctrl-Break.
pub fn interrupts() -> Vec<i32> {
    vec![SIGINT, SIGBREAK]
}

/// `PATH` is usually spelt `Path`.
pub fn is_same_variable(one: &OsStr, other: &str) -> bool {
    one.eq_ignore_ascii_case(other)
}

/// Arranges for the child's descendants to be found later. `taskkill` needs no help.
pub fn prepare(_command: &mut Command) {}

/// There is none: a job object would do its work, but takes `unsafe`.
pub fn watchdog() -> Option<Command> {
    None
}

/// None is needed: a write to a closed pipe fails here, but ends no process.
pub fn discarding_reader() -> Option<Command> {
    None
}

/// A child and its descendants.
pub struct ProcessTree {
    root: u32,
}

impl ProcessTree {
    pub fn new(child: u32) -> Self {
        Self { root: child }
    }

    /// A console program cannot be asked.
    pub fn ask_to_stop(&self) {
        self.kill();
    }

    /// An error means that the process is gone, which is the aim.
    pub fn kill(&self) {
        let root = self.root.to_string();
        let _ = Command::new("taskkill")
            .args(["/T", "/F", "/PID", &root])
            .output();
    }
}

/// The exception that ended a process: its exit code is then an `NTSTATUS` error.
pub fn crash(status: ExitStatus) -> Option<String> {
    let code = status.code()?.cast_unsigned();
    (code >> 28 == 0xC).then(|| format!("exit code: {code:#x}"))
}

/// Runs the command in place of this process.
pub fn replace_with(mut command: Command) -> io::Result<ExitCode> {
    let code = command
        .status()?
        .code()
        .and_then(|code| u8::try_from(code).ok());
    Ok(code.map_or(ExitCode::FAILURE, ExitCode::from))
}

/// Makes a program available under a second path.
pub fn link_program(program: &Path, link: &Path) -> io::Result<()> {
    fs::copy(program, link).map(drop)
}

/// Whether a search of `PATH` would stop at this path.
pub fn is_program(path: &Path) -> bool {
    ["", ".exe", ".com", ".bat", ".cmd"].iter().any(|ending| {
        let mut name = path.as_os_str().to_owned();
        name.push(ending);
        Path::new(&name).is_file()
    })
}

/// The standard library cannot tell.
pub fn free_space(_folder: &Path) -> Option<u64> {
    None
}
