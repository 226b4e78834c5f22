//! What cargo is asked, how it is configured, and where it finds the workspace.

mod args;
mod hook_variables;
mod layers;
mod libtest_args;
mod project;
mod runners;
mod toolchain;
mod workspace;

pub use args::CargoArgs;
pub use layers::variable;
pub use libtest_args::LibtestArgs;
pub use project::Project;
pub use runners::{PlatformRunner, Spelling, UserRunnerConfig};
pub use toolchain::Toolchain;
pub use workspace::Workspace;
