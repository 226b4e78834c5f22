//! What cargo is asked, how it is configured, and where it finds the workspace.

mod args;
mod dep_info;
mod hook_variables;
mod joining;
mod layers;
mod layout;
mod libtest_args;
mod nextest_args;
mod options;
mod packages;
mod parts;
mod project;
mod relocation;
mod runners;
mod toolchain;
mod workspace;

pub use args::CargoArgs;
pub use dep_info::{sources_of_programs, uses_variable};
pub use layers::{mask_configured_variables, variable};
pub use layout::{
    INCREMENTAL, PROFILE_LOCKS, has_cargos_tag, hash_in, is_beside_builds, is_profile, parts_in,
    profile_of, profiles_in, unit_of,
};
pub use libtest_args::LibtestArgs;
pub use nextest_args::TestRunner;
pub use options::{CHOOSING, RUNNER};
pub use parts::{BuildParts, Script};
pub use project::{Project, TOOLCHAIN_FILES, tool_homes};
pub use relocation::Relocation;
pub use runners::{PlatformRunner, Spelling, UserRunnerConfig};
pub use toolchain::Toolchain;
pub use workspace::{SHIM_FOLDER, Workspace};
