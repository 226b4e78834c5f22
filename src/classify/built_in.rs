//! The rules that are compiled in.
//!
//! A test's own words for a missing variable, program or GPU count in every language, if they show
//! that the thing is outside the code: `sops not found in PATH` and `Did you install it?` do, but
//! `left-pad is not installed` does not. A program or library under `target/` is the project's own,
//! so its absence is a likely regression.
//!
//! A bug causes these as readily as the machine does, so they stay `ASSERTION_FAILURE`:
//!
//! - The cause was not printed: `error sending request for url (…)`, `error connecting to server`,
//!   `transport error`, `dlopen failed`.
//! - A pool or service gave no answer: r2d2's and bb8's time-outs, gRPC's `Unavailable`, Kafka's
//!   `MessageTimedOut`, a container's `StartupTimeout`.
//! - A certificate is not trusted: `InvalidCertificate(UnknownIssuer)`.
//! - A file may still be open: `Text file busy`, Windows errors 5 and 32.
//! - The linker or a build script was killed: `SIGKILL`.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::model::Rule;

/// Among rules that read the same kind of evidence, the first match in this order wins.
const FILES: &[&str] = &[
    include_str!("rules/rust-bugs.toml"),
    include_str!("rules/mentions.toml"),
    include_str!("rules/rust-build.toml"),
    include_str!("rules/rust-needs.toml"),
    include_str!("rules/rust-services.toml"),
    include_str!("rules/rust-set-up.toml"),
    include_str!("rules/rust-machine.toml"),
    include_str!("rules/jvm.toml"),
    include_str!("rules/swift.toml"),
    include_str!("rules/go.toml"),
    include_str!("rules/system.toml"),
    include_str!("rules/python.toml"),
    include_str!("rules/services.toml"),
    include_str!("rules/needs.toml"),
    include_str!("rules/python-tests.toml"),
    include_str!("rules/rust-markers.toml"),
    include_str!("rules/names.toml"),
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RuleFile {
    rule: Vec<Rule>,
}

pub fn built_in_rules() -> impl Iterator<Item = &'static Rule> {
    deciding_rules().iter().chain(suspect_rules())
}

/// The rules that choose a class.
pub(super) fn deciding_rules() -> &'static [Rule] {
    static RULES: LazyLock<Vec<Rule>> =
        LazyLock::new(|| FILES.iter().flat_map(|text| parse(text)).collect());
    &RULES
}

/// The rules that leave a failure in the default class, and only give advice.
pub(super) fn suspect_rules() -> &'static [Rule] {
    static RULES: LazyLock<Vec<Rule>> =
        LazyLock::new(|| parse(include_str!("rules/suspects.toml")));
    &RULES
}

fn parse(text: &str) -> Vec<Rule> {
    let file = toml::from_str::<RuleFile>(text);
    file.expect("the unit tests parse this file").rule
}
