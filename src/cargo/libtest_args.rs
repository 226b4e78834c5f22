//! The arguments of a test binary.

use std::ffi::OsString;

const WITH_VALUE: &[&str] = &[
    "--color",
    "--format",
    "--logfile",
    "--shuffle-seed",
    "--skip",
    "--test-threads",
    "-Z",
];
const WITHOUT_VALUE: &[&str] = &[
    "--bench",
    "--ensure-time",
    "--exact",
    "--exclude-should-panic",
    "--fail-fast",
    "--force-run-in-process",
    "--ignored",
    "--include-ignored",
    "--no-capture",
    "--nocapture",
    "--quiet",
    "--report-time",
    "--show-output",
    "--shuffle",
    "--test",
    "-q",
];
/// Options that choose tests by name, or that change where and how results are written.
const NOT_CARRIED_OVER: &[&str] = &[
    "--exact",
    "--format",
    "--logfile",
    "--quiet",
    "--skip",
    "-q",
];
const NO_CAPTURE: &[&str] = &["--nocapture", "--no-capture"];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LibtestArgs {
    /// Each option's name, and all its words.
    options: Vec<(String, Vec<OsString>)>,
    pub filters: Vec<OsString>,
    /// The words that directly follow an option which libtest does not have.
    after_foreign_options: Vec<OsString>,
}

impl LibtestArgs {
    pub fn parse(args: impl IntoIterator<Item = OsString>) -> Self {
        let mut parsed = Self::default();
        let mut args = args.into_iter().peekable();
        while let Some(arg) = args.next() {
            let text = arg.to_string_lossy().into_owned();
            if text == "--" {
                break;
            } else if text.starts_with('-') {
                let value = WITH_VALUE
                    .contains(&text.as_str())
                    .then(|| args.next())
                    .flatten();
                let is_libtests =
                    value.is_some() || WITHOUT_VALUE.contains(&&*text) || text.starts_with("-Z");
                if !is_libtests && !text.contains('=') {
                    parsed.after_foreign_options.extend(args.peek().cloned());
                }
                let name = text.split('=').next().unwrap_or_default().to_owned();
                parsed
                    .options
                    .push((name, [arg].into_iter().chain(value).collect()));
            } else {
                parsed.filters.push(arg);
            }
        }
        parsed.filters.extend(args);
        parsed
    }

    /// The filters, less any that may be the value of another harness's option.
    pub fn certain_filters(&self) -> Vec<OsString> {
        let mut filters = self.filters.clone();
        filters.retain(|filter| !self.after_foreign_options.contains(filter));
        filters
    }

    pub fn has_any(&self, names: &[&str]) -> bool {
        self.options
            .iter()
            .any(|(name, _)| names.contains(&name.as_str()))
    }

    /// The last one that is given.
    pub fn value_of(&self, option: &str) -> Option<OsString> {
        let last = self.words(|name| name == option).pop()?;
        Some(last.to_str()?.rsplit('=').next()?.into())
    }

    pub fn runs_nothing(&self) -> bool {
        self.has_any(&["--list", "--help", "-h"])
    }

    pub fn asks_for_junit(&self) -> bool {
        let format = self.words(|name| name == "--format");
        format
            .iter()
            .any(|word| word.to_string_lossy().ends_with("junit"))
    }

    pub fn turns_capture_off(&self) -> bool {
        self.has_any(NO_CAPTURE)
    }

    pub fn shows_output(&self) -> bool {
        self.turns_capture_off()
            || self.has_any(&["--show-output"])
            || std::env::var_os("RUST_TEST_NOCAPTURE").is_some_and(|value| value != "0")
    }

    /// The options that still apply when other tests are chosen.
    pub fn carried_over(&self) -> Vec<OsString> {
        self.without(NOT_CARRIED_OVER)
    }

    /// As [`Self::carried_over`], with capture off: captured output dies with the process.
    pub fn uncaptured(&self) -> Vec<OsString> {
        [
            self.without(&[NOT_CARRIED_OVER, NO_CAPTURE].concat()),
            vec!["--nocapture".into()],
        ]
        .concat()
    }

    /// The same tests, in a format that names those that pass.
    pub fn spelled_out(&self) -> Vec<OsString> {
        [
            self.without(&["--format", "--quiet", "-q"]),
            self.filters.clone(),
        ]
        .concat()
    }

    /// The same tests, this many at once.
    pub fn with_threads(&self, threads: u32) -> Vec<OsString> {
        let mut words = self.without(&["--test-threads"]);
        words.push(format!("--test-threads={threads}").into());
        words.extend_from_slice(&self.filters);
        words
    }

    /// The options that decide whether ignored tests run, and in which order tests do.
    pub fn for_a_rerun(&self) -> Vec<OsString> {
        self.words(|name| ["--ignored", "--include-ignored", "--test-threads"].contains(&name))
    }

    /// The arguments that list the same tests.
    pub fn listing(&self) -> Vec<OsString> {
        let choosing = |name: &str| {
            ["--exact", "--exclude-should-panic", "--ignored", "--skip"].contains(&name)
                || name.starts_with("-Z")
        };
        [
            vec!["--list".into()],
            self.words(choosing),
            self.filters.clone(),
        ]
        .concat()
    }

    fn without(&self, names: &[&str]) -> Vec<OsString> {
        self.words(|name| !names.contains(&name))
    }

    fn words(&self, keep: impl Fn(&str) -> bool) -> Vec<OsString> {
        let kept = self.options.iter().filter(|(name, _)| keep(name));
        kept.flat_map(|(_, words)| words.iter().cloned()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_are_told_from_filters() {
        let line = "parse --skip slow --test-threads 1 --format=terse --ignored lex -- --odd";
        let args = LibtestArgs::parse(line.split(' ').map(OsString::from));
        assert_eq!(args.filters, ["parse", "lex", "--odd"]);
        assert_eq!(args.carried_over(), ["--test-threads", "1", "--ignored"]);
        assert_eq!(
            args.listing()[..4],
            ["--list", "--skip", "slow", "--ignored"]
        );
    }
}
