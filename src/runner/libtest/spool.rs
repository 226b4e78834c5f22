//! Keeps apart the output of suites that run at once.

use std::cell::{Cell, RefCell};
use std::io::{BufRead, BufReader, BufWriter, Seek, Write};
use std::sync::mpsc::Sender;
use std::time::Duration;

use tempfile::SpooledTempFile;

use crate::model::{CommandRecord, SuiteRun};
use crate::runner::{Event, Reporter, Standing};

/// A suite's output beyond this waits on disk for its turn to be shown.
const SPOOL_IN_MEMORY: usize = 1 << 20;

/// What a suite's thread tells at once.
pub enum News {
    Failed(String),
    Slow(String, Duration),
    /// With the suite's index, as is the next.
    Standing(usize, Standing),
    Finished(usize, Box<(std::thread::Result<SuiteRun>, Spool)>),
}

/// Holds back what one suite prints, so that it is shown and stored in one piece.
pub struct Spool {
    index: usize,
    news: Sender<News>,
    lines: RefCell<BufWriter<SpooledTempFile>>,
    is_cut: Cell<bool>,
    commands: RefCell<Vec<CommandRecord>>,
}

impl Spool {
    pub fn new(index: usize, news: Sender<News>) -> Self {
        Self {
            index,
            news,
            lines: BufWriter::new(SpooledTempFile::new(SPOOL_IN_MEMORY)).into(),
            is_cut: false.into(),
            commands: RefCell::default(),
        }
    }

    pub fn replay(self, run: &SuiteRun, reporter: &dyn Reporter) {
        if !run.has_run() {
            return self.pass_on(reporter);
        }
        reporter.report(Event::SuiteStarted(&run.suite));
        self.pass_on(reporter);
        reporter.report(Event::SuiteFinished(run));
    }

    /// Reports the commands and the lines that it holds.
    fn pass_on(self, reporter: &dyn Reporter) {
        for record in self.commands.take() {
            reporter.report(Event::CommandFinished(&record));
        }
        let replay = || {
            let mut file = self.lines.into_inner().into_inner()?;
            file.rewind()?;
            (BufReader::new(file).lines())
                .try_for_each(|line| line.map(|line| reporter.report(Event::TestLine(&line))))
        };
        if { replay }().is_err() || self.is_cut.get() {
            let mark = "[... output lost: the temporary folder cannot be written ...]";
            reporter.report(Event::TestLine(mark));
        }
    }
}

impl Reporter for Spool {
    fn report(&self, event: Event<'_>) {
        let keep = |line: &str| {
            let is_cut = self.is_cut.get() || writeln!(self.lines.borrow_mut(), "{line}").is_err();
            self.is_cut.set(is_cut);
        };
        match event {
            Event::TestLine(line) => keep(line),
            Event::Retrying(what) => keep(&format!("    Retrying: {what}")),
            Event::CommandFinished(record) => self.commands.borrow_mut().push(record.clone()),
            Event::TestFailed(test) => drop(self.news.send(News::Failed(test.to_owned()))),
            Event::TestIsSlow(test, time) => {
                drop(self.news.send(News::Slow(test.to_owned(), time)))
            }
            Event::Standing(standing) => {
                drop(self.news.send(News::Standing(self.index, standing.clone())))
            }
            // The rest is told when the suite is replayed, or does not happen within a suite.
            _ => {}
        }
    }
}
