//! The `slurmfrag` binary.

use std::process::ExitCode;

fn main() -> color_eyre::Result<ExitCode> {
    color_eyre::config::HookBuilder::blank()
        .display_env_section(false)
        .install()?;
    Ok(slurmfrag::cli::main(std::env::args_os().collect())?.into())
}
