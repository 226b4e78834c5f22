use std::collections::BTreeSet;
use std::path::Path;
use std::thread;

use tempfile::TempDir;

use super::*;
use crate::model::{CommandRecord, SCHEMA_VERSION};

fn store_keeping(runs: usize, bytes: u64) -> (TempDir, Store) {
    let dir = tempfile::tempdir().unwrap();
    let store = Store {
        limits: Limits { runs, bytes },
        ..Store::at(dir.path().join("a store"))
    };
    (dir, store)
}

fn report_of(id: &str) -> Report {
    let mut report = Report {
        schema_version: SCHEMA_VERSION,
        ..Report::default()
    };
    report.run.id = Some(id.to_owned());
    // A quick parser reads the last digit of this one wrong.
    report.run.duration_seconds = 2.358_285_921_000_000_2;
    report
}

fn add_run(store: &Store, output: &str) -> String {
    let mut run = store.begin().unwrap();
    let id = run.id().to_owned();
    run.output_line(output);
    run.finish(&report_of(&id)).unwrap();
    id
}

fn load_error(store: &Store, id: Option<&str>) -> String {
    format!("{:#}", store.load(id).unwrap_err())
}

fn read_json(path: &Path) -> serde_json::Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

#[test]
fn a_run_is_read_back_as_it_was_written() {
    let (_dir, store) = store_keeping(5, u64::MAX);
    let mut run = store.begin().unwrap();
    let id = run.id().to_owned();
    run.output_line("one");
    run.output_line("two");
    run.command(CommandRecord {
        command: vec!["cargo".into(), "test".into()],
        directory: "shop".into(),
        outcome: "exit code 101".into(),
        duration_seconds: 1.5,
    });
    run.finish(&report_of(&id)).unwrap();

    assert_eq!(store.load(None).unwrap(), report_of(&id));
    assert_eq!(store.load(Some(&id)).unwrap(), report_of(&id));
    let output = fs::read_to_string(store.output_path(&id)).unwrap();
    assert_eq!(output, "one\ntwo\n");
    let commands = read_json(&store.run_dir(&id).join(files::COMMANDS));
    assert_eq!(commands["commands"][0]["outcome"], "exit code 101");
    assert_eq!(fs::read_dir(store.run_dir(&id)).unwrap().count(), 3);
}

#[test]
fn the_latest_run_is_the_latest_finished_one() {
    let (_dir, store) = store_keeping(5, u64::MAX);
    assert!(load_error(&store, None).contains("no finished run"));
    add_run(&store, "");
    let latest = add_run(&store, "");
    let unfinished = store.begin().unwrap();
    assert_eq!(store.load(None).unwrap(), report_of(&latest));
    assert!(load_error(&store, Some(unfinished.id())).contains("still going"));
    assert!(load_error(&store, Some("../runs")).contains(&latest));
}

#[test]
fn old_and_abandoned_runs_go_but_not_those_being_written() {
    let (_dir, store) = store_keeping(1, u64::MAX);
    let living = store.begin().unwrap();
    drop(store.begin().unwrap());
    let ids: Vec<_> = (0..6).map(|_| add_run(&store, "")).collect();
    let kept = [&ids[5], &ids[4], &ids[3], living.id()];
    assert_eq!(store.ids().unwrap(), kept);
    living.finish(&Report::default()).unwrap();
}

#[test]
fn a_huge_run_goes_without_taking_earlier_ones_with_it() {
    let (_dir, store) = store_keeping(10, 10_000);
    let small = add_run(&store, "");
    let huge = add_run(&store, &"x".repeat(20_000));
    let next = add_run(&store, "");
    assert!(store.load(Some(&huge)).is_ok());
    let last = add_run(&store, "");
    assert_eq!(store.ids().unwrap(), [last, next, small]);
}

