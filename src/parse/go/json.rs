//! The events of `go test -json`, in which packages interleave.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Deserialize;

use super::build::Builds;
use super::collector::Collector;
use super::line::{Line, TestStatus};
use super::package::Package;
use crate::parse::own_error::go::indent;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct GoEvent<'a> {
    #[serde(borrow)]
    action: Cow<'a, str>,
    #[serde(borrow)]
    package: Cow<'a, str>,
    #[serde(borrow)]
    test: Cow<'a, str>,
    #[serde(borrow)]
    output: Cow<'a, str>,
    import_path: String,
    failed_build: Option<String>,
}

impl<'a> GoEvent<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        if !text.starts_with('{') || !text.contains("\"Action\"") {
            return None;
        }
        let event: Self = serde_json::from_str(text).ok()?;
        let is_go = matches!(
            &*event.action,
            "start" | "run" | "pause" | "cont" | "pass" | "fail" | "skip" | "output" | "bench"
        ) || event.action.starts_with("build-");
        is_go.then_some(event)
    }
}

#[derive(Default)]
pub struct Stream {
    packages: BTreeMap<String, Open>,
}

#[derive(Default)]
struct Open {
    run: Package,
    /// What the package's own line said, which comes just before its last event.
    failed: Option<bool>,
    unbuilt: bool,
}

impl Stream {
    pub fn event(&mut self, event: &GoEvent, builds: &mut Builds, collector: &mut Collector) {
        let (package, test) = (&*event.package, &*event.test);
        let status = match &*event.action {
            "build-output" => return builds.output(&event.import_path, &event.output),
            "build-fail" => return,
            "pass" => Some(TestStatus::Pass),
            "fail" => Some(TestStatus::Fail),
            "skip" => Some(TestStatus::Skip),
            _ => None,
        };
        if let Some(status) = status.filter(|_| test.is_empty()) {
            let open = self.packages.remove(package).unwrap_or_default();
            let culprit = event.failed_build.as_deref();
            return if open.unbuilt || culprit.is_some() {
                collector.fail(builds.failure(package, culprit));
            } else {
                let failed = status == TestStatus::Fail;
                open.run.close(package, Some(failed), collector);
            };
        }
        let open = match self.packages.get_mut(package) {
            Some(open) => open,
            None => self.packages.entry(package.to_owned()).or_default(),
        };
        match (status, &*event.action) {
            (Some(status), _) => open.run.confirm(status, test, collector),
            (_, "run") => open.run.apply(Line::Start(test), 0, collector),
            (_, "pause") => open.run.apply(Line::Pause(test), 0, collector),
            (_, "cont") => open.run.apply(Line::Resume(test), 0, collector),
            _ => (event.output.lines()).for_each(|line| open.output(test, line, collector)),
        }
    }

    /// Ends the packages whose last event the log lacks.
    pub fn finish(self, builds: &mut Builds, collector: &mut Collector) {
        for (package, open) in self.packages {
            if open.unbuilt {
                collector.fail(builds.failure(&package, None));
            } else {
                open.run.close(&package, open.failed, collector);
            }
        }
    }
}

impl Open {
    /// Output is read as text, since old releases give a parent's messages to its last subtest.
    fn output(&mut self, test: &str, line: &str, collector: &mut Collector) {
        let text = line.trim_start();
        match Line::parse(text).filter(|_| !self.run.quotes(line)) {
            Some(Line::Start(_) | Line::Pause(_) | Line::Resume(_)) => {}
            Some(Line::End(end)) => (self.failed, self.unbuilt) = (Some(end.failed), end.unbuilt),
            Some(own @ Line::Closing(_)) if test.is_empty() => self.run.apply(own, 0, collector),
            Some(own @ Line::Result(_, name)) if test.is_empty() || name == test => {
                self.run.apply(own, indent(line), collector);
            }
            _ => {
                if self.run.is_running(test) {
                    self.run.focus(test);
                }
                self.run.output(line, text);
            }
        }
    }
}
