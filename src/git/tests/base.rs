use super::*;

fn default_base(project: &Project, pull_request: Option<&str>) -> (String, String) {
    let base = project.repo().default_base(pull_request).unwrap();
    (base.name, base.commit)
}

#[test]
fn the_default_is_what_a_person_would_mean() {
    let project = Project::empty();
    let first = project.commit(&[("Cargo.toml", ""), ("a", "1")]);
    let second = project.commit(&[("a", "2")]);
    assert_eq!(default_base(&project, None), ("HEAD~1".into(), first));

    project.git("checkout -b release");
    let release = project.commit(&[("a", "3")]);
    project.git("checkout -b topic");
    let head = project.commit(&[("a", "4")]);
    project.write(&[("Cargo.lock", ""), ("target/debug/out", "")]);
    assert_eq!(
        default_base(&project, None),
        ("main".into(), second.clone())
    );
    let for_release = default_base(&project, Some("release"));
    assert_eq!(for_release, ("release".into(), release));

    project.write(&[("new", "")]);
    assert_eq!(default_base(&project, None), ("HEAD".into(), head));
    assert_eq!(
        default_base(&project, Some("main")),
        ("main".into(), second)
    );
}

#[test]
fn each_obstacle_is_named() {
    let nowhere = TempDir::new().unwrap();
    let error = Repo::discover(nowhere.path()).unwrap_err().to_string();
    assert!(error.contains("is not in a git repository"), "{error}");

    let project = Project::empty();
    let error = || project.repo().default_base(None).unwrap_err().to_string();
    assert_eq!(error(), "the repository has no commit yet; commit first");
    project.commit(&[("a", "1")]);
    assert!(error().starts_with("HEAD is the first commit"));
    for rev in ["mian", "--all", "^HEAD", "HEAD..HEAD", ""] {
        let error = project.repo().base(Some(rev)).unwrap_err().to_string();
        assert!(error.starts_with("git knows no commit"), "{error}");
    }
}

#[test]
fn a_shallow_clone_is_told_a_fetch_that_works() {
    let project = Project::empty();
    let fork = project.commit(&[("a", "1")]);
    project.git("checkout -b topic");
    project.commit(&[("a", "2")]);
    for (clone, pull_request) in [("push", None), ("pull", Some("main"))] {
        project.git(&format!("clone --no-local --depth=1 . ../{clone}"));
        let repo = Repo::discover(&project.root.with_file_name(clone)).unwrap();
        let error = repo.default_base(pull_request).unwrap_err().to_string();
        let fetch = error.split('`').nth(1).unwrap();
        project.git(&fetch.replacen("git", &format!("-C ../{clone}"), 1));
        assert_eq!(repo.default_base(pull_request).unwrap().commit, fork);
    }
}

#[test]
fn a_clone_of_one_branch_says_that_its_base_is_a_guess() {
    let project = Project::with(&[("a", "1")]);
    project.git("checkout -b topic");
    project.commit(&[("a", "2")]);
    project.git("clone --single-branch --no-tags . ../one");
    project.git("-C ../one update-ref -d --no-deref refs/remotes/origin/HEAD");
    let repo = Repo::discover(&project.root.with_file_name("one")).unwrap();
    let doubt = || repo.doubt_about(&repo.default_base(None).unwrap());
    assert!(doubt().unwrap().contains("no default branch"));
    project.git("-C ../one fetch origin main:refs/remotes/origin/main");
    assert_eq!(doubt(), None);
}

#[test]
fn a_file_that_lies_about_hides_no_commit_of_the_default_branch() {
    let project = Project::with(&[("a", "1"), ("Cargo.lock", "1")]);
    let start = || project.repo().start_of_branch().unwrap().name;
    project.write(&[("notes.txt", "")]);
    assert_eq!(start(), "HEAD");

    project.commit(&[("a", "2")]);
    project.write(&[("coverage.xml", ""), ("Cargo.lock", "2")]);
    assert_eq!(start(), "HEAD~1");
    project.write(&[("a", "3")]);
    assert_eq!(start(), "HEAD");
}
