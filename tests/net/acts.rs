//! What a person does between commands. A text in an act is a trait's name.

use std::fs;

use crate::project::{EDITION_FILE, Project};
use crate::traits::Value;
use crate::world::write;

const SCRATCH_FILE: &str = "scratch";

#[derive(Debug)]
pub enum Act {
    Break(String),
    /// Gives the trait a new good value, whether or not it was broken.
    Mend(String),
    EditTests,
    /// Touches the sources that read what was edited, and deletes the caches made from it.
    Refresh,
    Stage(String),
    /// Stages every edit. What tests have written stays unstaged.
    StageAll,
    Commit,
    /// Leaves an untracked file, so that no other version equals the working tree.
    AddScratchFile,
    DeleteScratchFile,
}

impl Act {
    pub fn perform(&self, project: &mut Project) {
        let scratch_file = project.world.repo.join(SCRATCH_FILE);
        match self {
            Self::Break(name) => project.edit(name, false),
            Self::Mend(name) => project.edit(name, true),
            Self::EditTests => project.edit_tests(),
            Self::Refresh => project.refresh(),
            Self::Stage(name) => stage(project, name),
            Self::StageAll => {
                for part in &project.traits {
                    stage(project, &part.name);
                }
                let world = &project.world;
                world.git_in(&world.package, &["add", EDITION_FILE]);
            }
            Self::Commit => {
                let commit = ["commit", "-q", "--allow-empty", "-m", "change"];
                project.world.git(&commit);
            }
            Self::AddScratchFile => write(&scratch_file, "a note"),
            Self::DeleteScratchFile => {
                if scratch_file.exists() {
                    fs::remove_file(scratch_file).unwrap();
                }
            }
        }
    }
}

fn stage(project: &Project, name: &str) {
    let part = project.trait_named(name);
    if !matches!(part.value, Value::Outside(_)) {
        let path = part.value_path(&project.world);
        project.world.git(&["add", "-A", path.to_str().unwrap()]);
    }
}
