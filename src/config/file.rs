//! The keys of one config file, and how they are laid over what is set so far.

use std::{collections::BTreeMap, path::PathBuf};

use anstyle::Style;
use serde::Deserialize;

use super::{
    Config, ResourceTheme,
    theme::canonical,
    values::{Days, Every, FromText, Pattern, Scalar, Symbol},
};
use crate::model::{Mebibytes, Name};

type Key<T> = Option<Scalar<T>>;

#[derive(Debug, Default, Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "keys and values, such as `interval: 15`"
)]
pub struct File {
    interval: Key<Every<1>>,
    min_interval: Key<Every<1>>,
    timeout: Key<Every<1>>,
    slurm_bin_dir: Key<PathBuf>,
    ssh: Key<String>,
    cluster: Key<String>,
    from: Key<String>,
    stranded: Option<Stranded>,
    default_resource: Key<String>,
    gres_patterns: Option<BTreeMap<ResourceName, Option<Gres>>>,
    partitions: Option<BTreeMap<String, Option<Partition>>>,
    logging: Option<Logging>,
    serve: Option<Serve>,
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
    interval_minutes: Key<Every<60>>,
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
    fn from_text(text: &str) -> Result<Self, String> {
        if crate::model::Rules::may_be_extra(text)
            || matches!(&*canonical(text), "gpu" | "cpu" | "mem")
        {
            return Ok(Self(canonical(text)));
        }
        Err(format!(
            "`{text}` cannot name a resource; use the GRES name, such as fpga"
        ))
    }
}

impl Gres {
    fn theme(&mut self) -> ResourceTheme {
        ResourceTheme {
            display_name: self.display_name.take().map(|name| name.0.into()),
            used_symbol: self.used_symbol.take().map(|symbol| symbol.0.0),
            free_symbol: self.free_symbol.take().map(|symbol| symbol.0.0),
        }
    }
}

fn set<T, U>(target: &mut T, key: Key<U>, convert: impl FnOnce(U) -> T) {
    if let Some(Scalar(value)) = key {
        *target = convert(value);
    }
}

fn is_scheduled_by_slurm_itself(name: &str) -> bool {
    matches!(name, "cpu" | "mem")
}

