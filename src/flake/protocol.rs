//! What the lab tells the preloaded library, and what the library writes back.
//!
//! The library in `levers/` compiles this file too, so it uses nothing but std.

use std::io;

/// Holds a [`Setting`].
pub const VARIABLE: &str = "CARGO_FAILURE_CLASSIFY_LEVER";
/// The size of [`Setting::file`], which the processes of a run map. It begins with the length of the
/// trace and other counters, and the trace's [`Record`]s start at [`TRACE_START`]. The library keeps no
/// file open, since a test may reuse any number.
pub const FILE_BYTES: usize = 32 << 20;
pub const TRACE_START: usize = 4096;
/// The thread on which a test begins. Any other is numbered after its parent and its place among
/// its siblings, so that it has the same number in each run.
pub const TEST_THREAD: u64 = 1;

/// The first thread of a process that a test has started, counted from 0.
pub fn childs_thread(index: u64) -> u64 {
    mix(0, index)
}

macro_rules! calls {
    ($($(#[$comment:meta])* $call:ident = $name:literal,)*) => {
        /// A kind of call into the C library, or another moment that is recorded.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Call {
            $($(#[$comment])* $call,)*
        }

        impl Call {
            const ALL: &[Self] = &[$(Self::$call),*];

            /// It is stored with a reproducer, so never to be reworded.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$call => $name,)*
                }
            }
        }
    };
}

calls! {
    /// The library has found itself in the test's process, or in a descendant. A child's record has its id.
    Loaded = "loaded",
    /// A thread begins. The stack is that of the call which spawned it.
    Start = "start",
    Spawn = "spawn",
    /// A process is started.
    Launch = "launch",
    Wait = "wait",
    Wake = "wake",
    Sleep = "sleep",
    Read = "read",
    Write = "write",
    /// A file is opened to be read.
    Open = "open",
    /// A file or a folder is opened to be written, made, renamed or removed.
    Change = "change",
    Close = "close",
    Bind = "bind",
    Connect = "connect",
    /// A variable or the working directory is changed.
    SetGlobal = "set-global",
    GetVariable = "get-variable",
    Allocate = "allocate",
    Free = "free",
    /// The time of day is read.
    Clock = "clock",
    /// The monotonic clock is read.
    Instant = "instant",
    /// A folder's listing is read.
    List = "list",
    /// Where a thread was when time was up.
    Stuck = "stuck",
    /// A lock is taken, or an atomic is used.
    Lock = "lock",
}

impl Call {
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|call| call.name() == name)
    }

    /// Whether it is one of the many calls that touch only the test's memory, and do not reach the system.
    pub fn is_memory(self) -> bool {
        matches!(self, Self::Allocate | Self::Free | Self::Lock)
    }

    /// Whether threads and processes take turns by it.
    pub fn is_a_handover(self) -> bool {
        use Call::*;
        matches!(self, Start | Spawn | Launch | Wait | Wake | Sleep)
    }
}

/// One moment in a test: the `nth` such call, counted from 1, with all of `sites` on its stack.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Moment {
    pub call: Call,
    pub is_after: bool,
    pub nth: u64,
    /// Return addresses, counted from the program's start.
    pub sites: Vec<u64>,
}

/// What the library does to a test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// Records each call, with its stack.
    Record {
        with_memory: bool,
    },
    /// Records where each thread is after this long, and ends the process.
    FindStuck {
        micros: u64,
    },
    /// Draws random numbers and addresses from the seed, and so a clock that is read under `pinned`.
    Seed {
        seed: u64,
        pinned: Vec<u64>,
    },
    /// Lists folders sorted for 0, reversed for 1, and else shuffled with this seed.
    List {
        order: u64,
    },
    /// The first `held` readings of the time of day are just before `start`. Then it runs from
    /// there, and gains `leap` at each reading. Both are in nanoseconds. With all readings held, it
    /// stands at `start`, and catches up every two seconds. If it `is_far` from the real
    /// time, the kernel ends the process with SIGSYS at any call that is not known to be harmless.
    Clock {
        start: u64,
        held: u64,
        leap: u64,
        is_far: bool,
    },
    /// The monotonic clock, and each time-out on it, runs [`CLOCK_SLOWDOWN`] times slower.
    SlowClock,
    Pause {
        at: Moment,
        micros: u64,
    },
    /// One of the processes that the test starts, counted from 0, pauses before its `main`.
    LateChild {
        index: u64,
        micros: u64,
    },
    /// Each new thread waits for the next, so that they begin together.
    StartTogether,
    /// Pauses one thread, or all threads and processes but that, after each handover or each call.
    Slow {
        thread: u64,
        is_spared: bool,
        at_every_call: bool,
        micros: u64,
    },
    /// The leader runs up to a moment, or not at all. It waits there while the followers run, one
    /// at a time. No test waits longer than `micros` for the next step.
    Hold {
        /// Its number in this process, if it is in it.
        leader: Option<u64>,
        at: Option<Moment>,
        /// Where the only follower then waits in its turn, until the leader has ended.
        then: Option<Moment>,
        /// How many there are, in all processes.
        followers: u64,
        micros: u64,
    },
}

