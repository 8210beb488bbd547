//! A program in the background, such as the logger or the server.

use std::{
    fs,
    process::{Child, Command, Stdio},
};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::NamedTempFile;

use super::{Ran, eventually};

/// A running program whose output goes to temporary files. Dropping it kills the program.
pub struct Running {
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

fn text_of(file: &NamedTempFile) -> String {
    String::from_utf8_lossy(&fs::read(file).unwrap()).into_owned()
}

/// What follows the first `phrase` in `text` on its line, if that line is complete.
fn rest_of_line<'a>(text: &'a str, phrase: &str) -> Option<&'a str> {
    let (_, after) = text.split_once(phrase)?;
    let (rest, _) = after.split_once('\n')?;
    Some(rest)
}

impl Running {
    /// Starts `command` with no input.
    pub fn start(mut command: Command) -> Self {
        let stdout = NamedTempFile::new().unwrap();
        let stderr = NamedTempFile::new().unwrap();
        command
            .stdin(Stdio::null())
            .stdout(stdout.reopen().unwrap())
            .stderr(stderr.reopen().unwrap());
        Self {
            child: command.spawn().unwrap(),
            stdout,
            stderr,
        }
    }

    /// Waits for a whole line on standard error that contains `phrase`.
    /// Returns what follows `phrase` on that line.
    #[track_caller]
    pub fn says(&mut self, phrase: &str) -> String {
        eventually(phrase, || {
            // The end is checked first, so that the text read next has the program's last words.
            let has_ended = self.has_ended();
            let said = text_of(&self.stderr);
            let rest = rest_of_line(&said, phrase);
            assert!(
                rest.is_some() || !has_ended,
                "the program ended without saying {phrase:?}:\n{said}"
            );
            rest.map(String::from)
        })
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// Sends `signal` and waits for the program to end.
    #[track_caller]
    pub fn stop(self, signal: Signal) -> Ran {
        self.signal(signal);
        self.finish()
    }

    /// Waits for the program to end by itself.
    #[track_caller]
    pub fn finish(mut self) -> Ran {
        let status = eventually("the program to end", || self.child.try_wait().unwrap());
        Ran {
            code: status.code(),
            stdout: text_of(&self.stdout),
            stderr: text_of(&self.stderr),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
