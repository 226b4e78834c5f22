//! The program's commands that make or remove a copy, and the versions that they test.

use std::fs::File;
use std::path::Path;

use crate::project::Project;
use crate::world::{Answer, World, write};

/// A commit, by how far it is behind `HEAD`. Anything further than the first commit is that one.
#[derive(Clone, Copy, Debug)]
pub struct Back(pub usize);

impl Back {
    pub fn resolve(self, world: &World) -> String {
        let listed = world.git(&["rev-list", "HEAD"]);
        listed.lines().take(self.0 + 1).last().unwrap().to_owned()
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Version {
    WorkingTree,
    Staged,
    Commit(Back),
}

impl Version {
    /// Whether it may write outside the repository, as `cargo test` of it would.
    pub fn is_todays(self, world: &World) -> bool {
        match self {
            Self::WorkingTree | Self::Staged => true,
            Self::Commit(back) => {
                let changes = world.git(&["diff", "--name-only", &back.resolve(world), "HEAD"]);
                changes.is_empty()
            }
        }
    }

    /// Whether it may be tested in place, with the user's own build.
    pub fn equals_working_tree(self, world: &World) -> bool {
        let changes = match self {
            Self::WorkingTree => return true,
            Self::Staged => world.git(&["diff", "--name-only"]),
            Self::Commit(back) => world.git(&["diff", "--name-only", &back.resolve(world)]),
        };
        // Git lists another worktree as a folder. It is no part of this one.
        let untracked = world.git(&["ls-files", "--others", "--exclude-standard"]);
        changes.is_empty() && untracked.lines().all(|path| path.ends_with('/'))
    }
}

#[derive(Debug)]
pub enum Command {
    Staged,
    /// `--staged`, from the repository's root and with the variables that git gives a hook.
    StagedInHook,
    Commit(Back),
    Diagnose,
    AllowPreexisting(Back),
    Gate(Back),
    GateStaged,
    /// `repro --fix`, for the test of this trait.
    Repro(String),
    Drill,
    AgentHook,
    CleanCache,
}

impl Command {
    /// The version whose tests it runs first, if it runs the project's tests at all.
    pub fn version(&self) -> Option<Version> {
        match self {
            Self::Staged | Self::StagedInHook | Self::GateStaged => Some(Version::Staged),
            Self::Commit(back) => Some(Version::Commit(*back)),
            Self::Diagnose
            | Self::AllowPreexisting(_)
            | Self::Gate(_)
            | Self::Repro(_)
            | Self::AgentHook => Some(Version::WorkingTree),
            Self::Drill | Self::CleanCache => None,
        }
    }

    /// What follows `cargo failure-classify`. No argument has a space in it.
    pub fn line(&self, world: &World) -> String {
        let all = "--workspace --format full";
        match self {
            Self::Staged => format!("--staged {all}"),
            Self::StagedInHook => {
                let package = world.package.strip_prefix(&world.repo).unwrap();
                let manifest = package.join("Cargo.toml");
                format!("--staged {all} --manifest-path {}", manifest.display())
            }
            Self::Commit(back) => format!("--commit {} {all}", back.resolve(world)),
            Self::Diagnose => format!("--diagnose {all}"),
            Self::AllowPreexisting(back) => {
                format!("--allow preexisting --base {} {all}", back.resolve(world))
            }
            Self::Gate(back) => format!("gate check --base {}", back.resolve(world)),
            Self::GateStaged => "gate check --staged".to_owned(),
            Self::Repro(name) => {
                let patch = format!("{}/../logs/fix.patch", world.way_out());
                format!("repro {name}::holds --expect assertion --fix {patch}")
            }
            Self::Drill => "drill".to_owned(),
            Self::AgentHook => "agent-hook".to_owned(),
            Self::CleanCache => "clean-cache".to_owned(),
        }
    }

    pub fn run(&self, program: &Path, project: &Project) -> Answer {
        let world = &project.world;
        let mut command = world.command(program);
        command.arg("failure-classify");
        command.args(self.line(world).split(' '));
        match self {
            Self::StagedInHook => {
                let git_dir = world.git(&["rev-parse", "--absolute-git-dir"]);
                command.current_dir(&world.repo);
                command.env("GIT_INDEX_FILE", Path::new(&git_dir).join("index"));
                if world.repo.join(".git").is_file() {
                    command.env("GIT_DIR", git_dir);
                }
            }
            Self::Repro(name) => write(&world.root.join("logs/fix.patch"), &project.fix(name)),
            Self::AgentHook => {
                let event = serde_json::json!({ "cwd": world.package });
                let file = world.root.join("logs/event.json");
                write(&file, &event.to_string());
                command.stdin(File::open(file).unwrap());
            }
            _ => {}
        }
        world.run(&mut command)
    }
}
