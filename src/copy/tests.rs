//! Copies of real repositories, in temporary folders.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use globset::{Glob, GlobSet};

use super::{Checkout, IgnoredFiles, Lender, Version};
use crate::cargo::Workspace;
use crate::git::Tree;
use crate::git::tests::{Project, git};
use crate::model::Snapshot;

fn open_as(project: &Project, name: &str, has_todays_code: bool) -> Checkout {
    let cache = project.outside.join("cache");
    let workspace = Workspace::assumed_at(&project.root);
    Checkout::open(
        Some(&cache),
        &project.repo(),
        &workspace,
        name,
        has_todays_code,
    )
    .unwrap()
}

fn open(project: &Project, name: &str) -> Checkout {
    open_as(project, name, false)
}

fn ignored(project: &Project, shared: &[&str]) -> IgnoredFiles {
    let shared = GlobSet::new(shared.iter().map(|path| Glob::new(path).unwrap())).unwrap();
    IgnoredFiles::read(&project.repo(), &shared).unwrap()
}

fn whole(tree: &Tree) -> Version<'_> {
    Version {
        tree,
        has_ignored_files: true,
    }
}

/// A copy of the working tree.
fn synced(project: &Project, has_todays_code: bool, shared: &[&str]) -> Checkout {
    let mut copy = open_as(project, "w", has_todays_code);
    let tree = project.repo().working_tree().unwrap();
    copy.sync(whole(&tree), &ignored(project, shared)).unwrap();
    copy
}

fn make_large(file: &Path) {
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    File::create(file).unwrap().set_len(201 << 20).unwrap();
}

fn manifest(name: &str, rest: &str) -> String {
    format!("[package]\nname = '{name}'\nversion = '0.1.0'\nedition = '2021'\n{rest}")
}

fn modified(path: &Path) -> SystemTime {
    path.metadata().unwrap().modified().unwrap()
}

#[test]
fn a_sync_undoes_what_tests_did_and_touches_nothing_else() {
    let ignore = (".gitignore", "Cargo.lock\n.cargo");
    let project = Project::with(&[ignore, ("same", ""), ("edited", "1"), ("dir/a", "1")]);
    project.write(&[("Cargo.lock", "pins"), (".cargo/config.toml", "# mine")]);
    symlink(project.root.join("edited"), project.root.join("link")).unwrap();
    let tree = project.repo().working_tree().unwrap();
    let mut copy = open(&project, "new");
    copy.sync(whole(&tree), &ignored(&project, &[])).unwrap();
    let root = copy.root();
    let written = modified(&root.join("same"));
    let before = project.snapshot();

    fs::write(root.join("link"), "2").unwrap();
    fs::write(root.join("litter"), "").unwrap();
    fs::remove_dir_all(root.join("dir")).unwrap();
    symlink(project.root.join("dir"), root.join("dir")).unwrap();
    let edit = [("dir/a".into(), Some(b"3".to_vec()))];
    copy.sync(whole(&tree.edited(&edit.into())), &ignored(&project, &[]))
        .unwrap();

    let read = |name| fs::read_to_string(root.join(name)).unwrap();
    let files = ["edited", "dir/a", "Cargo.lock", ".cargo/config.toml"];
    assert_eq!(files.map(read), ["1", "3", "pins", "# mine"]);
    assert!(!root.join("litter").exists());
    assert_eq!(modified(&root.join("same")), written);
    assert_eq!(project.snapshot(), before);
    let escape = [("../out".into(), Some(Vec::new()))];
    assert!(
        copy.sync(whole(&tree.edited(&escape.into())), &ignored(&project, &[]))
            .is_err()
    );
}

