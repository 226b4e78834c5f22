use super::*;
use crate::model::{Edits, Snapshot};

#[test]
fn three_versions_are_read_and_nothing_is_written() {
    let project = Project::with(&[(".gitignore", "*.log"), ("a", "old"), ("gone", "")]);
    project.git("config core.splitIndex true");
    project.write(&[("a", "staged"), ("intended", "")]);
    project.git("add a");
    project.git("add -N intended");
    project.write(&[("a", "edited"), ("é b/new", ""), ("x.log", "")]);
    project.write(&[("runs/1/report", "")]);
    fs::remove_file(project.root.join("gone")).unwrap();
    let before = project.snapshot();

    let repo = project.repo().excluding(&[project.root.join("runs")]);
    let head = repo.tree_at("HEAD").unwrap();
    let (staged, working) = (repo.staged_tree().unwrap(), repo.working_tree().unwrap());
    assert_eq!(text(&head, "a").unwrap(), "old");
    assert_eq!(text(&staged, "a").unwrap(), "staged");
    assert_eq!(text(&working, "a").unwrap(), "edited");
    assert_eq!(head.changed_paths(&staged), paths(&["a"]));
    let changed = paths(&["a", "gone", "intended", "é b/new"]);
    assert_eq!(head.changed_paths(&working), changed);
    assert!(repo.state().unwrap().is_dirty);
    assert_eq!(project.snapshot(), before);
}

#[test]
fn undoing_every_change_restores_equality() {
    let large = "x".repeat(2 << 20);
    let project = Project::with(&[("run.sh", "exit"), ("large", &large)]);
    project.git("update-index --chmod=+x run.sh");
    project.git("commit -m mode");
    project.git("rm -f run.sh large");
    project.write(&[("new", "")]);
    let repo = project.repo();
    let (old, new) = (repo.tree_at("HEAD").unwrap(), repo.working_tree().unwrap());
    let changed = old.changed_paths(&new).into_iter();
    let undo: Edits = changed.map(|p| (p.clone(), old.read(&p))).collect();
    assert_eq!(undo.len(), 3);
    assert!(new != old && new.edited(&undo) == old);
}

#[test]
fn line_endings_are_those_of_a_checkout() {
    let attributes = (".gitattributes", "*.txt text eol=crlf");
    let project = Project::with(&[attributes, ("a.txt", "1\r\n"), ("b.txt", "1\r\n")]);
    project.write(&[("a.txt", "22\r\n")]);
    let repo = project.repo();
    let (old, new) = (repo.tree_at("HEAD").unwrap(), repo.working_tree().unwrap());
    assert_eq!(text(&old, "a.txt").unwrap(), "1\r\n");
    assert_eq!(old.changed_paths(&new), paths(&["a.txt"]));
}

#[test]
fn what_is_staged_has_the_line_endings_that_it_will_be_checked_out_with() {
    let project = Project::with(&[(".gitattributes", "* text=auto eol=lf")]);
    project.write(&[("new.txt", "1\r\n")]);
    project.git("add new.txt");
    let staged = project.repo().staged_tree().unwrap();
    assert_eq!(text(&staged, "new.txt").unwrap(), "1\n");
}

#[test]
fn a_committed_file_has_one_id_whether_or_not_it_is_edited_on_disk() {
    let project = Project::with(&[("a", "1")]);
    let clean = project.repo().tree_at("HEAD").unwrap().digest();
    project.write(&[("a", "2")]);
    assert_eq!(project.repo().tree_at("HEAD").unwrap().digest(), clean);
}

#[test]
fn an_edit_that_git_was_told_to_overlook_is_seen() {
    let project = Project::with(&[("a", "1"), ("kept/b", ""), ("sparse/c", "")]);
    project.git("sparse-checkout set kept");
    project.git("update-index --assume-unchanged a");
    project.write(&[("a", "2")]);
    let repo = project.repo();
    let (old, new) = (repo.tree_at("HEAD").unwrap(), repo.working_tree().unwrap());
    assert_eq!(old.changed_paths(&new), paths(&["a"]));
    assert_eq!(new.paths(), paths(&["a", "kept/b", "sparse/c"]));
}

