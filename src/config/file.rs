//! The keys of one config file, and how they override what is set so far.

use std::{collections::BTreeMap, path::PathBuf};

use anstyle::Style;
use serde::Deserialize;

use super::{
    AccountingScope, Config, ResourceTheme, Theme, ThemeName, ValueError,
    error::UnknownResource,
    theme::canonical,
    values::{CommandWords, Days, FromText, Minutes, Pattern, Scalar, Seconds, Symbol},
};
use crate::model::{Mebibytes, Name, Rules};

/// A key that a file may leave out.
type Key<T> = Option<Scalar<T>>;

#[derive(Debug, Default, Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "keys and values, such as `interval: 15`"
)]
pub struct File {
    interval: Key<Seconds>,
    min_interval: Key<Seconds>,
    timeout: Key<Seconds>,
    slurm_bin_dir: Key<PathBuf>,
    ssh: Key<String>,
    cluster: Key<String>,
    from: Key<String>,
    accounting: Key<AccountingScope>,
    stranded: Option<Stranded>,
    default_resource: Key<String>,
    gres_patterns: Option<BTreeMap<ResourceName, Option<Gres>>>,
    partitions: Option<BTreeMap<String, Option<Partition>>>,
    logging: Option<Logging>,
    serve: Option<Serve>,
    notify_command: Key<CommandWords>,
    theme: Key<ThemeName>,
    mouse: Key<bool>,
    ascii: Key<bool>,
    used_symbol: Key<Symbol>,
    free_symbol: Key<Symbol>,
    stranded_symbol: Key<Symbol>,
    unavailable_symbol: Key<Symbol>,
    color_used: Key<Style>,
    color_usable: Key<Style>,
    color_stranded: Key<Style>,
    color_unavailable: Key<Style>,
    color_idle: Key<Style>,
    color_mixed: Key<Style>,
    color_allocated: Key<Style>,
    color_drain: Key<Style>,
    /// Checked and otherwise unused: every colour is reset after the text it is for.
    #[serde(rename = "color_reset")]
    _color_reset: Key<Style>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "indented keys, such as `cores_per_gpu: 1`"
)]
struct Stranded {
    cores_per_gpu: Key<u32>,
    memory_per_gpu: Key<Mebibytes>,
    memory_per_cpu: Key<Mebibytes>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "indented keys, such as `display_name: GPU`"
)]
struct Gres {
    pattern: Key<Pattern>,
    display_name: Key<String>,
    used_symbol: Key<Symbol>,
    free_symbol: Key<Symbol>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "indented keys, such as `resource_type: gpu`"
)]
struct Partition {
    resource_type: Key<String>,
    gres: Option<Gres>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "indented keys, such as `enabled: true`"
)]
struct Logging {
    enabled: Key<bool>,
    output_dir: Key<PathBuf>,
    interval_minutes: Key<Minutes>,
    compress: Key<bool>,
    keep_days: Key<Days>,
    retention_days: Key<f64>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "indented keys, such as `per_node: true`"
)]
struct Serve {
    listen: Key<String>,
    per_node: Key<bool>,
    per_user: Key<bool>,
    expose_names: Key<bool>,
}

/// A name under `gres_patterns`. It becomes a key of the document's nodes and summary.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(from = "Scalar<Self>")]
struct ResourceName(Name);

impl From<Scalar<Self>> for ResourceName {
    fn from(scalar: Scalar<Self>) -> Self {
        scalar.0
    }
}

impl FromText for ResourceName {
    fn from_text(text: &str) -> Result<Self, ValueError> {
        let name = canonical(text);
        if !is_built_in(&name) && !Rules::may_be_extra(text) {
            return Err(ValueError::NotAResourceName(text.into()));
        }
        Ok(Self(name))
    }
}

impl FromText for AccountingScope {
    fn from_text(text: &str) -> Result<Self, ValueError> {
        match (text.trim().to_lowercase().as_str(), bool::from_text(text)) {
            ("all", _) | (_, Ok(true)) => Ok(Self::All),
            ("own", _) => Ok(Self::Own),
            (_, Ok(false)) => Ok(Self::Off),
            _ => Err(ValueError::NotAnAccountingScope(text.into())),
        }
    }
}

fn is_built_in(resource: &str) -> bool {
    matches!(resource, "gpu" | "cpu" | "mem")
}

/// CPUs and memory are not generic resources, so a GRES pattern for them means nothing.
fn is_gres(resource: &str) -> bool {
    !matches!(resource, "cpu" | "mem")
}

