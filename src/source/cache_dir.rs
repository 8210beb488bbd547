//! Where the user's caches are.

use std::path::PathBuf;

use etcetera::BaseStrategy;

/// The folder of all that slurmfrag caches. `None` for a user without a home.
pub fn cache_dir() -> Option<PathBuf> {
    let home = etcetera::choose_base_strategy().ok()?;
    Some(home.cache_dir().join("slurmfrag"))
}