/// The exit code of a process whose clock was to be far from the real time, and that could not be guarded.
pub const ENDED_FOR_SAFETY: i32 = 113;
pub const CLOCK_SLOWDOWN: u64 = 20;
const NO_TEST: u64 = u64::MAX;

/// What to do, and to whom.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setting {
    /// The library does nothing in any other program, except in the processes that this one starts.
    pub program: String,
    /// If it is not empty, the program must have it among its arguments.
    pub argument: String,
    pub file: String,
    /// Whether the harness is not libtest, and may run a test on its main thread.
    pub includes_main: bool,
    /// Tests are numbered from 0 as they start. With `None` the action applies to all.
    pub test: Option<u64>,
    pub action: Action,
    pub locks: Vec<LockFunction>,
}

/// The length of the jump that the library puts at the start of a [`LockFunction`].
pub const JUMP_BYTES: u64 = 5;

/// A function of the test's program that makes a [`Call::Lock`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LockFunction {
    /// Counted from the program's start.
    pub address: u64,
    /// The length of the first instructions, which may be run from anywhere, and cover a jump.
    pub movable_bytes: u64,
    /// Its first eight.
    pub first_bytes: u64,
}

impl Setting {
    pub fn encode(&self) -> String {
        let (name, mut numbers) = self.action.parts();
        numbers.splice(
            ..0,
            [self.includes_main.into(), self.test.unwrap_or(NO_TEST)],
        );
        let mut locks: Vec<u64> = Vec::new();
        for lock in &self.locks {
            locks.extend([lock.address, lock.movable_bytes, lock.first_bytes]);
        }
        let (numbers, locks) = (join_numbers(&numbers), join_numbers(&locks));
        let (program, argument, file) = (&self.program, &self.argument, &self.file);
        format!("{name}\n{numbers}\n{program}\n{argument}\n{file}\n{locks}")
    }

    pub fn decode(text: &str) -> Option<Self> {
        let lines: Vec<&str> = text.split('\n').collect();
        let [name, numbers, program, argument, file, locks] = lines[..] else {
            return None;
        };
        let numbers = parse_numbers(numbers)?;
        let [includes_main, test, ref rest @ ..] = numbers[..] else {
            return None;
        };
        let lock = |numbers: &[u64]| LockFunction {
            address: numbers[0],
            movable_bytes: numbers[1],
            first_bytes: numbers[2],
        };
        Some(Self {
            program: program.to_owned(),
            argument: argument.to_owned(),
            file: file.to_owned(),
            includes_main: includes_main != 0,
            test: (test != NO_TEST).then_some(test),
            action: Action::from_parts(name, rest)?,
            locks: parse_numbers(locks)?.chunks_exact(3).map(lock).collect(),
        })
    }
}

impl Action {
    /// The moment at which a thread waits. A follower's is never at a lock.
    pub fn moment(&self) -> Option<&Moment> {
        match self {
            Self::Pause { at, .. } => Some(at),
            Self::Hold { at, .. } => at.as_ref(),
            _ => None,
        }
    }

    pub fn watches_locks(&self) -> bool {
        matches!(self, Self::Record { with_memory: true })
            || self.moment().is_some_and(|at| at.call == Call::Lock)
    }

