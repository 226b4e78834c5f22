//! Targets for command lines, for what the shim and git print, and for the files of settings.

use std::ffi::OsString;
use std::fs;
use std::sync::LazyLock;

use clap::{Command, CommandFactory};

use crate::cargo::{CargoArgs, LibtestArgs, UserRunnerConfig, Workspace};
use crate::cli::{Cli, split::split};
use crate::config::{self, BugFile, Config, planes};
use crate::git::{fields, records};
use crate::model::{Placement, Plane, Shard};
use crate::process::path_from_bytes;
use crate::runner::libtest::shim::{LINE_PREFIX, Shim};
use crate::tracker::jenkins::build_address;

static COMMAND: LazyLock<Command> = LazyLock::new(|| {
    let mut command = Cli::command();
    command.build();
    command
});

/// Each line is one word.
pub fn arguments(input: &[u8]) {
    let lines = input.split(|&byte| byte == b'\n');
    let words: Vec<OsString> = lines.map(|word| path_from_bytes(word).into()).collect();
    let _ = split(&COMMAND, words.clone());

    let cargo = CargoArgs::parse(words.clone());
    let passed_on = CargoArgs::parse(cargo.words());
    assert_eq!(passed_on.options_only(), cargo.options_only());
    assert_eq!(passed_on.runs_nothing(), cargo.runs_nothing());
    cargo.command_line();

    let libtest = LibtestArgs::parse(words.clone());
    assert!(LibtestArgs::parse(libtest.listing()).runs_nothing());
    assert!(!LibtestArgs::parse(libtest.carried_over()).asks_for_junit());

    for word in words.iter().filter_map(|word| word.to_str()) {
        if let Ok(shard) = word.parse::<Shard>() {
            assert_eq!(shard.to_string().parse(), Ok(shard));
        }
        if let Ok(address) = build_address(word) {
            assert_eq!(build_address(address.as_str()).unwrap(), address);
        }
    }
}

pub fn tool_output(input: &[u8]) {
    for record in records(input) {
        let _ = (fields::<1>(record), fields::<4>(record));
        let status = [b"1 .M N... 100644 100644 100644 1f 1f ", record].concat();
        assert_eq!(fields::<8>(&status).unwrap().1, path_from_bytes(record));
    }

    let user_config = UserRunnerConfig::default();
    let shim = Shim::new(
        &std::env::current_exe().unwrap(),
        &Workspace::assumed_at("".as_ref()),
        user_config,
    )
    .unwrap();
    let text = String::from_utf8_lossy(input);
    assert!(shim.intercepted(&format!("{LINE_PREFIX}{text}")).is_some());
    // An argument is spelled as a list of numbers, which the fuzzer would be slow to find.
    let args: Vec<_> = text.lines().map(OsString::from).collect();
    let handover =
        serde_json::json!({ "args": args, "directory": OsString::new(), "environment": [] });
    let read = shim.intercepted(&format!("{LINE_PREFIX}{handover}"));
    assert!(read.is_some_and(|command| command.is_ok()));
}

pub fn config(input: &[u8]) {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    fs::create_dir(root.join(".config")).unwrap();
    fs::write(root.join(config::FILE), input).unwrap();
    fs::write(root.join(planes::FILE), input).unwrap();

    let _ = BugFile::read(&root.join(config::FILE));
    for rule in Config::load(root).unwrap_or_default().rules {
        crate::classify::check_rule(&rule);
    }
    let new_test = planes::Listed {
        id: "kiln cracks".into(),
        placement: Placement {
            plane: Plane::Fixture,
            freeze: None,
            line: 1,
        },
    };
    if let Ok(before) = planes::on_disk(root)
        && planes::update(root, &[new_test], &|_| false).is_ok()
    {
        let after = planes::on_disk(root).unwrap();
        assert!(after.get(&"kiln cracks".into()).is_some());
        assert!(before.iter().all(|(id, _)| after.get(id).is_some()));
    }
}
