//! `--debug-log`: a private file that records each command and how each verdict came about.

use std::{
    fs::{File, Permissions},
    io::{self, Write},
    os::unix::fs::{OpenOptionsExt, PermissionsExt},
    path::Path,
    sync::Mutex,
};

use tracing::Level;

use crate::model::text::printable;

/// The log names users and jobs, so only its owner may read it.
const PRIVATE: u32 = 0o600;

/// Appends every `tracing` event of this process to the file at `path`.
pub fn start(path: &Path) -> io::Result<()> {
    // A terminal would mix the log into the screen, and a pipe could block.
    if path.metadata().is_ok_and(|existing| !existing.is_file()) {
        return Err(io::Error::other("it is not a regular file"));
    }
    let file = File::options()
        .create(true)
        .append(true)
        .mode(PRIVATE)
        .open(path)?;
    file.set_permissions(Permissions::from_mode(PRIVATE))?;
    let subscriber = tracing_subscriber::fmt()
        .with_max_level(Level::DEBUG)
        .with_writer(Mutex::new(OneLinePerEvent(file)))
        // Otherwise a full disk would be reported on standard error, over the screen.
        .log_internal_errors(false)
        .finish();
    tracing::subscriber::set_global_default(subscriber).map_err(io::Error::other)?;
    tracing::debug!(
        version = env!("CARGO_PKG_VERSION"),
        arguments = ?std::env::args_os().collect::<Vec<_>>(),
        "started"
    );
    Ok(())
}

/// Spells out control characters, so that a job's name can neither forge a line nor act on the
/// reader's terminal. The subscriber writes each event in one call.
struct OneLinePerEvent(File);

impl Write for OneLinePerEvent {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let text = String::from_utf8_lossy(event);
        let line = format!("{}\n", printable(text.trim_end_matches('\n')));
        self.0.write_all(line.as_bytes())?;
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