/// Overwrites `target` if the file has the key.
fn set<T>(target: &mut T, key: Key<T>) {
    if let Some(Scalar(value)) = key {
        *target = value;
    }
}

/// As [`set`], for a setting that has no default.
fn set_optional<T>(target: &mut Option<T>, key: Key<T>) {
    if let Some(Scalar(value)) = key {
        *target = Some(value);
    }
}

/// As [`set_optional`], where an empty value turns an earlier file's choice off.
fn set_or_clear(target: &mut Option<String>, key: Key<String>) {
    match key {
        Some(Scalar(text)) if text.is_empty() => *target = None,
        key => set_optional(target, key),
    }
}

impl File {
    /// Removes the keys that choose a program, a host, what is published or what is deleted.
    /// Returns the names of those that were set.
    pub fn remove_sensitive_keys(&mut self) -> Vec<&'static str> {
        let logging = self.logging.get_or_insert_default();
        let serve = self.serve.get_or_insert_default();
        let mut removed = Vec::new();
        for (name, was_set) in [
            ("slurm_bin_dir", self.slurm_bin_dir.take().is_some()),
            ("ssh", self.ssh.take().is_some()),
            ("cluster", self.cluster.take().is_some()),
            ("from", self.from.take().is_some()),
            ("notify_command", self.notify_command.take().is_some()),
            ("logging.keep_days", logging.keep_days.take().is_some()),
            ("serve.listen", serve.listen.take().is_some()),
            ("serve.expose_names", serve.expose_names.take().is_some()),
        ] {
            if was_set {
                removed.push(name);
            }
        }
        removed
    }

    /// Removes the sections that decide where names are written and published, and returns the
    /// names of those that the file had.
    pub fn remove_logging_and_serve(&mut self) -> Vec<&'static str> {
        let mut removed = Vec::new();
        if self.logging.take().is_some() {
            removed.push("logging");
        }
        if self.serve.take().is_some() {
            removed.push("serve");
        }
        removed
    }

    /// Whether the file sets `logging.output_dir`.
    pub fn moves_the_log(&self) -> bool {
        self.logging
            .as_ref()
            .is_some_and(|logging| logging.output_dir.is_some())
    }

    /// Overrides in `config` every setting that this file has a key for.
    pub fn apply_to(mut self, config: &mut Config) -> Result<(), UnknownResource> {
        self.apply_source_keys(config);
        if let Some(stranded) = self.stranded.take() {
            stranded.apply_to(config);
        }
        if let Some(logging) = self.logging.take() {
            logging.apply_to(config);
        }
        if let Some(serve) = self.serve.take() {
            serve.apply_to(config);
        }
        // The keys that follow `gres_patterns` may name the resources that it declares.
        for (ResourceName(name), gres) in self.gres_patterns.take().unwrap_or_default() {
            gres.unwrap_or_default().apply_to(config, name);
        }
        if let Some(Scalar(name)) = self.default_resource.take() {
            config.theme.default_resource = Some(known_resource(&name, config)?);
        }
        for (name, partition) in self.partitions.take().unwrap_or_default() {
            partition.unwrap_or_default().apply_to(config, &name)?;
        }
        if let Some(Scalar(CommandWords(words))) = self.notify_command.take() {
            config.notify_command = words;
        }
        self.apply_theme_keys(&mut config.theme);
        Ok(())
    }

    /// Applies the keys that say where the data comes from, and how often.
    fn apply_source_keys(&mut self, config: &mut Config) {
        if let Some(Scalar(Seconds(interval))) = self.interval.take() {
            config.interval = interval;
        }
        if let Some(Scalar(Seconds(floor))) = self.min_interval.take() {
            config.min_interval = config.min_interval.max(floor);
        }
        if let Some(Scalar(Seconds(timeout))) = self.timeout.take() {
            config.timeout = timeout;
        }
        if let Some(Scalar(scope)) = self.accounting.take() {
            config.accounting = config.accounting.min(scope);
        }
        set_optional(&mut config.slurm_bin_dir, self.slurm_bin_dir.take());
        set_or_clear(&mut config.ssh, self.ssh.take());
        set_or_clear(&mut config.cluster, self.cluster.take());
        set_or_clear(&mut config.from, self.from.take());
    }

    fn apply_theme_keys(self, theme: &mut Theme) {
        set(&mut theme.name, self.theme);
        set(&mut theme.mouse, self.mouse);
        set(&mut theme.ascii, self.ascii);
        for (target, key) in [
            (&mut theme.symbols.used, self.used_symbol),
            (&mut theme.symbols.free, self.free_symbol),
            (&mut theme.symbols.stranded, self.stranded_symbol),
            (&mut theme.symbols.unavailable, self.unavailable_symbol),
        ] {
            if let Some(Scalar(Symbol(symbol))) = key {
                *target = Some(symbol);
            }
        }
        set_optional(&mut theme.colors.used, self.color_used);
        set_optional(&mut theme.colors.usable, self.color_usable);
        set_optional(&mut theme.colors.stranded, self.color_stranded);
        set_optional(&mut theme.colors.unavailable, self.color_unavailable);
        set_optional(&mut theme.colors.idle, self.color_idle);
        set_optional(&mut theme.colors.mixed, self.color_mixed);
        set_optional(&mut theme.colors.allocated, self.color_allocated);
        set_optional(&mut theme.colors.drain, self.color_drain);
    }
}

