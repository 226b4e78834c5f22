//! What a person does between verdicts. A text in an act is a trait's name.

use std::{fs, mem};

use crate::fresh;
use crate::project::Project;
use crate::world::{World, succeed};

/// The colleague's clone, which is also the repository's `origin`.
const COLLEAGUE: &str = "colleague";
/// A tracked file that no test reads.
pub const NOTES: &str = "NOTES.md";

#[derive(Clone, Debug)]
pub struct Edit {
    pub name: String,
    pub is_good: bool,
}

#[derive(Debug)]
pub enum Act {
    Edit(Edit),
    EditNotes,
    /// Leaves an untracked file, so that the hook tests in a copy.
    AddScratchFile,
    /// Stages one trait's edit, if git can see it.
    Stage(String),
    CommitUnchecked,
    AmendUnchecked,
    /// Takes back all that is not committed.
    Stash,
    /// A colleague commits the edit, and it is merged.
    Pull(Edit),
    /// Makes a branch at `HEAD`, and switches to it.
    Branch,
    /// Switches to the branch before.
    SwitchBack,
    CargoClean,
    /// The user's own `cargo test`, which builds behind the program's back.
    CargoTest,
}

impl Act {
    pub fn perform(&self, project: &mut Project) {
        let world = &project.world;
        match self {
            Self::Edit(edit) => project.edit(&edit.name, edit.is_good),
            Self::EditNotes => {
                let notes = fs::read_to_string(world.package.join(NOTES)).unwrap();
                world.write(NOTES, &format!("{notes}more\n"));
            }
            Self::AddScratchFile => world.write("scratch", "a note"),
            Self::Stage(name) => stage(project, name),
            Self::CommitUnchecked => commit_unchecked(world, &[]),
            Self::AmendUnchecked => commit_unchecked(world, &["--amend"]),
            Self::Stash => stash(world),
            Self::Pull(edit) => {
                commit_as_colleague(project, edit);
                let pull = ["pull", "-q", "--no-rebase", "-Xtheirs", "origin", "main"];
                stashing_if_needed(&project.world, &pull);
            }
            Self::Branch => {
                let branches = world.git(&["branch"]).lines().count();
                world.git(&["switch", "-q", "-c", &format!("topic{branches}")]);
            }
            Self::SwitchBack => stashing_if_needed(world, &["switch", "-q", "-"]),
            Self::CargoClean => _ = succeed(world.command(env!("CARGO")).arg("clean")),
            Self::CargoTest => _ = fresh::cargo_test(world),
        }
    }
}

pub fn share_with_colleague(world: &World) {
    let clone = world.remote(COLLEAGUE);
    let clone = clone.to_str().unwrap();
    world.git(&["clone", "-q", ".", clone]);
    world.git(&["remote", "add", "-f", "-m", "main", "origin", clone]);
}

fn commit_as_colleague(project: &mut Project, edit: &Edit) {
    let clone = project.world.remote(COLLEAGUE);
    let theirs = World {
        surroundings: project.world.remote(""),
        repo: clone.clone(),
        package: clone,
        ..project.world.clone()
    };
    let ours = mem::replace(&mut project.world, theirs);
    project.edit(&edit.name, edit.is_good);
    project.world.git(&["add", "-A"]);
    commit_unchecked(&project.world, &[]);
    project.world = ours;
}

fn stage(project: &Project, name: &str) {
    let world = &project.world;
    let path = project.trait_named(name).value_path(world);
    let path = path.to_str().unwrap();
    let unstaged = world.git(&["ls-files", "-mo", "--exclude-standard", path]);
    if !unstaged.is_empty() {
        world.git(&["add", "-A", path]);
    }
}

fn commit_unchecked(world: &World, options: &[&str]) {
    let commit = ["commit", "-q", "--no-verify", "--allow-empty", "-m", "wip"];
    world.git(&[&commit, options].concat());
}

fn stash(world: &World) {
    world.git(&["stash", "-q", "--include-untracked"]);
}

/// Runs a git command that refuses to overwrite uncommitted edits.
fn stashing_if_needed(world: &World, args: &[&str]) {
    if world.run(world.command("git").args(args)).code != Some(0) {
        stash(world);
        world.git(args);
    }
}
