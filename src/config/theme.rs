//! Names, symbols and colours that the user may choose.

use std::collections::BTreeMap;

use anstyle::{Ansi256Color, AnsiColor, Style};

use crate::model::{Name, Resource, Rules};

#[derive(Clone, Debug, PartialEq)]
pub struct Theme {
    pub color: bool,
    pub ascii: bool,
    pub used_symbol: Name,
    /// For what is usable.
    pub free_symbol: Name,
    pub stranded_symbol: Name,
    pub unavailable_symbol: Name,
    pub used: Style,
    pub usable: Style,
    pub stranded: Style,
    pub unavailable: Style,
    /// These four colour a node's name by its state.
    pub idle: Style,
    pub mixed: Style,
    pub allocated: Style,
    pub drain: Style,
    pub(super) default_resource: Option<Name>,
    pub(super) resources: BTreeMap<Name, ResourceTheme>,
    /// The resource that leads in a partition, and its look there.
    pub(super) partitions: BTreeMap<Name, (Option<Name>, ResourceTheme)>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ResourceTheme {
    pub display_name: Option<Name>,
    pub used_symbol: Option<Name>,
    pub free_symbol: Option<Name>,
}

impl ResourceTheme {
    pub(super) fn or(self, fallback: &Self) -> Self {
        Self {
            display_name: self.display_name.or_else(|| fallback.display_name.clone()),
            used_symbol: self.used_symbol.or_else(|| fallback.used_symbol.clone()),
            free_symbol: self.free_symbol.or_else(|| fallback.free_symbol.clone()),
        }
    }
}

impl Default for Theme {
    /// The terminal's own palette, and mid-tones elsewhere, so that it reads on dark and light.
    fn default() -> Self {
        let grey = Ansi256Color(244).on_default();
        Self {
            color: true,
            ascii: false,
            used_symbol: "█".into(),
            free_symbol: "░".into(),
            stranded_symbol: "▒".into(),
            unavailable_symbol: "×".into(),
            used: Ansi256Color(68).on_default(),
            usable: AnsiColor::Green.on_default(),
            stranded: Ansi256Color(166).on_default(),
            unavailable: grey,
            idle: AnsiColor::Green.on_default(),
            mixed: Style::new(),
            allocated: Style::new(),
            drain: grey,
            default_resource: None,
            resources: BTreeMap::new(),
            partitions: BTreeMap::new(),
        }
    }
}

/// The name that a resource has in the config file.
pub(super) fn canonical(name: &str) -> Name {
    match name.to_lowercase().as_str() {
        "mem" | "memory" => "mem".into(),
        built_in @ ("gpu" | "cpu") => built_in.into(),
        _ => name.into(),
    }
}

fn key(resource: Resource, rules: &Rules) -> &str {
    match resource {
        Resource::Gpu => "gpu",
        Resource::Cpu => "cpu",
        Resource::Memory => "mem",
        Resource::Extra(index) => rules.extras.get(index).map_or("", Name::as_str),
    }
}

impl Theme {
    pub(super) fn leading_name(&self, partition: Option<&str>) -> Option<&Name> {
        let local = partition.and_then(|name| self.partitions.get(name)?.0.as_ref());
        local.or(self.default_resource.as_ref())
    }

    /// Moves the resource that the user wants first in `partition` to the front of `resources`.
    pub fn put_leading_first(
        &self,
        resources: &mut [Resource],
        partition: Option<&str>,
        rules: &Rules,
    ) {
        let wanted = self.leading_name(partition);
        resources
            .sort_by_key(|resource| wanted.is_none_or(|wanted| wanted != key(*resource, rules)));
    }

    /// What the user chose for `resource` in `partition`.
    pub fn of(&self, resource: Resource, partition: Option<&str>, rules: &Rules) -> ResourceTheme {
        let key = key(resource, rules);
        let leads = self.leading_name(partition).map_or("gpu", Name::as_str) == key;
        let local = partition
            .and_then(|name| self.partitions.get(name))
            .filter(|_| leads);
        let local = local.map(|(_, theme)| theme.clone()).unwrap_or_default();
        self.resources
            .get(key)
            .map_or_else(|| local.clone(), |general| local.clone().or(general))
    }
}
