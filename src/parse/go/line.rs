//! The lines that `go test` itself prints.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TestStatus {
    Pass,
    Fail,
    Skip,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Line<'a> {
    /// `=== RUN`.
    Start(&'a str),
    /// `=== PAUSE`: the test waits for its turn to run in parallel.
    Pause(&'a str),
    /// `=== CONT` or `=== NAME`: the output that follows is this test's.
    Resume(&'a str),
    Result(TestStatus, &'a str),
    /// A bare `PASS` or `FAIL`: the binary ran its last test.
    Closing(TestStatus),
    End(PackageEnd<'a>),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PackageEnd<'a> {
    pub package: &'a str,
    pub failed: bool,
    pub unbuilt: bool,
}

impl<'a> Line<'a> {
    /// Reads a line that has lost its indentation.
    pub fn parse(text: &'a str) -> Option<Self> {
        match text.as_bytes().first()? {
            b'=' => progress(text.strip_prefix("=== ")?),
            b'-' => result(text.strip_prefix("--- ")?),
            b'P' => (text.trim_end() == "PASS").then_some(Self::Closing(TestStatus::Pass)),
            b'F' if text.trim_end() == "FAIL" => Some(Self::Closing(TestStatus::Fail)),
            b'F' => package_end(text.strip_prefix("FAIL")?, true),
            b'o' => package_end(text.strip_prefix("ok")?, false),
            b'?' => package_end(text.strip_prefix('?')?, false),
            _ => None,
        }
    }

    /// A result that follows output which lacked its line end.
    pub fn glued_result(text: &'a str) -> Option<Self> {
        text.ends_with("s)")
            .then(|| result(text.rsplit_once("--- ")?.1))?
    }
}

fn progress(text: &str) -> Option<Line<'_>> {
    let (word, name) = text.split_once(' ').unwrap_or((text, ""));
    let name = name.trim();
    match word {
        _ if name.contains(' ') => None,
        "NAME" | "CONT" => Some(Line::Resume(name)),
        _ if name.is_empty() => None,
        "RUN" => Some(Line::Start(name)),
        "PAUSE" => Some(Line::Pause(name)),
        _ => None,
    }
}

fn result(text: &str) -> Option<Line<'_>> {
    let status = match text.get(..6)? {
        "PASS: " => TestStatus::Pass,
        "FAIL: " => TestStatus::Fail,
        "SKIP: " => TestStatus::Skip,
        _ => return None,
    };
    let rest = text[6..].trim_end();
    let (name, time) = rest.split_once(" (").unwrap_or((rest, ""));
    let is_go = time.starts_with(|c: char| c.is_ascii_digit() || c == '-')
        || name.starts_with("Test")
        || name.starts_with("Benchmark");
    is_go.then_some(Line::Result(status, name))
}

fn package_end(text: &str, failed: bool) -> Option<Line<'_>> {
    let text = text.strip_prefix([' ', '\t'])?.trim();
    let (package, note) = text.split_once([' ', '\t'])?;
    let note = note.trim_start();
    let unbuilt = note == "[build failed]" || note == "[setup failed]";
    let time = note.split([' ', '\t']).next()?;
    let is_time = time.strip_suffix('s').is_some_and(|number| {
        number.contains('.') && number.bytes().all(|b| b.is_ascii_digit() || b == b'.')
    });
    let is_go = unbuilt || is_time || time == "(cached)" || note == "[no test files]";
    is_go.then_some(Line::End(PackageEnd {
        package,
        failed,
        unbuilt,
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_runners_lines_are_not_read() {
        for text in [
            "FAIL: test_fire (kiln.Kiln.test_fire)",
            "FAIL [   0.004s] kiln fire",
            "FAIL src/kiln.test.js (5.1 s)",
            "ok 1 - fires",
            "=== FAILURES ===",
            "--- STDOUT: kiln fire ---",
        ] {
            assert_eq!(Line::parse(text), None, "{text}");
        }
    }

    #[test]
    fn a_result_is_found_after_unended_output() {
        assert_eq!(
            Line::glued_result("50%--- FAIL: TestFire (0.01s)"),
            Some(Line::Result(TestStatus::Fail, "TestFire"))
        );
    }
}