#[test]
fn submodules_are_part_of_every_version() {
    let library = Project::with(&[("lib.rs", "old")]);
    let project = Project::with(&[("a", "")]);
    project.git(&format!("submodule add {} sub", library.root.display()));
    project.commit(&[]);
    let repo = project.repo();
    let clean = repo.state().unwrap();
    project.write(&[("sub/lib.rs", "new")]);
    let read = |tree: anyhow::Result<Tree>| text(&tree.unwrap(), "sub/lib.rs").unwrap();
    assert_eq!(read(repo.tree_at("HEAD")), "old");
    assert_eq!(read(repo.staged_tree()), "old");
    assert_eq!(read(repo.working_tree()), "new");
    assert_eq!(repo.digest_at("HEAD").unwrap(), clean.digest);
    let edited = repo.state().unwrap();
    assert!(!clean.is_dirty && edited.is_dirty && clean.digest != edited.digest);
}

#[test]
fn a_tree_keeps_its_contents_though_the_files_change() {
    let project = Project::with(&[("dir/committed", "1"), ("edited", "1")]);
    project.write(&[("edited", "2"), ("untracked", "2")]);
    let tree = project.repo().working_tree().unwrap();
    fs::remove_dir_all(project.root.join("dir")).unwrap();
    project.write(&[("edited", "3"), ("untracked", "3")]);
    let texts = ["dir/committed", "edited", "untracked"].map(|file| text(&tree, file).unwrap());
    assert_eq!(texts, ["1", "2", "2"]);
}

#[test]
fn another_worktree_inside_the_repository_is_no_part_of_it() {
    let project = Project::with(&[("a", "1")]);
    project.git("worktree add inside/other");
    let repo = project.repo();
    assert_eq!(repo.working_tree().unwrap().paths(), paths(&["a"]));
    assert!(!repo.state().unwrap().is_dirty);
}

#[test]
fn a_workspace_may_be_deep_in_a_linked_worktree() {
    let project = Project::with(&[("rust/a", "1")]);
    project.git("worktree add ../linked");
    project.write(&[("../linked/rust/a", "2")]);
    let linked = project.root.with_file_name("linked");
    let repo = Repo::discover(&linked.join("rust")).unwrap();
    assert_eq!(repo.root(), linked);
    assert_eq!(text(&repo.working_tree().unwrap(), "rust/a").unwrap(), "2");
    assert_eq!(text(&repo.staged_tree().unwrap(), "rust/a").unwrap(), "1");
}

#[test]
fn the_digest_follows_the_contents_and_not_the_commits() {
    let project = Project::empty();
    project.write(&[("a", "1"), ("é b", "")]);
    let repo = project.repo();
    let unborn = repo.state().unwrap();
    assert!(unborn.commit.is_none() && unborn.is_dirty);

    let commit = project.commit(&[]);
    let committed = repo.state().unwrap();
    assert!(committed.commit == Some(commit) && !committed.is_dirty);
    assert_eq!(committed.digest, unborn.digest);

    project.write(&[("a", "2")]);
    assert_ne!(repo.state().unwrap().digest, committed.digest);
    assert_eq!(repo.digest_at("HEAD").unwrap(), committed.digest);
}

/// The hook is this very test, run again: a test may not set variables in its own process.
#[cfg(unix)]
#[test]
fn a_hook_sees_what_is_about_to_be_committed() {
    if let Some(answer) = std::env::var_os("STAGED_TEXT_FILE") {
        let staged = Repo::discover(Path::new(".")).unwrap().staged_tree();
        return fs::write(answer, text(&staged.unwrap(), "rust/a").unwrap()).unwrap();
    }
    let project = Project::with(&[("rust/a", "1")]);
    let (hook, answer) = (
        project.outside.join("pre-commit"),
        project.outside.join("answer"),
    );
    let script = format!(
        "#!/bin/sh\ncd rust && STAGED_TEXT_FILE='{}' '{}' a_hook_sees_what",
        answer.display(),
        std::env::current_exe().unwrap().display()
    );
    fs::write(&hook, script).unwrap();
    crate::process::make_executable(&fs::File::open(hook).unwrap()).unwrap();
    project.write(&[("rust/a", "2")]);
    let hooks = project.outside.display();
    project.git(&format!("-c core.hooksPath={hooks} commit -a -m change"));
    assert_eq!(fs::read_to_string(answer).unwrap(), "2");
}
