//! A program in the background, such as the logger or the server.

use std::{
    fs,
    process::{Child, Command, Stdio},
};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::NamedTempFile;

use super::{Ran, eventually};

/// It is killed when this is dropped.
pub struct Running {
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

fn text_of(file: &NamedTempFile) -> String {
    String::from_utf8_lossy(&fs::read(file).unwrap()).into_owned()
}

impl Running {
    pub fn start(mut command: Command) -> Self {
        let (stdout, stderr) = (NamedTempFile::new().unwrap(), NamedTempFile::new().unwrap());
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

    /// Waits for a whole line on standard error that has `words`, and gives the rest of it.
    #[track_caller]
    pub fn says(&mut self, words: &str) -> String {
        eventually(words, || {
            let (has_ended, said) = (self.has_ended(), text_of(&self.stderr));
            let rest = said
                .split_once(words)
                .and_then(|(_, rest)| rest.split_once('\n'));
            assert!(
                rest.is_some() || !has_ended,
                "it ended without saying {words:?}:\n{said}"
            );
            rest.map(|(rest, _)| rest.to_owned())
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

    /// Sends `signal` and waits for the end.
    #[track_caller]
    pub fn stop(self, signal: Signal) -> Ran {
        self.signal(signal);
        self.finish()
    }

    /// Waits for it to end by itself.
    #[track_caller]
    pub fn finish(mut self) -> Ran {
        let status = eventually("its end", || self.child.try_wait().unwrap());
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
