//! Git tells a hook which repository, index and author it is working with. A test that runs git
//! would take that for its own, and could commit to the user's repository.

use std::env;
use std::process::Command;

const SET_FOR_HOOKS: [&str; 17] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_AUTHOR_DATE",
    "GIT_AUTHOR_EMAIL",
    "GIT_AUTHOR_NAME",
    "GIT_COMMON_DIR",
    "GIT_CONFIG_PARAMETERS",
    "GIT_DIR",
    "GIT_EDITOR",
    "GIT_EXEC_PATH",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_REFLOG_ACTION",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

pub fn hide_hook_variables(command: &mut Command) {
    // Outside a hook, an author or an editor is the user's own setting.
    if ["GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"]
        .iter()
        .all(|name| env::var_os(name).is_none())
    {
        return;
    }
    for name in SET_FOR_HOOKS {
        command.env_remove(name);
    }
    // Git also adds its own folder to PATH, and build scripts that watch PATH would run again.
    let given = command.get_envs().find(|(name, _)| *name == "PATH");
    let path = given.and_then(|(_, path)| path.map(Into::into));
    if let (Some(own), Some(path)) = (env::var_os("GIT_EXEC_PATH"), path.or(env::var_os("PATH")))
        && let Ok(path) = env::join_paths(env::split_paths(&path).filter(|folder| *folder != own))
    {
        command.env("PATH", path);
    }
}
