//! The generic resources that a node has, and how many of each are in use.

use super::{
    RecordError,
    gres::{Entry, entries, tres_entries},
    values,
};
use crate::{
    config::GresPatterns,
    model::{Aliases, Gres, Name, Node, text::index_ranges},
};

const MAX_KINDS: usize = 256;
/// Sockets with a higher number are passed over.
const MAX_SOCKET: u64 = 1023;

/// The fields of a node's record that speak of its generic resources.
pub struct NodeGres<'a> {
    /// `Gres`.
    pub configured: &'a str,
    /// `GresUsed`, which scontrol prints only with `-d`.
    pub used: Option<&'a str>,
    pub configured_tres: &'a str,
    pub allocated_tres: &'a str,
    /// Whether any job runs on the node.
    pub busy: bool,
}

/// One of a node's resources, with Slurm's own name and model for it. The config's patterns may
/// have given `gres` others.
struct Kind<'a> {
    name: &'a str,
    model: Option<&'a str>,
    gres: Gres,
}

/// So many of a resource, of one model or of none in particular.
struct ModelCount<'a> {
    model: Option<&'a str>,
    count: u64,
}

/// How much of one resource is in use.
#[derive(Default)]
struct Use<'a> {
    by_model: Vec<ModelCount<'a>>,
    /// May exceed the sum of `by_model`.
    total: u64,
}

impl<'a> Use<'a> {
    /// The sum of the `entries` for `name`.
    fn of(name: &str, entries: impl Iterator<Item = Entry<'a>>) -> Self {
        let mut sum = Self::default();
        for entry in entries.filter(|entry| entry.name == name) {
            if let Some(count) = entry.count {
                let model = entry.model;
                sum.by_model.push(ModelCount { model, count });
                sum.total = sum.total.saturating_add(count);
            }
        }
        sum
    }

    /// `None` if no entry has that `model`.
    fn of_model(&self, model: Option<&str>) -> Option<u64> {
        let matching = self.by_model.iter().filter(|entry| entry.model == model);
        matching
            .map(|entry| entry.count)
            .reduce(u64::saturating_add)
    }
}

fn sum(counts: impl Iterator<Item = u64>) -> u64 {
    counts.fold(0, u64::saturating_add)
}

impl<'a> NodeGres<'a> {
    /// Sets the `gres` and `gpus_used` of `node`. Names that a pattern claims go into `aliases`.
    pub fn read_into(
        &self,
        node: &mut Node,
        patterns: &GresPatterns,
        aliases: &mut Aliases,
    ) -> Result<(), RecordError> {
        let mut kinds = self.kinds(patterns, &node.partitions, aliases)?;
        let mut names: Vec<&str> = kinds.iter().map(|kind| kind.name).collect();
        names.sort_unstable();
        names.dedup();

        let mut whole_gpus = Some(0u64);
        for name in names {
            let used = self.spread_use(name, &mut kinds);
            if kinds
                .iter()
                .any(|kind| kind.name == name && kind.gres.is_gpu())
            {
                whole_gpus = whole_gpus
                    .zip(used)
                    .map(|(sum, used)| sum.saturating_add(used));
            }
        }
        node.gres = kinds.into_iter().map(|kind| kind.gres).collect();
        node.gres.shrink_to_fit();

        let mut shared_gpus = 0u64;
        for share in self.shares(&node.gres) {
            let shared = self.occupy_gpus(&share, &mut node.gres);
            shared_gpus = shared_gpus.saturating_add(shared.gpus);
            if let Some(listed) = node.gres.iter_mut().find(|gres| **gres == share) {
                listed.free_on_one_gpu = Some(shared.free_on_one_gpu);
                listed.free_on_all_gpus = Some(shared.free_on_all_gpus);
            }
        }

        node.gpus_used = whole_gpus.map(|whole| {
            let used = whole.saturating_add(shared_gpus).min(node.gpu_count());
            u32::try_from(used).unwrap_or(u32::MAX)
        });
        Ok(())
    }