#[test]
fn runs_that_cannot_be_read_are_explained_and_left_alone() {
    for (file, contents, complaint) in [
        (files::REPORT, r#"{"failures": ["#, "is corrupt"),
        (files::REPORT, r#"{"schema_version": 2}"#, "later version"),
        (files::COMMANDS, r#"{"format_version": 2}"#, "later version"),
    ] {
        let (_dir, store) = store_keeping(0, 0);
        add_run(&store, "");
        let path = store.run_dir(&add_run(&store, "")).join(file);
        fs::write(&path, contents).unwrap();
        fs::create_dir(store.run_dir("notes")).unwrap();
        let error = load_error(&store, None);
        assert!(error.contains(complaint) && error.contains(file), "{error}");

        for _ in 0..4 {
            add_run(&store, "");
        }
        assert_eq!(fs::read_to_string(&path).unwrap(), contents);
        assert!(store.run_dir("notes").exists());
        assert_eq!(store.ids().unwrap().len(), 3);
    }
}

#[test]
fn runs_at_once_keep_apart() {
    let (_dir, store) = store_keeping(100, u64::MAX);
    thread::scope(|scope| {
        for writer in 0..8 {
            let store = &store;
            scope
                .spawn(move || (0..4).for_each(|n| drop(add_run(store, &format!("{writer}.{n}")))));
        }
    });
    let outputs: BTreeSet<_> = (store.ids().unwrap().iter())
        .inspect(|id| assert!(store.load(Some(id)).is_ok()))
        .map(|id| fs::read_to_string(store.output_path(id)).unwrap())
        .collect();
    assert_eq!(outputs.len(), 32);
}

#[test]
fn a_store_that_cannot_be_written_is_named() {
    let (_dir, store) = store_keeping(1, 1);
    fs::write(&store.dir, "a file").unwrap();
    let error = store.begin().unwrap_err().to_string();
    assert!(error.contains("a store"), "{error}");
}

/// Whether all that `old` holds is in `new` too.
fn survives(old: &serde_json::Value, new: &serde_json::Value) -> bool {
    use serde_json::Value::{Array, Object};
    match (old, new) {
        (Object(old), Object(new)) => old
            .iter()
            .all(|(key, old)| new.get(key).is_some_and(|new| survives(old, new))),
        (Array(old), Array(new)) => {
            old.len() == new.len() && old.iter().zip(new).all(|(old, new)| survives(old, new))
        }
        _ => old == new,
    }
}

#[test]
fn a_store_of_version_1_opens_whole() {
    let store = Store::at(sample("v1"));
    assert!(store.durations().contains_key("kiln"));
    let failing = store.failing().unwrap().unwrap();
    assert_eq!(failing[0].arguments, ["--workspace"]);
    assert_eq!(failing[0].timeout.unwrap().as_secs(), 30);
    assert_eq!(failing[0].tests.first().unwrap().suite(), "kiln");
    let ids = store.ids().unwrap();
    assert_eq!(ids.len(), 2);
    for id in ids {
        let (report, run) = (store.load(Some(&id)).unwrap(), store.run_dir(&id));
        assert!(!report.per_test_analysis.is_empty());
        let loaded = serde_json::to_value(&report).unwrap();
        assert!(survives(&read_json(&run.join(files::REPORT)), &loaded));

        let stored = read_json(&run.join(files::COMMANDS));
        let commands: files::Commands = serde_json::from_value(stored.clone()).unwrap();
        assert!(survives(&stored, &serde_json::to_value(commands).unwrap()));
        assert!(run.join(files::OUTPUT).is_file());
    }
}

fn sample(name: &str) -> std::path::PathBuf {
    let stores = Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/stores");
    stores.join(name)
}

#[test]
fn a_record_of_passes_of_version_1_opens_whole() {
    let (passes, digests) = Store::at(sample("v1")).passes();
    assert!(passes.has_any_of("kiln::doc/lib"));
    let loaded = serde_json::json!({"format_version": 1, "passes": passes, "digests": digests});
    assert!(survives(&read_json(&sample("v1/passes.json")), &loaded));
}

#[test]
fn the_agent_hooks_memory_of_version_2_opens_whole() {
    let (cache, workspace) = (tempfile::tempdir().unwrap(), Path::new("/kiln"));
    let store = AgentStore::open(cache.path(), workspace, workspace).unwrap();
    let folder = cache
        .path()
        .join("agents")
        .join(crate::text::digest(["/kiln"], 8));
    std::fs::create_dir_all(folder.join("contents")).unwrap();
    for file in [
        "agent-hook.json",
        "contents/1e7fb2a2d3f671e7a23408ba1b5f6cd1",
    ] {
        std::fs::copy(sample("agents-v2").join(file), folder.join(file)).unwrap();
    }

    let memory = store.load().unwrap();
    let stored = read_json(&sample("agents-v2/agent-hook.json"));
    assert!(survives(
        &stored["memory"],
        &serde_json::to_value(&memory).unwrap()
    ));
    let (_, id) = memory.accepted[0].edits.clone().pop_first().unwrap();
    assert!(
        store
            .content(&id.unwrap())
            .unwrap()
            .ends_with(b"// Glazes.\n")
    );
}

#[test]
fn a_reproducer_of_version_1_opens_whole() {
    let test = "kiln subject".into();
    let reproducer = Store::at(sample("v1")).reproducer(&test).unwrap().unwrap();
    let mut loaded = serde_json::to_value(reproducer).unwrap();
    loaded["format_version"] = 1.into();
    let file = std::fs::read_dir(sample("v1/flaky"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap();
    assert!(survives(&read_json(&file.path()), &loaded));
}
