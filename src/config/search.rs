//! Finds the config files, and decides how far each is trusted.

use std::{
    fs,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use etcetera::BaseStrategy;

use super::{Config, Error, error::Fault, file::File, yaml};

/// The folders in which config files are looked for.
#[derive(Clone, Debug)]
pub struct SearchPath {
    pub current: PathBuf,
    /// `$XDG_CONFIG_HOME`, then `~/.config`. The Python tool read only the second.
    pub user: Vec<PathBuf>,
    pub system: PathBuf,
    /// The user whose own files in the current folder may set `logging` and `serve` keys.
    pub uid: u32,
}

/// A place where a config file may be.
struct Location {
    path: PathBuf,
    trust: Trust,
}

/// How much a file may decide.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Trust {
    Full,
    /// The file was merely found in the current folder, where anyone who can write may have left it.
    CurrentFolder,
    /// The file was found in the current folder, and belongs to another user.
    AnotherUser,
}

impl Location {
    fn trusted(path: PathBuf) -> Self {
        Self {
            path,
            trust: Trust::Full,
        }
    }
}

impl SearchPath {
    /// The current folder, the user's config folders and `/etc`.
    pub fn standard() -> Self {
        let user = match etcetera::base_strategy::Xdg::new() {
            Ok(xdg) => vec![xdg.config_dir(), xdg.home_dir().join(".config")],
            Err(_) => Vec::new(),
        };
        Self {
            current: ".".into(),
            user,
            system: "/etc".into(),
            uid: rustix::process::geteuid().as_raw(),
        }
    }

    /// Loads the site's file, and over it `explicit` if it is given, or else the files that are
    /// found. With no file at all, the result is the defaults.
    pub fn load(&self, explicit: Option<&Path>) -> Result<Config, Error> {
        let mut config = Config::default();
        let mut locations = Vec::new();
        let site_file = self.system.join("slurmfrag/config.yaml");
        if site_file.is_file() {
            locations.push(Location::trusted(site_file));
        }
        match explicit {
            Some(path) => locations.push(Location::trusted(path.into())),
            None => locations.extend(self.find_files(&mut config.notices)),
        }
        for location in locations {
            let mut changed = config.clone();
            let Err(fault) = apply_file(&location, &mut changed) else {
                config = changed;
                continue;
            };
            let error = Error {
                path: location.path,
                fault,
            };
            if location.trust != Trust::AnotherUser {
                return Err(error);
            }
            // The user cannot mend this file, so it must not stop them.
            let notice = format!("passed over another user's config: {error}");
            config.notices.push(notice);
        }
        Ok(config)
    }

    /// Where a user's file may be, by this program's names and then by the Python tool's.
    fn candidates(&self) -> Vec<Location> {
        let mut locations = vec![self.in_current_folder("slurmfrag.yaml")];
        for dir in &self.user {
            locations.push(Location::trusted(dir.join("slurmfrag/config.yaml")));
        }
        locations.push(self.in_current_folder("sfrag.yaml"));
        locations.push(self.in_current_folder("sfrag.yml"));
        for dir in self.user.iter().chain([&self.system]) {
            locations.push(Location::trusted(dir.join("sfrag/config.yaml")));
        }
        locations
    }

    fn in_current_folder(&self, name: &str) -> Location {
        let path = self.current.join(name);
        let trust = if belongs_to_another_user(&path, self.uid) {
            Trust::AnotherUser
        } else {
            Trust::CurrentFolder
        };
        Location { path, trust }
    }

    /// The files to apply, in order. The search ends at the first file that is the user's own.
    /// Another user's file in the current folder is applied on top of the user's own, so its keys win
    /// and the user's other keys still hold. A file in the current folder that cannot be read is passed
    /// over, with a notice.
    fn find_files(&self, notices: &mut Vec<String>) -> Vec<Location> {
        let mut own = None;
        let mut another_users = None;
        for location in self.candidates() {
            if !location.path.is_file() {
                continue;
            }
            if location.trust != Trust::Full
                && let Err(error) = fs::File::open(&location.path)
            {
                let path = location.path.display();
                notices.push(format!(
                    "{path}: passed over, since it cannot be read: {error}"
                ));
                continue;
            }
            if location.trust == Trust::AnotherUser {
                another_users.get_or_insert(location);
            } else {
                own = Some(location);
                break;
            }
        }
        own.into_iter().chain(another_users).collect()
    }
}

fn apply_file(location: &Location, config: &mut Config) -> Result<(), Fault> {
    let text = yaml::read(&location.path)?;
    let mut file = yaml::parse(&text)?;
    if location.trust == Trust::AnotherUser {
        restrict_foreign(&mut file, &location.path, config);
    }
    if location.trust != Trust::Full {
        restrict(&mut file, &location.path, config);
    }
    file.apply_to(config)
        .map_err(|resource| Fault::UnknownResource {
            line: line_naming_resource(&text, &resource.name),
            resource,
        })
}

/// Whether someone other than `uid` and root owns the file at `path`, or the link to it.
fn belongs_to_another_user(path: &Path, uid: u32) -> bool {
    let trusted = [0, uid];
    let owners = [path.symlink_metadata(), path.metadata()];
    !owners.iter().all(|metadata| {
        metadata
            .as_ref()
            .is_ok_and(|metadata| trusted.contains(&metadata.uid()))
    })
}

/// Groups share folders, so another user's file still sets the theme and the thresholds. It may not
/// decide where names are written or published.
fn restrict_foreign(file: &mut File, path: &Path, config: &mut Config) {
    let ignored = file.remove_logging_and_serve();
    if ignored.is_empty() {
        return;
    }
    let path = path.display();
    let ignored = ignored.join(" and ");
    config.notices.push(format!(
        "{path}: ignoring the {ignored} keys, since the file belongs to another user; pass --config {path} to trust it"
    ));
}

/// Takes from an untrusted `file` what it may not decide, and leaves a notice that says so.
fn restrict(file: &mut File, path: &Path, config: &mut Config) {
    let mut ignored = file.remove_sensitive_keys();
    // To choose the folder that the site's `keep_days` prunes is to choose what is deleted.
    if file.moves_the_log() && config.logging.keep_days.is_some() {
        config.logging.keep_days = None;
        ignored.push("the site's logging.keep_days");
    }
    if ignored.is_empty() {
        return;
    }
    let path = path.display();
    let ignored = ignored.join(", ");
    config.notices.push(format!(
        "{path}: ignoring {ignored}, since the file was only found in the current folder; pass --config {path} to trust it"
    ));
}

/// The number of the first line that gives `name` as a `default_resource` or `resource_type`.
fn line_naming_resource(yaml: &str, name: &str) -> Option<usize> {
    let index = yaml.lines().position(|line| {
        line.contains("resource") && line.contains(name) && !line.trim().starts_with('#')
    })?;
    Some(index + 1)
}
