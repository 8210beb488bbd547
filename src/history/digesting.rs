//! Parses logged documents into their digests, two at a time.

use std::{panic, path::Path, thread};

use super::{
    digest::{Digest, JobTable},
    listing::LogFile,
    selection::Selection,
};
use crate::{
    analysis::Analysis,
    document::{ReadError, store},
    model::{Name, Rules},
};

/// One document's digest, with the jobs that it refers to.
pub struct Digested {
    pub digest: Digest,
    pub table: JobTable,
    /// The document's partitions that the digest lacks.
    pub left_out: Vec<Name>,
}

pub struct Digester<'a> {
    pub dir: &'a Path,
    pub partition: Option<&'a str>,
    pub impose: &'a (dyn Fn(&mut Rules) + Sync),
}

impl Digester<'_> {
    /// Tells `each` of every file in order. More threads would be faster, but each holds a whole
    /// document in memory, and a login node's cores are shared.
    pub fn digest_all(
        &self,
        files: &[&LogFile],
        mut each: impl FnMut(&LogFile, Result<Digested, ReadError>),
    ) {
        let (pairs, odd_one) = files.as_chunks();
        for &[first, second] in pairs {
            thread::scope(|scope| {
                let beside = thread::Builder::new().spawn_scoped(scope, || self.digest(second));
                each(first, self.digest(first));
                let outcome = match beside {
                    Ok(thread) => thread
                        .join()
                        .unwrap_or_else(|cause| panic::resume_unwind(cause)),
                    // At the user's limit on processes no thread can be started.
                    Err(_) => self.digest(second),
                };
                each(second, outcome);
            });
        }
        for file in odd_one {
            each(file, self.digest(file));
        }
    }

    fn digest(&self, file: &LogFile) -> Result<Digested, ReadError> {
        let mut stored = store::load(&self.dir.join(&file.name))?;
        (self.impose)(&mut stored.snapshot.rules);
        let step = stored.log_interval_seconds.unwrap_or(0.0);
        let analysis = Analysis::new(stored.snapshot);
        let Selection { scopes, left_out } = Selection::of(&analysis, self.partition);
        let mut table = JobTable::default();
        Ok(Digested {
            digest: Digest::of(&analysis, scopes, step, &mut table),
            table,
            left_out,
        })
    }
}
