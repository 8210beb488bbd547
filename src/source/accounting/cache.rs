//! The history that sacct gave earlier, in the user's cache folder. It may be deleted at any time.

use std::{
    env, fs,
    hash::{DefaultHasher, Hash, Hasher},
    io,
    os::unix::fs::{DirBuilderExt, PermissionsExt},
    path::PathBuf,
    time::Duration,
};

use super::{
    file,
    wanted::{MOST_JOBS, MOST_SECONDS},
};
use crate::{
    document::store,
    model::{JobHistory, Zone},
    slurm::sacct,
    source::cache_dir::cache_dir,
};

/// Jobs that have only just ended are quicker to ask for again than to save.
const SAVED_AT_MOST_EVERY: Duration = Duration::from_secs(600);

#[derive(Clone, Debug)]
pub struct Cache {
    dir: PathBuf,
    path: PathBuf,
}

impl Cache {
    /// The cache for the cluster and the viewer that `key` stands for. `None` without a home folder.
    pub fn of(key: impl Hash) -> Option<Self> {
        let mut hasher = DefaultHasher::new();
        (key, env::var_os("SLURM_CONF")).hash(&mut hasher);
        let dir = cache_dir()?.join("accounting");
        let path = dir.join(format!("{:016x}.txt", hasher.finish()));
        Some(Self { dir, path })
    }

    pub fn load(&self) -> Option<JobHistory> {
        file::load(&self.path, Zone::default(), MOST_JOBS).ok()
    }

    pub fn is_due_for_saving(&self) -> bool {
        age(&self.path).is_none_or(|age| age > SAVED_AT_MOST_EVERY)
    }

    /// The history names other people's jobs, so only its owner may read it.
    pub fn save(&self, history: &JobHistory) -> io::Result<()> {
        fs::DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&self.dir)?;
        let oldest = history.coverage.until.plus(-MOST_SECONDS);
        let recent = history
            .jobs
            .iter()
            .filter(|job| job.leaves_queue() >= oldest)
            .count();
        store::replace(&self.path, |out| {
            sacct::write(history, recent.min(MOST_JOBS), out)
        })?;
        fs::set_permissions(&self.path, fs::Permissions::from_mode(0o600))?;
        self.remove_outdated_files()
    }

    /// Those of other clusters or settings hold nothing of use once they are this old.
    fn remove_outdated_files(&self) -> io::Result<()> {
        for entry in fs::read_dir(&self.dir)? {
            let path = entry?.path();
            if age(&path).is_some_and(|age| age.as_secs() > MOST_SECONDS.unsigned_abs()) {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }
}

fn age(path: &std::path::Path) -> Option<Duration> {
    path.metadata().ok()?.modified().ok()?.elapsed().ok()
}
