use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitCode, ExitStatus};
use std::sync::LazyLock;

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

/// Stays well inside the system's limit on a command line.
pub const MAX_ARGUMENT_BYTES: usize = 600_000;

/// On a terminal children stay in our process group, as they do in cargo's: from another group, a
/// test that touches the terminal would be suspended, and Ctrl-Z would miss it.
static HAS_TERMINAL: LazyLock<bool> = LazyLock::new(|| File::open("/dev/tty").is_ok());

/// The signals that stop a run. Under `nohup` a hang-up must stay ignored, by the tests too.
pub fn interrupts() -> Vec<i32> {
    // To ask the system takes `unsafe`, but a child inherits the answer.
    let shell = Command::new("/bin/sh")
        .args(["-c", "kill -HUP $$"])
        .status();
    let is_ignored = shell.is_ok_and(|status| status.success());
    let signals = [SIGINT, SIGTERM].into_iter();
    signals.chain((!is_ignored).then_some(SIGHUP)).collect()
}

pub fn is_same_variable(one: &OsStr, other: &str) -> bool {
    one == other
}

/// Arranges for the child's descendants to be found later.
pub fn prepare(command: &mut Command) {
    if !*HAS_TERMINAL {
        command.process_group(0);
    }
}

/// The whole tree is listed before any of it is killed, while the links still stand.
const WATCHDOG: &str = r#"
while read -r line; do
    [ "$line" = dismissed ] && exit
    children=$line
done
tree() {
    for pid; do
        echo "$pid"
        tree $(cat /proc/"$pid"/task/*/children || pgrep -P "$pid")
    done
}
for pid in $(tree $children); do
    kill -s KILL -- "-$pid"
    kill -s KILL "$pid"
done
exec "$@"
"#;

/// A program that reads lines of process ids. When its input ends, it kills those of the last line,
/// with their descendants, and runs its arguments as a command. The line `dismissed` ends it at once.
pub fn watchdog() -> Option<Command> {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", WATCHDOG, "failure-classify-watchdog"]);
    // In a group of its own, it outlives a signal to ours.
    shell.process_group(0);
    Some(shell)
}

/// A program that reads its input to the end, and may outlive us.
pub fn discarding_reader() -> Option<Command> {
    let mut cat = Command::new("cat");
    cat.current_dir("/").process_group(0);
    Some(cat)
}

/// A child and its descendants, listed while the links between them still stand.
pub struct ProcessTree {
    root: Pid,
    members: Vec<Pid>,
}

impl ProcessTree {
    pub fn new(child: u32) -> Self {
        let root = Pid::from_raw(child.cast_signed());
        let mut table = parents_from_proc().unwrap_or_else(parents_from_ps);
        let mut members = vec![root];
        let mut next = 0;
        while let Some(&member) = members.get(next) {
            let children = table.extract_if(.., |(_, parent)| *parent == member);
            members.extend(children.map(|(pid, _)| pid));
            next += 1;
        }
        Self { root, members }
    }

    pub fn ask_to_stop(&self) {
        self.signal(Signal::SIGTERM);
    }

    pub fn kill(&self) {
        self.signal(Signal::SIGKILL);
    }

    /// An error means that the process is gone, which is the aim.
    fn signal(&self, signal: Signal) {
        if !*HAS_TERMINAL {
            let _ = killpg(self.root, signal);
        }
        for &member in &self.members {
            let _ = kill(member, signal);
        }
    }
}

fn parents_from_proc() -> Option<Vec<(Pid, Pid)>> {
    let parent_of = |entry: fs::DirEntry| {
        let pid = parse_pid(entry.file_name().to_str()?)?;
        let stat = fs::read(entry.path().join("stat")).ok()?;
        // The program's name comes first, in brackets, and may hold anything.
        let stat = String::from_utf8_lossy(&stat);
        let parent = stat.rsplit_once(')')?.1.split_whitespace().nth(1)?;
        Some((pid, parse_pid(parent)?))
    };
    let table: Vec<_> = fs::read_dir("/proc")
        .ok()?
        .flatten()
        .filter_map(parent_of)
        .collect();
    (!table.is_empty()).then_some(table)
}

fn parents_from_ps() -> Vec<(Pid, Pid)> {
    let listing = Command::new("ps")
        .args(["-A", "-o", "pid=", "-o", "ppid="])
        .output();
    let listing = listing.map(|output| output.stdout).unwrap_or_default();
    let pair = |line: &str| {
        let mut pids = line.split_whitespace().map(parse_pid);
        pids.next()?.zip(pids.next()?)
    };
    String::from_utf8_lossy(&listing)
        .lines()
        .filter_map(pair)
        .collect()
}

fn parse_pid(text: &str) -> Option<Pid> {
    text.parse().ok().map(Pid::from_raw)
}

/// The signal that ended a process, worded as cargo words it: `signal: 11, SIGSEGV`.
pub fn crash(status: ExitStatus) -> Option<String> {
    let number = status.signal()?;
    Some(match Signal::try_from(number) {
        Ok(signal) => format!("signal: {number}, {signal}"),
        Err(_) => format!("signal: {number}"),
    })
}

/// Hands this process over to the command.
pub fn replace_with(mut command: Command) -> io::Result<ExitCode> {
    Err(command.exec())
}

/// Makes a program available under a second path.
pub fn link_program(program: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(program, link)
}

/// Whether a search of `PATH` would stop at this path.
pub fn is_program(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

/// How many bytes a user may still write to the folder's disk.
pub fn free_space(folder: &Path) -> Option<u64> {
    let disk = nix::sys::statvfs::statvfs(folder).ok()?;
    if disk.files() > 0 && disk.files_available() == 0 {
        return Some(0);
    }
    let bytes = u128::from(disk.blocks_available()) * u128::from(disk.fragment_size());
    Some(bytes.try_into().unwrap_or(u64::MAX))
}
