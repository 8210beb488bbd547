//! The result of a program that has ended.

use std::process::Command;

use serde_json::Value;

use super::text::assert_has;

/// A program's exit code and output.
#[derive(Debug)]
pub struct Ran {
    /// `None` if a signal killed the program.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    /// Runs `command` to its end.
    pub fn of(command: &mut Command) -> Self {
        let output = command
            .output()
            .unwrap_or_else(|error| panic!("{command:?}: {error}"));
        Self {
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    /// Whether the program exited with 0.
    pub fn succeeded(&self) -> bool {
        self.code == Some(0)
    }

    /// Fails unless the program exited with `code`.
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Fails unless the program exited with `code`, printed nothing on standard output,
    /// and has each of `phrases` in its error message.
    #[track_caller]
    pub fn refuses(self, code: i32, phrases: &[&str]) -> Self {
        assert_eq!(self.stdout, "", "{}", self.stderr);
        assert_has(&self.stderr, phrases);
        self.exits(code)
    }

    /// Standard output, parsed as JSON.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}
