//! The reference: plain `cargo test`, and a fresh checkout to run it in.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::commands::Version;
use crate::world::{World, remove_folder, succeed, write};

/// A verdict: the names of the tests that fail.
pub type Failures = BTreeSet<String>;

/// Runs `cargo test`. Every version of a scenario builds, so it is an error if this one does not.
pub fn cargo_test(world: &World) -> Failures {
    let mut cargo = world.command(env!("CARGO"));
    let answer = world.run(cargo.args(["test", "--workspace", "--no-fail-fast"]));
    let mut failures = Failures::new();
    for line in answer.stdout.lines() {
        if let Some(test) = line.strip_suffix(" ... FAILED") {
            failures.insert(test.trim_start_matches("test ").to_owned());
        }
    }
    let expected = if failures.is_empty() { 0 } else { 101 };
    assert_eq!(answer.code, Some(expected), "cargo: {}", answer.stderr);
    failures
}

/// Makes a world of its own for a version: a clone with its submodules, an empty target folder,
/// and copies of the ignored files and the neighbours. It replaces the previous one.
pub fn checkout(world: &World, version: Version) -> World {
    let mover = Mover {
        from: world.surroundings.clone(),
        to: world.root.join("fresh"),
    };
    remove_folder(&mover.to);
    let fresh = mover.world(world);

    for entry in fs::read_dir(&world.surroundings).unwrap() {
        let neighbour = entry.unwrap().path();
        if neighbour != world.repo && neighbour != world.target {
            mover.copy(&neighbour);
        }
    }
    clone(world, &world.repo, &fresh.repo);
    check_out_files(world, &fresh, version);
    check_out_submodules(world, &fresh);
    for ignored in ignored_paths(world) {
        if !ignored.starts_with(&world.target) {
            mover.copy(&ignored);
        }
    }
    if !fresh.target.starts_with(&fresh.repo) {
        fs::create_dir(&fresh.target).unwrap();
    }
    mover.redirect_links();
    // Files that lie in `target/` beside the builds are ignored files like any other.
    let beside_builds = fs::read_dir(world.package.join("target"));
    for entry in beside_builds.into_iter().flatten() {
        let file = entry.unwrap().path();
        if file.extension().is_some_and(|ending| ending == "txt") {
            write(&mover.path(&file), &fs::read_to_string(&file).unwrap());
        }
    }
    fresh
}

/// A local clone takes every object, and so has those of the staged files too.
fn clone(world: &World, from: &Path, to: &Path) {
    let mut git = world.command("git");
    git.args(["clone", "-q", "--no-checkout", "--no-hardlinks"]);
    succeed(git.arg(from).arg(to));
}

fn check_out_files(world: &World, fresh: &World, version: Version) {
    match version {
        Version::Commit(back) => {
            fresh.git(&["reset", "-q", "--hard", &back.resolve(world)]);
        }
        Version::Staged => {
            let listing = world.root.join("logs/index");
            write(&listing, &(world.git(&["ls-files", "--stage"]) + "\n"));
            let mut git = fresh.command("git");
            git.current_dir(&fresh.repo);
            git.stdin(File::open(listing).unwrap());
            succeed(git.args(["update-index", "--index-info"]));
            fresh.git(&["checkout-index", "--all", "--index"]);
        }
        Version::WorkingTree => unreachable!("the working tree is tested in place"),
    }
}

/// They are cloned from the user's, since their commits were never pushed.
fn check_out_submodules(world: &World, fresh: &World) {
    for line in fresh.git(&["ls-files", "--stage"]).lines() {
        let fields: Vec<_> = line.split_whitespace().collect();
        if let ["160000", commit, _, path] = fields[..] {
            let submodule = fresh.repo.join(path);
            clone(world, &world.repo.join(path), &submodule);
            fresh.git_in(&submodule, &["reset", "-q", "--hard", commit]);
        }
    }
}

fn ignored_paths(world: &World) -> Vec<PathBuf> {
    let status = world.git(&["status", "--porcelain", "--ignored=matching"]);
    let mut paths = Vec::new();
    for line in status.lines() {
        if let Some(path) = line.strip_prefix("!! ") {
            paths.push(world.repo.join(path.trim_end_matches('/')));
        }
    }
    paths
}

/// Takes what is in one folder to the same place in another.
struct Mover {
    from: PathBuf,
    to: PathBuf,
}

impl Mover {
    fn path(&self, path: &Path) -> PathBuf {
        match path.strip_prefix(&self.from) {
            Ok(below) => self.to.join(below),
            Err(_) => path.to_owned(),
        }
    }

    fn world(&self, world: &World) -> World {
        let mut moved = World {
            surroundings: self.to.clone(),
            repo: self.path(&world.repo),
            package: self.path(&world.package),
            target: self.path(&world.target),
            ..world.clone()
        };
        for (_, value) in &mut moved.variables {
            *value = self.path(Path::new(value)).display().to_string();
        }
        moved
    }

    /// Copies a file, a link or a folder. Sockets are left out.
    fn copy(&self, original: &Path) {
        let copy = self.path(original);
        let metadata = original.symlink_metadata().unwrap();
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        if metadata.is_symlink() {
            symlink(original.read_link().unwrap(), copy).unwrap();
        } else if metadata.is_file() {
            fs::copy(original, copy).unwrap();
        } else if metadata.is_dir() {
            fs::create_dir(&copy).unwrap();
            for entry in fs::read_dir(original).unwrap() {
                self.copy(&entry.unwrap().path());
            }
            fs::set_permissions(copy, metadata.permissions()).unwrap();
        }
    }

    /// Points absolute links at the new place, so that no test there reaches the old one.
    fn redirect_links(&self) {
        for entry in WalkDir::new(&self.to) {
            let link = entry.unwrap().into_path();
            if let Ok(destination) = link.read_link()
                && destination.starts_with(&self.from)
            {
                fs::remove_file(&link).unwrap();
                symlink(self.path(&destination), link).unwrap();
            }
        }
    }
}