impl Stranded {
    fn apply_to(self, config: &mut Config) {
        set_optional(&mut config.stranded.cores_per_gpu, self.cores_per_gpu);
        set_optional(&mut config.stranded.memory_per_gpu, self.memory_per_gpu);
        set_optional(&mut config.stranded.memory_per_cpu, self.memory_per_cpu);
    }
}

impl Logging {
    fn apply_to(self, config: &mut Config) {
        let logging = &mut config.logging;
        set(&mut logging.enabled, self.enabled);
        set(&mut logging.output_dir, self.output_dir);
        set(&mut logging.compress, self.compress);
        if let Some(Scalar(Minutes(interval))) = self.interval_minutes {
            logging.interval = interval;
        }
        if let Some(Scalar(Days(days))) = self.keep_days {
            logging.keep_days = Some(days);
        }
        if self.retention_days.is_some() {
            logging.has_retention_days = true;
        }
    }
}

impl Serve {
    fn apply_to(self, config: &mut Config) {
        set(&mut config.serve.listen, self.listen);
        set(&mut config.serve.per_node, self.per_node);
        set(&mut config.serve.per_user, self.per_user);
        set(&mut config.serve.expose_names, self.expose_names);
    }
}

impl Gres {
    /// Applies the keys under `gres_patterns.RESOURCE`.
    fn apply_to(mut self, config: &mut Config, resource: Name) {
        self.apply_theme_keys(config.theme.resources.entry(resource.clone()).or_default());
        if !is_gres(&resource) {
            return;
        }
        match self.pattern {
            Some(Scalar(Pattern(regex))) => config.patterns.set(&resource, regex),
            None => config.patterns.declare(&resource),
        }
    }

    fn apply_theme_keys(&mut self, theme: &mut ResourceTheme) {
        if let Some(Scalar(name)) = self.display_name.take() {
            theme.display_name = Some(name.into());
        }
        if let Some(Scalar(Symbol(symbol))) = self.used_symbol.take() {
            theme.used_symbol = Some(symbol);
        }
        if let Some(Scalar(Symbol(symbol))) = self.free_symbol.take() {
            theme.free_symbol = Some(symbol);
        }
    }
}

impl Partition {
    /// Applies the keys under `partitions.PARTITION`.
    fn apply_to(self, config: &mut Config, partition: &str) -> Result<(), UnknownResource> {
        let leading_resource = match self.resource_type {
            Some(Scalar(name)) => Some(known_resource(&name, config)?),
            None => None,
        };
        let theme = config.theme.partitions.entry(partition.into()).or_default();
        if leading_resource.is_some() {
            theme.leading_resource = leading_resource;
        }
        let mut gres = self.gres.unwrap_or_default();
        gres.apply_theme_keys(&mut theme.leading_theme);

        let resource = config
            .theme
            .leading_name(Some(partition))
            .map_or("gpu", Name::as_str);
        if let Some(Scalar(Pattern(regex))) = gres.pattern
            && is_gres(resource)
        {
            config.patterns.set_for(partition, resource, regex);
        }
        Ok(())
    }
}

/// The resource that `name` refers to. It must be built in, or declared under `gres_patterns`.
fn known_resource(name: &str, config: &Config) -> Result<Name, UnknownResource> {
    let name = canonical(name);
    let is_declared = config.patterns.extras().any(|extra| *extra == name);
    if !is_built_in(&name) && !is_declared {
        return Err(UnknownResource { name });
    }
    Ok(name)
}