#[test]
fn each_version_builds_in_its_surroundings() {
    let main = |word| format!("fn main() {{ print!(\"{word} {{}}\", near::WORD) }}");
    let uses_near = "[workspace]\n[dependencies]\nnear.path = '../near'";
    let project = Project::with(&[
        ("Cargo.toml", &manifest("app", uses_near)),
        ("src/main.rs", &main("old")),
    ]);
    let uses_far = "[dependencies]\nfar.path = '../../far'";
    project.write(&[
        ("src/main.rs", &main("new")),
        ("../near/Cargo.toml", &manifest("near", uses_far)),
        ("../near/src/lib.rs", "pub use far::WORD;"),
        ("../../far/Cargo.toml", &manifest("far", "")),
        (
            "../../far/src/lib.rs",
            "pub const WORD: &str = env!(\"W\");",
        ),
        ("../.cargo/config.toml", "env.W = 'above'"),
    ]);
    let run = |copy: &mut Checkout, tree: &Tree| {
        copy.sync(whole(tree), &ignored(&project, &[])).unwrap();
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["run", "--offline", "--target-dir"]);
        cargo.arg(copy.target_dir());
        let output = cargo.current_dir(copy.root()).output();
        let output = output.unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    let repo = project.repo();
    let (old, new) = (repo.tree_at("HEAD").unwrap(), repo.working_tree().unwrap());
    let mut first = open(&project, "first");
    assert_eq!(run(&mut first, &old), "old above");
    assert_eq!(run(&mut first, &new), "new above");

    assert_eq!(run(&mut first, &old), "old above");
}

