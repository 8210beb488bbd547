//! The `slurmfrag` binary.

use std::process::ExitCode;

fn main() -> ExitCode {
    match slurmfrag::cli::main(std::env::args_os().collect()) {
        Ok(code) => code.into(),
        Err(error) => {
            eprintln!("slurmfrag: cannot start: {error}");
            ExitCode::FAILURE
        }
    }
}