    /// What the node has. Entries of the same name and model, as for each socket, are added up.
    fn kinds(
        &self,
        patterns: &GresPatterns,
        partitions: &[Name],
        aliases: &mut Aliases,
    ) -> Result<Vec<Kind<'a>>, RecordError> {
        let mut kinds: Vec<Kind> = Vec::new();
        for entry in entries(self.configured) {
            let mut name = Name::from(entry.name);
            let mut count = entry.count;
            if let Some((claimed_name, claimed_count)) = patterns.claim(entry.body, partitions) {
                name = claimed_name.clone();
                count = claimed_count.or(count);
            }
            if count.is_none() && entry.model.is_some_and(ends_in_a_broken_count) {
                return Err(RecordError::GresCount(entry.body.into()));
            }
            let total = count.unwrap_or(1);
            let mut model = entry.model;
            if name != entry.name {
                model = model.or(Some(entry.name));
                if !aliases.iter().any(|(alias, _)| alias == entry.name) {
                    aliases.push((entry.name.into(), name.clone()));
                }
            }
            if kinds.len() > MAX_KINDS {
                return Err(RecordError::TooManyGres(MAX_KINDS));
            }
            let is_same = |kind: &&mut Kind| kind.name == entry.name && kind.model == entry.model;
            if let Some(known) = kinds.iter_mut().find(is_same) {
                known.gres.total = known.gres.total.saturating_add(total);
                add_sockets(&mut known.gres.sockets, &entry);
            } else if total > 0 {
                let mut sockets = Vec::new();
                add_sockets(&mut sockets, &entry);
                kinds.push(Kind {
                    name: entry.name,
                    model: entry.model,
                    gres: Gres {
                        name,
                        model: model.map(Name::from),
                        total,
                        no_consume: entry.no_consume,
                        sockets,
                        ..Gres::default()
                    },
                });
            }
        }
        Ok(kinds)
    }

    fn used_entries(&self) -> impl Iterator<Item = Entry<'a>> + use<'a> {
        entries(self.used.unwrap_or_default())
    }

    /// The use of `name` from `GresUsed`, else from the TRES if those account for it.
    fn reported_use(&self, name: &str) -> Option<Use<'a>> {
        let used = Use::of(name, self.used_entries());
        if !used.by_model.is_empty() {
            return Some(used);
        }
        // A busy node has something allocated, so this record was cut short.
        if self.busy && self.allocated_tres.is_empty() {
            return None;
        }
        let accounted = Use::of(name, tres_entries(self.configured_tres));
        let mut allocated = Use::of(name, tres_entries(self.allocated_tres));
        if accounted.of_model(None).is_some() {
            // The figure without a model covers those of the models.
            let of_all = allocated.of_model(None).unwrap_or(0);
            allocated.by_model.retain(|entry| entry.model.is_some());
            allocated.total = of_all.max(sum(allocated.by_model.iter().map(|entry| entry.count)));
            return Some(allocated);
        }
        // Only some models may be accounted; the use of the others is then not known.
        for entry in entries(self.configured) {
            if entry.name == name && accounted.of_model(entry.model).is_none() {
                return None;
            }
        }
        Some(allocated)
    }

    /// Sets `used` on each model of `name` as far as it can be told, and returns the sum.
    fn spread_use(&self, name: &str, kinds: &mut [Kind]) -> Option<u64> {
        let kinds: Vec<&mut Kind> = kinds.iter_mut().filter(|kind| kind.name == name).collect();
        let is_surely_unused = !self.busy || kinds.iter().all(|kind| kind.gres.no_consume);
        let used = match self.reported_use(name) {
            Some(used) => used,
            None if is_surely_unused => Use::default(),
            None => return None,
        };
        let mut unassigned = used.total;
        let mut unreported = Vec::new();
        for kind in kinds {
            if kind.model.is_some()
                && let Some(count) = used.of_model(kind.model)
            {
                kind.gres.used = Some(count.min(kind.gres.total));
                unassigned = unassigned.saturating_sub(count);
            } else {
                unreported.push(&mut kind.gres);
            }
        }
        // What is left can be assigned only if it leaves no choice.
        let room = sum(unreported.iter().map(|gres| gres.total));
        if unreported.len() == 1 || unassigned == 0 || unassigned >= room {
            for gres in unreported {
                gres.used = Some(unassigned.min(gres.total));
            }
        }
        Some(used.total)
    }

    /// The node's shards and MPS. After a restart the controller lists none until the node has
    /// registered again, although `GresUsed` has those that jobs hold.
    fn shares(&self, all: &[Gres]) -> Vec<Gres> {
        let mut shares: Vec<Gres> = all.iter().filter(|gres| gres.is_share()).cloned().collect();
        for entry in self.used_entries().filter(|entry| entry.count > Some(0)) {
            let unlisted = Gres {
                name: entry.name.into(),
                ..Gres::default()
            };
            if unlisted.is_share() && !shares.iter().any(|share| share.name == entry.name) {
                shares.push(unlisted);
            }
        }
        shares
    }

    /// Marks the GPUs that `share` occupies as used, since they cannot go out whole.
    fn occupy_gpus(&self, share: &Gres, all: &mut [Gres]) -> Shared {
        let mut gpus: Vec<&mut Gres> = all.iter_mut().filter(|gres| gres.is_gpu()).collect();
        let is_of_one_model =
            share.model.is_some() && gpus.iter().any(|gpu| gpu.model == share.model);
        if is_of_one_model {
            gpus.retain(|gpu| gpu.model == share.model);
        }
        let devices = sum(gpus.iter().map(|gpu| gpu.total));
        let per_device = (share.total / devices.max(1)).max(1);

        let mut reports = Vec::new();
        for entry in self.used_entries().filter(|entry| entry.name == share.name) {
            if !is_of_one_model || entry.model == share.model.as_deref() {
                reports.push(Occupied::of(&entry, per_device));
            }
        }
        if reports.is_empty() {
            reports.push(Occupied {
                model: None,
                devices: share.used.unwrap_or(0).div_ceil(per_device),
                most_left: 0,
                all_left: 0,
            });
        }
        for report in &reports {
            report.mark(&mut gpus);
        }

        let idle_gpus = sum(gpus
            .iter()
            .map(|gpu| gpu.total - gpu.used.unwrap_or(gpu.total)));
        let most_left = reports.iter().map(|report| report.most_left).max();
        let left_on_busy_gpus = sum(reports.iter().map(|report| report.all_left));
        Shared {
            gpus: sum(reports.iter().map(|report| report.devices)),
            free_on_one_gpu: if idle_gpus > 0 {
                per_device
            } else {
                most_left.unwrap_or(0)
            },
            free_on_all_gpus: idle_gpus
                .saturating_mul(per_device)
                .saturating_add(left_on_busy_gpus),
        }
    }
}

