//! Masks what happens in a run, stores it, and passes it on.

use std::borrow::Cow;
use std::cell::RefCell;

use crate::model::{Analysis, CommandRecord, Report};
use crate::process::masker;
use crate::report;
use crate::runner::{Event, Reporter};
use crate::store::{RunWriter, Store};
use crate::text::LineMasker;

pub struct Recorder<'a> {
    screen: &'a dyn Reporter,
    stored: RefCell<Option<RunWriter>>,
    lines: RefCell<LineMasker<'static>>,
}

impl<'a> Recorder<'a> {
    pub fn new(screen: &'a dyn Reporter) -> Self {
        Self {
            screen,
            stored: RefCell::default(),
            lines: LineMasker::new(masker()).into(),
        }
    }

    /// Starts to store a new run. A store that cannot be written costs a warning, not the run.
    pub fn begin(&self, store: Option<&Store>) {
        self.stored.take();
        let Some(store) = store else {
            return;
        };
        match store.begin() {
            Ok(writer) => *self.stored.borrow_mut() = Some(writer),
            Err(error) => self.warn_not_stored(error),
        }
    }

    pub fn is_storing(&self) -> bool {
        self.stored.borrow().is_some()
    }

    /// Stores the failures as they are known before a diagnosis. The final report replaces them.
    pub fn store_draft(&self, analysis: &Analysis) {
        let Some(stored) = &mut *self.stored.borrow_mut() else {
            return;
        };
        let mut draft = report::publish(analysis.clone(), masker());
        draft.run.id = Some(stored.id().to_owned());
        let warning = "this report was stored before the diagnosis, which has not ended";
        draft.run.warnings.push(warning.to_owned());
        // Any trouble with the store is told when the final report is written.
        let _ = stored.write_draft(&draft);
    }

    /// Stores the report, and gives it its id.
    pub fn finish(&self, report: &mut Report) {
        let Some(stored) = self.stored.take() else {
            return;
        };
        report.run.id = Some(stored.id().to_owned());
        report.run.store = stored.store_to_name().map(|dir| dir.display().to_string());
        if let Err(error) = stored.finish(report) {
            report.run.id = None;
            self.warn_not_stored(error);
        }
    }

    fn warn_not_stored(&self, error: anyhow::Error) {
        self.warn(error.context("this run is not stored in full"));
    }

    fn mask_line<'l>(&self, line: &'l str) -> Cow<'l, str> {
        let mut lines = self.lines.borrow_mut();
        // Each copy of the workspace may bring secrets of its own.
        lines.switch_to(masker());
        lines.line(line)
    }

    fn store(&self, masked_line: &str) {
        if let Some(stored) = &mut *self.stored.borrow_mut() {
            stored.output_line(masked_line);
        }
    }
}

impl Reporter for Recorder<'_> {
    fn report(&self, event: Event<'_>) {
        let heading = |verb: &str, what: &str| {
            let what = masker().mask(what).into_owned();
            self.store(&format!("{verb} {what}"));
            what
        };
        let screen = self.screen;
        match event {
            Event::BuildLine(line) => {
                let plain = anstream::adapter::strip_str(line).to_string();
                let masked = self.mask_line(&plain);
                self.store(&masked);
                // Cargo's colours survive unless the line had to be changed.
                let shown = if masked == plain { line } else { &masked };
                screen.report(Event::BuildLine(shown));
            }
            Event::TestLine(line) => {
                let masked = self.mask_line(line);
                self.store(&masked);
                screen.report(Event::TestLine(&masked));
            }
            Event::SuiteStarted(suite) => {
                self.lines.replace(LineMasker::new(masker()));
                screen.report(Event::SuiteStarted(&heading("     Running", suite)));
            }
            Event::Round(number, times) => {
                self.store(&format!("       Round {number} of {times}"));
                screen.report(event);
            }
            Event::Retrying(what) => {
                screen.report(Event::Retrying(&heading("    Retrying:", what)))
            }
            Event::Experiment(what) => {
                screen.report(Event::Experiment(&heading("  Experiment:", what)));
            }
            Event::TestFailed(test) => screen.report(Event::TestFailed(&masker().mask(test))),
            Event::TestIsSlow(test, time) => {
                screen.report(Event::TestIsSlow(&masker().mask(test), time))
            }
            Event::CommandFinished(record) => {
                if let Some(stored) = &mut *self.stored.borrow_mut() {
                    stored.command(CommandRecord {
                        command: masker().mask_words(&record.command),
                        ..record.clone()
                    });
                }
            }
            _ => screen.report(event),
        }
    }
}