impl File {
    /// Drops the keys that choose a program, a host, what is published or what is deleted, and
    /// returns their names. Anyone who can write to a folder can leave a file in it.
    pub fn distrust(&mut self) -> Vec<&'static str> {
        let logging = self.logging.get_or_insert_default();
        let serve = self.serve.get_or_insert_default();
        let dropped = [
            ("slurm_bin_dir", self.slurm_bin_dir.take().is_some()),
            ("ssh", self.ssh.take().is_some()),
            ("cluster", self.cluster.take().is_some()),
            ("from", self.from.take().is_some()),
            ("logging.keep_days", logging.keep_days.take().is_some()),
            ("serve.listen", serve.listen.take().is_some()),
            ("serve.expose_names", serve.expose_names.take().is_some()),
        ];
        dropped
            .into_iter()
            .filter_map(|(name, was_set)| was_set.then_some(name))
            .collect()
    }

    pub fn moves_the_log(&self) -> bool {
        self.logging
            .as_ref()
            .is_some_and(|logging| logging.output_dir.is_some())
    }

    /// Fails with a resource's name that is neither built in nor under `gres_patterns`.
    pub fn lay_over(mut self, config: &mut Config) -> Result<(), String> {
        set(&mut config.interval, self.interval.take(), |every| every.0);
        set(&mut config.timeout, self.timeout.take(), |every| every.0);
        let floor = config.min_interval;
        set(
            &mut config.min_interval,
            self.min_interval.take(),
            |every| every.0.max(floor),
        );
        set(&mut config.slurm_bin_dir, self.slurm_bin_dir.take(), Some);
        // An empty value turns the site's choice off.
        let unless_empty = |text: String| Some(text).filter(|text| !text.is_empty());
        set(&mut config.ssh, self.ssh.take(), unless_empty);
        set(&mut config.cluster, self.cluster.take(), unless_empty);
        set(&mut config.from, self.from.take(), unless_empty);

        let stranded = self.stranded.take().unwrap_or_default();
        set(
            &mut config.stranded.cores_per_gpu,
            stranded.cores_per_gpu,
            Some,
        );
        set(
            &mut config.stranded.memory_per_gpu,
            stranded.memory_per_gpu,
            Some,
        );
        set(
            &mut config.stranded.memory_per_cpu,
            stranded.memory_per_cpu,
            Some,
        );

        let logging = self.logging.take().unwrap_or_default();
        set(&mut config.logging.enabled, logging.enabled, |on| on);
        set(&mut config.logging.output_dir, logging.output_dir, |dir| {
            dir
        });
        set(
            &mut config.logging.interval,
            logging.interval_minutes,
            |every| every.0,
        );
        set(&mut config.logging.compress, logging.compress, |on| on);
        set(&mut config.logging.keep_days, logging.keep_days, |days| {
            Some(days.0)
        });
        set(
            &mut config.logging.has_retention_days,
            logging.retention_days,
            |_| true,
        );

        let serve = self.serve.take().unwrap_or_default();
        set(&mut config.serve.listen, serve.listen, |address| address);
        set(&mut config.serve.per_node, serve.per_node, |on| on);
        set(&mut config.serve.per_user, serve.per_user, |on| on);
        set(&mut config.serve.expose_names, serve.expose_names, |on| on);

        self.lay_resources_over(config)?;
        self.lay_theme_over(config);
        Ok(())
    }

    fn lay_resources_over(&mut self, config: &mut Config) -> Result<(), String> {
        for (ResourceName(name), gres) in self.gres_patterns.take().unwrap_or_default() {
            let mut gres = gres.unwrap_or_default();
            let theme = config.theme.resources.entry(name.clone()).or_default();
            *theme = gres.theme().or(theme);
            match gres.pattern {
                _ if is_scheduled_by_slurm_itself(&name) => {}
                Some(Scalar(Pattern(regex))) => config.patterns.set(&name, regex),
                None => config.patterns.declare(&name),
            }
        }
        let extras: Vec<Name> = config.patterns.extras().cloned().collect();
        let known = |key: Key<String>| match key.map(|name| canonical(&name.0)) {
            Some(name)
                if name != "gpu"
                    && !is_scheduled_by_slurm_itself(&name)
                    && !extras.contains(&name) =>
            {
                Err(name.to_string())
            }
            name => Ok(name),
        };
        config.theme.default_resource =
            known(self.default_resource.take())?.or(config.theme.default_resource.take());
        for (partition, keys) in self.partitions.take().unwrap_or_default() {
            let keys = keys.unwrap_or_default();
            let mut gres = keys.gres.unwrap_or_default();
            let (leading, theme) = config
                .theme
                .partitions
                .entry(partition.as_str().into())
                .or_default();
            *leading = known(keys.resource_type)?.or(leading.take());
            *theme = gres.theme().or(theme);
            let name = config
                .theme
                .leading_name(Some(&partition))
                .map_or("gpu", Name::as_str);
            if let Some(Scalar(Pattern(regex))) =
                gres.pattern.filter(|_| !is_scheduled_by_slurm_itself(name))
            {
                config.patterns.set_for(&partition, name, regex);
            }
        }
        Ok(())
    }

    fn lay_theme_over(self, config: &mut Config) {
        let theme = &mut config.theme;
        set(&mut theme.ascii, self.ascii, |on| on);
        for (target, key) in [
            (&mut theme.used_symbol, self.used_symbol),
            (&mut theme.free_symbol, self.free_symbol),
            (&mut theme.stranded_symbol, self.stranded_symbol),
            (&mut theme.unavailable_symbol, self.unavailable_symbol),
        ] {
            set(target, key, |symbol| symbol.0);
        }
        for (target, key) in [
            (&mut theme.used, self.color_used),
            (&mut theme.usable, self.color_usable),
            (&mut theme.stranded, self.color_stranded),
            (&mut theme.unavailable, self.color_unavailable),
            (&mut theme.idle, self.color_idle),
            (&mut theme.mixed, self.color_mixed),
            (&mut theme.allocated, self.color_allocated),
            (&mut theme.drain, self.color_drain),
        ] {
            set(target, key, |style| style);
        }
    }
}