#[test]
fn an_older_version_cannot_write_outside_its_copy_and_todays_can() {
    for has_todays_code in [false, true] {
        let project = Project::with(&[("a.rs", r#"write("../named/f")"#), (".gitignore", "ign")]);
        let places = ["../named", "relative", "absolute", "ign", "chain/on"];
        for name in ["named", "one", "two", "three", "four", "five"] {
            project.write(&[(&format!("../{name}/f"), "theirs")]);
        }
        let beside = |name: &str| project.root.with_file_name(name);
        symlink("../one", project.root.join("relative")).unwrap();
        symlink(beside("two"), project.root.join("absolute")).unwrap();
        symlink(beside("three"), project.root.join("ign")).unwrap();
        symlink("../four", project.root.join("chain")).unwrap();
        symlink(beside("five"), beside("four/on")).unwrap();

        let mut copy = synced(&project, has_todays_code, &[]);
        for place in places {
            let file = copy.root().join(place).join("f");
            assert_eq!(fs::read_to_string(&file).unwrap(), "theirs", "{place}");
            fs::write(file, "ours").unwrap();
            let users = fs::read_to_string(project.root.join(place).join("f")).unwrap();
            assert_eq!(users == "ours", has_todays_code, "{place}");
        }
        assert_eq!(copy.shortfall(), None);
    }
}

#[test]
fn a_neighbour_that_is_large_is_named_unless_it_is_shared() {
    let project = Project::with(&[("a.rs", r#"read("../large"); read("../part/small")"#)]);
    project.write(&[("../part/small", "")]);
    for folder in ["large", "part", "unnamed"] {
        make_large(&project.root.with_file_name(folder).join("f"));
    }
    let mut copy = synced(&project, false, &[]);
    assert!(copy.shortfall().unwrap().contains("lacks ../large, which"));
    assert!(copy.root().join("../part/small").exists());
    drop(copy);

    let mut copy = synced(&project, false, &["../large"]);
    assert!(copy.root().join("../large/f").exists());
    assert_eq!(copy.shortfall(), None);
}

#[test]
fn a_neighbour_that_no_file_names_is_absent_and_reaching_for_it_is_noticed() {
    let project = Project::with(&[("a", "")]);
    project.write(&[("../one/f", ""), ("../two/f", "")]);
    let mut copy = synced(&project, false, &[]);
    let control = project.outside.join("control");
    symlink("nowhere", &control).unwrap();
    std::thread::sleep(Duration::from_millis(20));
    assert!(!copy.root().join("../two/f").exists() && !control.exists());

    let control = control.symlink_metadata().unwrap();
    let notes_access = control.accessed().unwrap() > control.modified().unwrap();
    let shortfall = copy.shortfall().unwrap_or_default();
    assert_eq!(shortfall.contains("lacks ../two, which"), notes_access);
}

#[test]
fn a_link_that_a_test_leaves_is_removed_and_never_followed() {
    let project = Project::with(&[("dir/a", ""), (".gitignore", ".env")]);
    project.write(&[
        ("dir/.env", "secret"),
        ("../other/target/debug/.cargo-lock", ""),
    ]);
    project.write(&[("../other/.env", "theirs"), ("../other/a", "theirs")]);
    let other = project.root.with_file_name("other");
    for place in [
        "dir",
        "target",
        "target/debug",
        "target/tmp",
        "target/other",
    ] {
        for resets in [false, true] {
            let mut copy = synced(&project, false, &[]);
            let link = copy.root().join(place);
            let _ = fs::remove_dir_all(&link);
            symlink(&other, &link).unwrap();
            if resets {
                assert!(copy.reset().unwrap());
                assert!(!link.is_symlink());
            }
        }
    }
    assert_eq!(walkdir::WalkDir::new(other).into_iter().count(), 6);
}

/// A unit's parts in the old layout and in the new one, with what it is to say that it read.
fn built_units(project: &Project, read: &str) -> (Lender, [&'static str; 2]) {
    let files = [
        "debug/deps/a-0123456789abcdef.d",
        "debug/build/b/fedcba9876543210/run/stdout",
    ];
    let target_dir = project.root.join("target");
    project.write(&[("target/debug/.cargo-lock", "")]);
    for file in files {
        let text = read.replace("ROOT", project.root.to_str().unwrap());
        project.write(&[(&format!("target/{file}"), &text)]);
    }
    let units: BTreeSet<PathBuf> = files.iter().map(|file| target_dir.join(file)).collect();
    let repository = project.root.clone();
    let lender = Lender {
        units,
        repository,
        target_dir,
    };
    (lender, files)
}

#[test]
fn nothing_is_borrowed_that_read_inside_the_repository() {
    for (read, is_borrowed) in [
        (
            "/registry/a/lib.rs: ROOT/target/debug/build/out/x ROOT2/x",
            true,
        ),
        ("cargo:rerun-if-changed=ROOT/app.cfg", false),
        (
            "ROOT/target/debug/build/a/out/../../../../../app.cfg:",
            false,
        ),
    ] {
        let project = Project::with(&[("Cargo.toml", "")]);
        let (lender, files) = built_units(&project, read);
        let mut copy = synced(&project, false, &[]);
        copy.borrow(&lender, String::new());
        assert!(copy.reset().unwrap());
        for file in files {
            let (own, users) = (copy.target_dir().join(file), lender.target_dir.join(file));
            assert_eq!(own.exists(), is_borrowed, "{file}: {read}");
            assert!(!is_borrowed || modified(&own) == modified(&users));
        }
    }
}

#[test]
fn nothing_is_borrowed_from_a_build_that_is_under_way() {
    let project = Project::with(&[("Cargo.toml", "")]);
    let (lender, [file, _]) = built_units(&project, "");
    let lock = File::create(lender.target_dir.join("debug/.cargo-build-lock")).unwrap();
    lock.lock().unwrap();
    let mut copy = synced(&project, false, &[]);
    copy.borrow(&lender, String::new());
    assert!(!copy.target_dir().join(file).exists());
}

#[test]
fn a_copy_has_a_git_of_its_own_at_its_commit() {
    let project = Project::empty();
    let first = project.commit(&[("a", "1")]);
    project.git("tag -a v1 -m first");
    project.commit(&[("a", "2"), ("b", "")]);
    project.git("remote add origin ../elsewhere");
    let (repo, before) = (project.repo(), project.snapshot());
    let mut copy = open(&project, "base");
    copy.sync(
        whole(&repo.tree_at(&first).unwrap()),
        &ignored(&project, &[]),
    )
    .unwrap();

    let root = copy.root();
    assert_eq!(git(&root, "describe --dirty"), "v1");
    assert_eq!(git(&root, "status --short --branch"), "## main");
    assert_eq!(git(&root, "remote"), "origin");
    git(&root, "commit --allow-empty -m test");
    git(&root, "config test.key set");
    assert!(copy.reset().unwrap());
    assert_eq!(git(&root, "rev-parse HEAD"), first);
    assert_eq!(project.snapshot(), before);
}

#[test]
fn ignored_files_are_copied_for_as_long_as_the_copy_is_open() {
    let project = Project::with(&[
        (".gitignore", ".env\nlarge\ntools/\nnew/out"),
        ("Cargo.toml", ""),
    ]);
    project.write(&[
        (".env", "1"),
        ("target/debug/app", ""),
        ("target/debug/.cargo-lock", ""),
        ("tools/a", ""),
        ("untracked", ""),
    ]);
    project.write(&[("new/Cargo.toml", ""), ("new/out", "")]);
    fs::create_dir(project.root.join("empty")).unwrap();
    make_large(&project.root.join("large"));
    let (repo, ignored) = (project.repo(), ignored(&project, &["tools"]));
    assert!(
        ignored
            .shortfall()
            .unwrap()
            .starts_with("git ignores large, which")
    );
    project.write(&[(".env", "2")]);

    let mut copy = open(&project, "base");
    copy.sync(whole(&repo.tree_at("HEAD").unwrap()), &ignored)
        .unwrap();
    let root = copy.root();
    assert_eq!(fs::read_to_string(root.join(".env")).unwrap(), "1");
    assert!(root.join("empty").is_dir() && root.join("tools").is_symlink());
    for left_out in ["large", "target/debug/app", "untracked", "new"] {
        assert!(!root.join(left_out).exists(), "{left_out}");
    }
    assert_eq!(git(&root, "status --short"), "");
    drop(copy);
    assert!(!root.join(".env").exists());
}

#[test]
fn a_copy_is_locked_while_it_is_open() {
    let project = Project::empty();
    let copy = open(&project, "base");
    let slot = copy
        .root()
        .ancestors()
        .find(|it| it.ends_with("base"))
        .unwrap()
        .to_owned();
    let lock = File::open(slot.with_extension("lock")).unwrap();
    assert!(lock.try_lock().is_err());
    drop(copy);
    lock.lock().unwrap();
}

#[test]
fn only_abandoned_copies_are_removed() {
    let project = Project::empty();
    let cache = project.outside.join("cache");
    let folder = |name: &str, days: u64| {
        let workspace = project.outside.join(name);
        fs::create_dir(&workspace).unwrap();
        let dir = cache
            .join("copies")
            .join(super::cache::folder_name(&workspace));
        fs::create_dir_all(&dir).unwrap();
        let owner = dir.join("workspace-path");
        fs::write(&owner, workspace.to_str().unwrap()).unwrap();
        let used = SystemTime::now() - Duration::from_secs(days * 24 * 60 * 60);
        File::open(owner).unwrap().set_modified(used).unwrap();
        dir
    };
    let (recent, stale) = (folder("recent", 29), folder("stale", 31));
    let (orphan, busy) = (folder("orphan", 0), folder("busy", 31));
    fs::remove_dir(project.outside.join("orphan")).unwrap();
    let misnamed = cache.join("copies/misnamed");
    fs::rename(folder("misnamed", 0), &misnamed).unwrap();
    let in_use = File::create(busy.join("in-use.lock")).unwrap();
    in_use.lock_shared().unwrap();

    open(&project, "base");
    let kept = [recent, stale, orphan, busy, misnamed].map(|dir| dir.exists());
    assert_eq!(kept, [true, false, false, true, false]);
}
