//! Finding and reading config files, and saying what is wrong with one.

use std::{
    fmt, fs,
    io::{self, Read},
    path::{Path, PathBuf},
};

use etcetera::BaseStrategy;

use super::{Config, file::File};
use crate::model::text;

const MAX_BYTES: u64 = 1 << 20;
/// The YAML scanner's time grows with the square of the nesting.
const MAX_NESTING: usize = 64;

#[derive(Debug, thiserror::Error)]
pub struct Error {
    path: PathBuf,
    line: Option<usize>,
    cause: String,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self
            .line
            .map(|line| format!(", line {line}"))
            .unwrap_or_default();
        write!(f, "{}{line}: {}", self.path.display(), self.cause)
    }
}

/// The folders in which config files are looked for.
#[derive(Clone, Debug)]
pub struct SearchPath {
    pub current: PathBuf,
    /// `$XDG_CONFIG_HOME`, then `~/.config`, which the Python tool read whatever the former said.
    pub user: Vec<PathBuf>,
    pub system: PathBuf,
}

impl SearchPath {
    pub fn standard() -> Self {
        let xdg = etcetera::base_strategy::Xdg::new();
        let user = xdg.map(|xdg| vec![xdg.config_dir(), xdg.home_dir().join(".config")]);
        Self {
            current: ".".into(),
            user: user.unwrap_or_default(),
            system: "/etc".into(),
        }
    }

    /// The user's own file, and whether it was merely found in the current folder.
    fn find(&self) -> Option<(PathBuf, bool)> {
        let here = |name: &str| (self.current.join(name), true);
        let at_home = |name: &'static str| self.user.iter().map(move |dir| (dir.join(name), false));
        ([here("slurmfrag.yaml")].into_iter())
            .chain(at_home("slurmfrag/config.yaml"))
            .chain([here("sfrag.yaml"), here("sfrag.yml")])
            .chain(at_home("sfrag/config.yaml"))
            .chain([(self.system.join("sfrag/config.yaml"), false)])
            .find(|(path, _)| path.is_file())
    }

    /// The site's defaults under `explicit`, or else under the first file found.
    pub fn load(&self, explicit: Option<&Path>) -> Result<Config, Error> {
        let mut config = Config::default();
        let site = Some((self.system.join("slurmfrag/config.yaml"), false))
            .filter(|(path, _)| path.is_file());
        let own = explicit
            .map(|path| (path.to_owned(), false))
            .or_else(|| self.find());
        for (path, found_here) in site.into_iter().chain(own) {
            let fail = |line, cause| Error {
                path: path.clone(),
                line,
                cause,
            };
            let yaml = read(&path).map_err(|cause| fail(None, cause))?;
            let mut file = parse(&yaml).map_err(|(line, cause)| fail(line, cause))?;
            if found_here {
                let mut dropped = file.distrust();
                // Choosing the folder that the site's `keep_days` prunes is choosing what is deleted.
                if file.moves_the_log() && config.logging.keep_days.take().is_some() {
                    dropped.push("the site's logging.keep_days");
                }
                if !dropped.is_empty() {
                    config.notices.push(format!(
                        "{0}: ignoring {1}, since the file was only found in the current folder; pass --config {0} to trust it",
                        path.display(),
                        dropped.join(", "),
                    ));
                }
            }
            file.lay_over(&mut config).map_err(|name| {
                let names = |line: &str| {
                    line.contains("resource")
                        && line.contains(&name)
                        && !line.trim().starts_with('#')
                };
                let hint = text::suggestion(&name, ["gpu", "cpu", "mem"]);
                let cause =
                    format!("`{name}` is not gpu, cpu, mem or a name under gres_patterns{hint}");
                fail(yaml.lines().position(names).map(|index| index + 1), cause)
            })?;
        }
        Ok(config)
    }
}

fn read(path: &Path) -> Result<String, String> {
    let mut bytes = Vec::new();
    match fs::File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Err(
            "no such config file; check the path, or leave out --config to use the defaults".into(),
        ),
        Err(error) => Err(format!("cannot read the config: {error}")),
        Ok(length) if length as u64 > MAX_BYTES => {
            Err("larger than 1 MiB, the limit for a config file".into())
        }
        Ok(_) => Ok(text::with_plain_spaces(text::decode_saved(bytes))),
    }
}

fn parse(yaml: &str) -> Result<File, (Option<usize>, String)> {
    let nest = |depth: &mut usize, c| {
        *depth = match c {
            '[' | '{' => *depth + 1,
            ']' | '}' => depth.saturating_sub(1),
            _ => *depth,
        };
        Some(*depth)
    };
    let code = yaml
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'))
        .flat_map(str::chars);
    if code.scan(0, nest).any(|depth| depth > MAX_NESTING) {
        return Err((
            None,
            format!("nested more than {MAX_NESTING} deep, which is past the limit"),
        ));
    }
    let merged = with_merges_applied(yaml);
    let file = serde_yaml::from_str::<Option<File>>(merged.as_deref().unwrap_or(yaml)).map_err(
        |error| {
            let line = error
                .location()
                .filter(|_| merged.is_none())
                .map(|location| location.line());
            let source = line
                .and_then(|line| yaml.lines().nth(line.saturating_sub(1)))
                .unwrap_or_default();
            (line, explain(&error.to_string(), source))
        },
    )?;
    Ok(file.unwrap_or_default())
}

/// `yaml` with each `<<: *anchor` written out, if it has any. Its lines are then no longer the file's.
fn with_merges_applied(yaml: &str) -> Option<String> {
    let mut value: serde_yaml::Value =
        serde_yaml::from_str(Some(yaml).filter(|yaml| yaml.contains("<<:"))?).ok()?;
    value.apply_merge().ok()?;
    serde_yaml::to_string(&value).ok()
}

/// Rewords the YAML reader's `message` about the line `source`.
fn explain(message: &str, source: &str) -> String {
    let message = message.split(" at line ").next().unwrap_or(message);
    if let Some((section, rest)) = message.split_once("unknown field ") {
        let mut names = rest.split('`').skip(1).step_by(2);
        let (key, known) = (names.next().unwrap_or_default(), names.collect::<Vec<_>>());
        let is_threshold = matches!(key, "cores_per_gpu" | "memory_per_gpu" | "memory_per_cpu");
        let hint = match text::suggestion(key, known.iter().copied()) {
            _ if is_threshold => "; it belongs under `stranded:`, indented".into(),
            none if none.is_empty() => format!("; the keys here are {}", known.join(", ")),
            hint => hint,
        };
        return format!("{section}unknown key `{key}`{hint}");
    }
    let hint = match () {
        () if source.starts_with('\t') => "; indent with spaces, not tabs",
        () if message.contains("unknown escape") => "; put text with backslashes in single quotes",
        () => "",
    };
    format!("{message}{hint}")
}
