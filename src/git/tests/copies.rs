use std::fs::File;
use std::os::unix::fs::symlink;
use std::process::Command;
use std::time::{Duration, SystemTime};

use super::*;
use crate::cargo::Workspace;
use crate::git::{Checkout, IgnoredFiles};

fn open(project: &Project, slot: &str) -> Checkout {
    let cache = project.outside.join("cache");
    Checkout::open(
        Some(&cache),
        &project.repo(),
        &Workspace::assumed_at(&project.root),
        slot,
    )
    .unwrap()
}

fn sync(copy: &mut Checkout, tree: &Tree) -> anyhow::Result<()> {
    copy.sync(tree, &IgnoredFiles::default(), true, &Default::default())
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
    sync(&mut copy, &tree).unwrap();
    let root = copy.root();
    let written = modified(&root.join("same"));
    let before = project.snapshot();

    fs::write(root.join("link"), "2").unwrap();
    fs::write(root.join("litter"), "").unwrap();
    fs::remove_dir_all(root.join("dir")).unwrap();
    symlink(project.root.join("dir"), root.join("dir")).unwrap();
    let edit = [("dir/a".into(), Some(b"3".to_vec()))];
    sync(&mut copy, &tree.edited(&edit.into())).unwrap();

    let read = |name| fs::read_to_string(root.join(name)).unwrap();
    let files = ["edited", "dir/a", "Cargo.lock", ".cargo/config.toml"];
    assert_eq!(files.map(read), ["1", "3", "pins", "# mine"]);
    assert!(!root.join("litter").exists());
    assert_eq!(modified(&root.join("same")), written);
    assert_eq!(project.snapshot(), before);
    let escape = [("../out".into(), Some(Vec::new()))];
    assert!(sync(&mut copy, &tree.edited(&escape.into())).is_err());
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
        sync(copy, tree).unwrap();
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

    let mut second = open(&project, "second");
    sync(&mut second, &old).unwrap();
    let [built, seeded] = [&first, &second].map(|copy| copy.target_dir().join("debug"));
    let files = |profile: &Path| {
        let files = fs::read_dir(profile.join("deps")).unwrap().flatten();
        BTreeMap::from_iter(files.map(|it| (it.file_name(), modified(&it.path()))))
    };
    assert_eq!(files(&built), files(&seeded));
    assert!(!seeded.join("incremental").exists() && !seeded.join("app").exists());
    assert_eq!(run(&mut second, &old), "old above");
}

#[test]
fn no_copy_is_seeded_from_a_build_that_is_under_way() {
    let project = Project::with(&[("a", "")]);
    let tree = project.repo().working_tree().unwrap();
    let mut first = open(&project, "first");
    sync(&mut first, &tree).unwrap();
    fs::create_dir_all(first.target_dir().join("debug/deps")).unwrap();
    let is_seeded = |slot| {
        let mut copy = open(&project, slot);
        sync(&mut copy, &tree).unwrap();
        copy.target_dir().join("debug/deps").exists()
    };
    let lock = File::create(first.target_dir().join("debug/.cargo-build-lock")).unwrap();
    lock.lock().unwrap();
    assert!(!is_seeded("second"));
    drop(lock);
    fs::remove_dir_all(open(&project, "second").target_dir()).unwrap();
    assert!(is_seeded("second"));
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
    sync(&mut copy, &repo.tree_at(&first).unwrap()).unwrap();

    let root = copy.root();
    assert_eq!(git(&root, "describe --dirty"), "v1");
    assert_eq!(git(&root, "status --short --branch"), "## main");
    assert_eq!(git(&root, "remote"), "origin");
    git(&root, "commit --allow-empty -m test");
    git(&root, "config test.key set");
    copy.reset().unwrap();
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
    File::create(project.root.join("large"))
        .unwrap()
        .set_len(201 << 20)
        .unwrap();
    let repo = project.repo();
    let shared = globset::GlobSet::new([globset::Glob::new("tools").unwrap()]).unwrap();
    let ignored = repo
        .ignored_files(&repo.working_tree().unwrap(), &shared)
        .unwrap();
    assert!(
        ignored
            .shortfall()
            .unwrap()
            .starts_with("git ignores large, which")
    );
    project.write(&[(".env", "2")]);

    let mut copy = open(&project, "base");
    copy.sync(
        &repo.tree_at("HEAD").unwrap(),
        &ignored,
        true,
        &Default::default(),
    )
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
    let lock = File::open(slot.join("lock")).unwrap();
    assert!(lock.try_lock().is_err());
    drop(copy);
    lock.lock().unwrap();
}

#[test]
fn only_abandoned_copies_are_removed() {
    let project = Project::empty();
    let cache = project.outside.join("cache");
    let folder = |name: &str, workspace: &Path, days: u64| {
        let dir = cache.join("copies").join(name);
        fs::create_dir_all(&dir).unwrap();
        let owner = dir.join("workspace-path");
        fs::write(&owner, workspace.to_str().unwrap()).unwrap();
        let used = SystemTime::now() - Duration::from_secs(days * 24 * 60 * 60);
        File::open(owner).unwrap().set_modified(used).unwrap();
        dir
    };
    let recent = folder("recent", &project.root, 29);
    let stale = folder("stale", &project.root, 31);
    let orphan = folder("orphan", &project.root.join("gone"), 0);
    let busy = folder("busy", &project.root, 31);
    let in_use = File::create(busy.join("in-use.lock")).unwrap();
    in_use.lock_shared().unwrap();

    open(&project, "base");
    let kept = [recent, stale, orphan, busy].map(|dir| dir.exists());
    assert_eq!(kept, [true, false, false, true]);
}
