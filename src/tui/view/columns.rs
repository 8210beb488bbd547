//! The columns of the node rows: one for each resource, with as much detail as the width allows.

use super::Scene;
use crate::{
    capacity::Capacity,
    cluster::NodeIndex,
    model::{Node, Resource},
    report::{
        Line, Tone,
        bar::{self, Glyphs},
        words,
    },
};

const WIDEST_MODEL: usize = 14;
const WIDEST_BAR: usize = 32;

/// What stands beside the bars, from most to least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Detail {
    Models,
    Figures,
    /// Memory as a percentage.
    ShortMemory,
    /// CPUs too.
    Percents,
    /// Only the GPUs have a figure.
    Devices,
    Bars,
}

pub struct Column {
    resource: Resource,
    glyphs: Glyphs,
    /// The most that a node has, for devices that get a cell each.
    most: u64,
    as_percent: bool,
    bar: usize,
    figure: usize,
    model: usize,
}

/// The widest node of a partition in each respect. It is the same on every page of the list.
#[derive(Default)]
struct Extremes {
    gpus: u64,
    cpus: u64,
    model: usize,
}

fn digits(number: u64) -> usize {
    number.checked_ilog10().unwrap_or(0) as usize + 1
}

impl Column {
    fn new(scene: Scene, resource: Resource, extremes: &Extremes, detail: Detail) -> Self {
        let Scene {
            app,
            analysis,
            scope,
        } = scene;
        let of_node = |&node: &NodeIndex| {
            let capacity = analysis.capacity(scope, node);
            capacity
                .tally(resource, analysis.node(node), &analysis.snapshot().rules)
                .total()
        };
        let most = match resource {
            Resource::Gpu => extremes.gpus,
            Resource::Extra(_) => scope.nodes.iter().map(of_node).max().unwrap_or(0),
            Resource::Cpu | Resource::Memory => 0,
        };
        let (figure, as_percent) = match resource {
            _ if detail == Detail::Bars => (0, false),
            Resource::Gpu | Resource::Extra(_) => (digits(most) * 2 + 1, false),
            _ if detail == Detail::Devices => (0, false),
            Resource::Cpu if detail < Detail::Percents => (digits(extremes.cpus) * 2 + 1, false),
            Resource::Memory if detail < Detail::ShortMemory => (11, false),
            _ => (4, true),
        };
        let model = if resource == Resource::Gpu && detail == Detail::Models {
            extremes.model
        } else {
            0
        };
        let glyphs = Glyphs::new(analysis, scope, resource, &app.theme);
        Self {
            resource,
            glyphs,
            most,
            as_percent,
            bar: 0,
            figure,
            model,
        }
    }

    pub fn width(&self) -> usize {
        [self.figure, self.model]
            .iter()
            .filter(|width| **width > 0)
            .fold(self.bar, |sum, width| sum + width + 1)
    }

    /// The whole heading, or its two halves for a column too narrow for that.
    pub fn heading(
        &self,
        Scene {
            app,
            analysis,
            scope,
        }: Scene,
    ) -> [Line; 3] {
        let (tally, name) = (
            scope.tally(self.resource),
            words::resource_name(analysis, scope, self.resource, &app.theme),
        );
        let (figures, percent) = (
            bar::used_of_total(self.resource, tally),
            bar::percent(tally),
        );
        let short = if name == "Memory" && self.width() < 11 {
            "Mem"
        } else {
            &name
        };
        [
            Line::of(&name, Tone::Strong).plain(format!(" {figures} {percent}")),
            Line::of(short, Tone::Strong).plain(format!(" {percent}")),
            Line::of(figures, Tone::Dim),
        ]
    }

    pub fn cell(&self, scene: Scene, node: &Node, capacity: &Capacity) -> Line {
        let tally = capacity.tally(self.resource, node, &scene.analysis.snapshot().rules);
        if tally.total() == 0 {
            return Line::default().left(self.width());
        }
        let mut cell = match self.most {
            0 => self.glyphs.bar(tally, self.bar),
            most => self.glyphs.device_bar(tally, most, self.bar),
        };
        if self.figure > 0 {
            let figure = if self.as_percent {
                bar::percent(tally)
            } else {
                bar::used_of_total(self.resource, tally)
            };
            cell = cell.plain(" ").then(Line::from(figure).right(self.figure));
        }
        if self.model > 0 {
            cell = cell
                .plain(" ")
                .then(Line::of(words::models(node), Tone::Dim).left(self.model));
        }
        cell
    }
}

/// The columns in `width` cells, each with `gap` cells before it.
pub fn lay_out(scene: Scene, width: usize, gap: usize) -> Vec<Column> {
    let mut extremes = Extremes {
        gpus: scene.scope.most_gpus_on_a_node,
        ..Extremes::default()
    };
    for node in scene
        .scope
        .nodes
        .iter()
        .map(|&node| scene.analysis.node(node))
    {
        let models = node
            .gpus()
            .filter_map(|gres| gres.model.as_ref())
            .map(|model| model.len() + 1)
            .sum::<usize>();
        extremes.cpus = extremes.cpus.max(node.cpus.into());
        extremes.model = extremes
            .model
            .max(models.saturating_sub(1).min(WIDEST_MODEL));
    }
    let resources = words::resources(scene.analysis, scene.scope, &scene.app.theme);
    let arrange = |detail: Detail| {
        let mut columns: Vec<_> = resources
            .iter()
            .map(|&resource| Column::new(scene, resource, &extremes, detail))
            .collect();
        let mut left =
            width.saturating_sub(columns.iter().map(|column| column.width() + gap).sum());
        let share = (left / columns.len()).min(WIDEST_BAR);
        // Devices go first and take a whole number of cells each.
        for column in columns.iter_mut().filter(|column| column.most > 0) {
            let most = usize::try_from(column.most).unwrap_or(usize::MAX);
            column.bar = if most <= (share + 3).min(left) {
                (share.min(16) / most).max(1) * most
            } else {
                share.min(left)
            };
            left -= column.bar;
        }
        let others = columns.iter().filter(|column| column.most == 0).count();
        columns
            .iter_mut()
            .filter(|column| column.most == 0)
            .for_each(|column| column.bar = (left / others).min(WIDEST_BAR));
        columns
    };
    let is_legible = |columns: &Vec<Column>| {
        columns
            .iter()
            .all(|column| column.most > 0 || column.bar >= 6)
    };
    let details = [
        Detail::Models,
        Detail::Figures,
        Detail::ShortMemory,
        Detail::Percents,
        Detail::Devices,
    ];
    details
        .into_iter()
        .map(arrange)
        .find(is_legible)
        .unwrap_or_else(|| arrange(Detail::Bars))
}
