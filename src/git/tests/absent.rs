use super::*;
use crate::model::Snapshot;

/// A clone that has only the files that it checked out.
fn partial_clone(origin: &Project, options: &str) -> Project {
    origin.git("config uploadpack.allowFilter true");
    let clone = Project::empty();
    fs::remove_dir_all(clone.root.join(".git")).unwrap();
    clone.git(&format!(
        "clone --no-local {options} {} .",
        origin.root.display()
    ));
    clone
}

#[test]
fn a_partial_clone_is_not_fetched_into_and_is_told_a_fetch_that_works() {
    let origin = Project::with(&[("a", "old"), ("b", "old")]);
    origin.commit(&[("a", "new"), ("b", "new")]);
    for filter in ["--filter=blob:none", "--filter=tree:0"] {
        let clone = partial_clone(&origin, filter);
        let before = clone.snapshot();
        let error = clone.repo().tree_at("HEAD~1").unwrap_err().to_string();
        assert_eq!(clone.snapshot(), before);
        assert!(error.contains("partial clone"), "{error}");
        clone.git(&error.split('`').nth(1).unwrap()["git ".len()..]);
        let old = clone.repo().tree_at("HEAD~1").unwrap();
        assert_eq!(text(&old, "a").unwrap(), "old");
    }
}

#[test]
fn what_a_sparse_checkout_never_fetched_is_in_no_version_unless_it_changed() {
    let origin = Project::with(&[("a", "1"), ("far/b", "older")]);
    origin.commit(&[("far/b", "far")]);
    let clone = partial_clone(&origin, "--filter=blob:none --sparse");
    clone.commit(&[("a", "2")]);
    let (before, repo) = (clone.snapshot(), clone.repo());
    let (old, new) = (repo.tree_at("HEAD~1"), repo.working_tree().unwrap());
    assert_eq!(new.paths(), paths(&["a"]));
    assert_eq!(old.unwrap().changed_paths(&new), paths(&["a"]));
    assert!(repo.tree_at("HEAD~2").is_err());
    assert_eq!(clone.snapshot(), before);
}

#[test]
#[ignore = "needs git-lfs"]
fn an_lfs_file_is_read_if_it_is_here_and_is_never_downloaded() {
    let project = Project::empty();
    project.git("lfs install --local --skip-repo");
    project.git("lfs track *.bin");
    project.commit(&[("map.bin", "old map")]);
    project.commit(&[("map.bin", "new map")]);
    let repo = project.repo();
    let (old, new) = (
        repo.tree_at("HEAD~1").unwrap(),
        repo.working_tree().unwrap(),
    );
    assert_eq!(text(&old, "map.bin").unwrap(), "old map");
    assert_eq!(old.undownloaded_file(&new), None);

    project.git("clone --no-local --no-checkout . ../server");
    let server = project.root.with_file_name("server");
    fs::rename(project.root.join(".git/lfs"), server.join(".git/lfs")).unwrap();
    project.git(&format!("remote add origin file://{}", server.display()));
    let old = project.repo().tree_at("HEAD~1").unwrap();
    assert_eq!(old.undownloaded_file(&new).unwrap(), "map.bin");
    project.git(&format!(
        "lfs fetch origin {}",
        &project.git("rev-parse HEAD~1")[..12]
    ));
    assert_eq!(
        text(&project.repo().tree_at("HEAD~1").unwrap(), "map.bin").unwrap(),
        "old map"
    );
}