/// Adds the sockets that `entry` names, as in `gpu:4(S:0-1)`, to the sorted list `sockets`.
fn add_sockets(sockets: &mut Vec<u32>, entry: &Entry) {
    let Some(list) = entry.detail.strip_prefix("S:") else {
        return;
    };
    for range in index_ranges(list).flatten().take(MAX_KINDS) {
        let numbers = range.first..=range.last.min(MAX_SOCKET);
        sockets.extend(numbers.map(|socket| socket as u32));
    }
    sockets.sort_unstable();
    sockets.dedup();
}

/// What the use of one kind of shard or MPS comes to.
struct Shared {
    /// The GPUs that it occupies.
    gpus: u64,
    free_on_one_gpu: u64,
    free_on_all_gpus: u64,
}

/// Whether what was taken for a model is a count that is negative, fractional or too large.
fn ends_in_a_broken_count(model: &str) -> bool {
    let last = model.rsplit(':').next().unwrap_or(model);
    last.is_empty() || last.parse::<f64>().is_ok()
}

/// The GPUs that one `shard` or `mps` entry of `GresUsed` occupies.
struct Occupied<'a> {
    model: Option<&'a str>,
    devices: u64,
    /// The most shares left on one of those GPUs. 0 where the entry does not tell.
    most_left: u64,
    /// The shares left on all of them, likewise.
    all_left: u64,
}

impl<'a> Occupied<'a> {
    fn of(entry: &Entry<'a>, per_device: u64) -> Self {
        let count = entry.count.unwrap_or(0);
        let mut occupied = Self {
            model: entry.model,
            devices: 0,
            most_left: 0,
            all_left: 0,
        };
        if let Some(indexes) = entry.detail.strip_prefix("IDX:") {
            occupied.devices = values::index_count(indexes).unwrap_or(count.min(1));
        } else if entry.detail.contains('/') {
            // `2/4,0/4,-/4`: a dash marks a device that went out whole.
            for device in entry.detail.split(',') {
                if let Some((used, total)) = device.split_once('/')
                    && let Ok(used @ 1..) = used.parse::<u64>()
                    && let Ok(total) = total.parse::<u64>()
                {
                    occupied.devices += 1;
                    let left = total.saturating_sub(used);
                    occupied.most_left = occupied.most_left.max(left);
                    occupied.all_left = occupied.all_left.saturating_add(left);
                }
            }
        } else {
            occupied.devices = count.div_ceil(per_device);
        }
        occupied
    }

    /// Counts the devices as used among `gpus`: among those of the same model, if there are any.
    fn mark(&self, gpus: &mut [&mut Gres]) {
        let is_same_model = |gpu: &Gres| gpu.model.as_deref() == self.model;
        let knows_model = self.model.is_some() && gpus.iter().any(|gpu| is_same_model(gpu));
        let mut left = self.devices;
        for gpu in gpus {
            if knows_model && !is_same_model(gpu) {
                continue;
            }
            if let Some(used) = &mut gpu.used {
                let taken = left.min(gpu.total - *used);
                *used += taken;
                left -= taken;
            }
        }
    }
}
