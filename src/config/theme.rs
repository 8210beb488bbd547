//! Names, symbols and colours that the user may choose.

use std::collections::BTreeMap;

use anstyle::Style;

use super::palette::{Palette, ThemeName};
use crate::model::{Name, Resource, Rules};

#[derive(Clone, Debug, PartialEq)]
pub struct Theme {
    pub name: ThemeName,
    pub color: bool,
    pub ascii: bool,
    /// Whether the dashboard starts with the mouse captured.
    pub mouse: bool,
    pub symbols: Symbols,
    pub colors: Colors,
    pub(super) default_resource: Option<Name>,
    pub(super) resources: BTreeMap<Name, ResourceTheme>,
    pub(super) partitions: BTreeMap<Name, PartitionTheme>,
}

/// The symbols that the user chose. Each stands in for the usual one in marks and in bars alike.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Symbols {
    pub used: Option<Name>,
    /// For what is usable.
    pub free: Option<Name>,
    pub stranded: Option<Name>,
    pub unavailable: Option<Name>,
}

/// The colours that the user chose. They win over those of any theme.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Colors {
    pub used: Option<Style>,
    pub usable: Option<Style>,
    pub stranded: Option<Style>,
    pub unavailable: Option<Style>,
    /// These four colour a node's name by its state.
    pub idle: Option<Style>,
    pub mixed: Option<Style>,
    pub allocated: Option<Style>,
    pub drain: Option<Style>,
}

/// The resource that is shown first in a partition, and how it is shown there.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct PartitionTheme {
    pub leading_resource: Option<Name>,
    pub leading_theme: ResourceTheme,
}

/// The name and symbols that the user chose for one resource.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ResourceTheme {
    pub display_name: Option<Name>,
    pub used_symbol: Option<Name>,
    pub free_symbol: Option<Name>,
}

impl ResourceTheme {
    /// These choices, with those of `fallback` for the ones that are not made.
    pub(super) fn or(self, fallback: &Self) -> Self {
        Self {
            display_name: self.display_name.or_else(|| fallback.display_name.clone()),
            used_symbol: self.used_symbol.or_else(|| fallback.used_symbol.clone()),
            free_symbol: self.free_symbol.or_else(|| fallback.free_symbol.clone()),
        }
    }
}

impl Default for Theme {
    fn default() -> Self {
        Self {
            name: ThemeName::default(),
            color: true,
            ascii: false,
            mouse: true,
            symbols: Symbols::default(),
            colors: Colors::default(),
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
    /// The named theme's colours, under those that the user chose.
    pub fn palette(&self) -> Palette {
        let named = self.name.palette();
        Palette {
            used: self.colors.used.unwrap_or(named.used),
            usable: self.colors.usable.unwrap_or(named.usable),
            stranded: self.colors.stranded.unwrap_or(named.stranded),
            unavailable: self.colors.unavailable.unwrap_or(named.unavailable),
            ..named
        }
    }

    fn for_partition(&self, partition: Option<&str>) -> Option<&PartitionTheme> {
        self.partitions.get(partition?)
    }

    /// The name of the resource that the user wants first in `partition`, if they chose one.
    pub(super) fn leading_name(&self, partition: Option<&str>) -> Option<&Name> {
        let local = self
            .for_partition(partition)
            .and_then(|theme| theme.leading_resource.as_ref());
        local.or(self.default_resource.as_ref())
    }

    /// Moves the resource that the user wants first in `partition` to the front of `resources`.
    pub fn put_leading_first(
        &self,
        resources: &mut [Resource],
        partition: Option<&str>,
        rules: &Rules,
    ) {
        if let Some(leading) = self.leading_name(partition) {
            resources.sort_by_key(|resource| key(*resource, rules) != leading);
        }
    }

    /// What the user chose for `resource` in `partition`.
    pub fn of(&self, resource: Resource, partition: Option<&str>, rules: &Rules) -> ResourceTheme {
        let key = key(resource, rules);
        let general = self.resources.get(key).cloned().unwrap_or_default();
        let is_leading = self.leading_name(partition).map_or("gpu", Name::as_str) == key;
        match self.for_partition(partition) {
            Some(local) if is_leading => local.leading_theme.clone().or(&general),
            _ => general,
        }
    }
}