    fn parts(&self) -> (&'static str, Vec<u64>) {
        match *self {
            Self::Record { with_memory } => ("record", vec![with_memory.into()]),
            Self::FindStuck { micros } => ("find-stuck", vec![micros]),
            Self::Seed { seed, ref pinned } => ("seed", [&[seed], &pinned[..]].concat()),
            Self::List { order } => ("list", vec![order]),
            Self::Clock {
                start,
                held,
                leap,
                is_far,
            } => ("clock", vec![start, held, leap, is_far.into()]),
            Self::SlowClock => ("slow-clock", Vec::new()),
            Self::Pause { ref at, micros } => ("pause", [vec![micros], at.parts()].concat()),
            Self::LateChild { index, micros } => ("late-child", vec![index, micros]),
            Self::StartTogether => ("start-together", Vec::new()),
            Self::Slow {
                thread,
                is_spared,
                at_every_call,
                micros,
            } => (
                "slow",
                vec![thread, is_spared.into(), at_every_call.into(), micros],
            ),
            Self::Hold {
                leader,
                ref at,
                ref then,
                followers,
                micros,
            } => {
                let [at, then] =
                    [at, then].map(|it| Vec::from_iter(it.iter().flat_map(Moment::parts)));
                let head = vec![
                    leader.unwrap_or(NO_TEST),
                    followers,
                    micros,
                    at.len() as u64,
                ];
                ("hold", [head, at, then].concat())
            }
        }
    }

    fn from_parts(name: &str, numbers: &[u64]) -> Option<Self> {
        Some(match (name, numbers) {
            ("record", &[with_memory]) => Self::Record {
                with_memory: with_memory != 0,
            },
            ("find-stuck", &[micros]) => Self::FindStuck { micros },
            ("seed", &[seed, ref pinned @ ..]) => Self::Seed {
                seed,
                pinned: pinned.to_vec(),
            },
            ("list", &[order]) => Self::List { order },
            ("clock", &[start, held, leap, is_far]) => Self::Clock {
                start,
                held,
                leap,
                is_far: is_far != 0,
            },
            ("slow-clock", []) => Self::SlowClock,
            ("pause", &[micros, ref at @ ..]) => Self::Pause {
                at: Moment::from_parts(at)?,
                micros,
            },
            ("late-child", &[index, micros]) => Self::LateChild { index, micros },
            ("start-together", []) => Self::StartTogether,
            ("slow", &[thread, is_spared, at_every_call, micros]) => Self::Slow {
                thread,
                is_spared: is_spared != 0,
                at_every_call: at_every_call != 0,
                micros,
            },
            ("hold", &[leader, followers, micros, length, ref moments @ ..]) => Self::Hold {
                leader: (leader != NO_TEST).then_some(leader),
                at: Moment::from_parts(moments.get(..length as usize)?),
                then: Moment::from_parts(moments.get(length as usize..)?),
                followers,
                micros,
            },
            _ => return None,
        })
    }
}

impl Moment {
    fn parts(&self) -> Vec<u64> {
        [
            &[self.call as u64, self.is_after.into(), self.nth],
            &self.sites[..],
        ]
        .concat()
    }

    fn from_parts(numbers: &[u64]) -> Option<Self> {
        let [call, is_after, nth, ref sites @ ..] = *numbers else {
            return None;
        };
        Some(Self {
            call: *Call::ALL.get(call as usize)?,
            is_after: is_after != 0,
            nth,
            sites: sites.to_vec(),
        })
    }
}

/// One line of the trace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    pub test: u64,
    pub thread: u64,
    pub call: Call,
    /// Return addresses in the program, the innermost first. Another process has none.
    pub stack: Vec<u64>,
    /// The path, the port or the thread's name, if the call has one.
    pub object: String,
}

impl Record {
    /// It allocates nothing, so a signal handler may call it.
    pub fn write(
        out: &mut dyn io::Write,
        [test, thread]: [u64; 2],
        call: Call,
        stack: &[u64],
        object: &str,
    ) -> io::Result<()> {
        write!(out, "{}\t{test} {thread}", call.name())?;
        for address in stack {
            write!(out, " {address}")?;
        }
        writeln!(out, "\t{}", object.lines().next().unwrap_or_default())
    }

    pub fn parse(line: &str) -> Option<Self> {
        let (call, rest) = line.split_once('\t')?;
        let (numbers, object) = rest.split_once('\t')?;
        let [test, thread, ref stack @ ..] = parse_numbers(numbers)?[..] else {
            return None;
        };
        Some(Self {
            test,
            thread,
            call: Call::named(call)?,
            stack: stack.to_vec(),
            object: object.to_owned(),
        })
    }
}

fn join_numbers(numbers: &[u64]) -> String {
    Vec::from_iter(numbers.iter().map(u64::to_string)).join(" ")
}

fn parse_numbers(text: &str) -> Option<Vec<u64>> {
    text.split_whitespace()
        .map(|word| word.parse().ok())
        .collect()
}

/// A number that looks random, from two that need not. It is the finalizer of SplitMix64.
pub fn mix(one: u64, other: u64) -> u64 {
    let mut bits = one.rotate_left(29) ^ other.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}
