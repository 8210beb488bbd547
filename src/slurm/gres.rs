//! Generic resources: what a node has and uses, and what a job asks for.

use super::{RecordError, values};
use crate::{
    config::GresPatterns,
    model::{Aliases, GPU, Gres, GresRequest, Name, Per},
};

/// `name[:type][:no_consume][:count][(tail)]`.
#[derive(Debug)]
struct Entry<'a> {
    /// All but the tail.
    body: &'a str,
    name: &'a str,
    model: Option<&'a str>,
    count: Option<u64>,
    no_consume: bool,
    tail: &'a str,
}

/// A type, where one is named, and how many of it.
type TypeCount<'a> = (Option<&'a str>, u64);

/// Splits at the commas that are outside parentheses.
fn entries(list: &str) -> impl Iterator<Item = Entry<'_>> {
    let mut inside = false;
    let is_separator = move |c: char| {
        inside = c == '(' || (inside && c != ')');
        c == ',' && !inside
    };
    list.split(is_separator)
        .filter_map(values::present)
        .map(entry)
}

fn entry(text: &str) -> Entry<'_> {
    // `(null)` can stand where the type goes, and is no tail.
    let from = text.rfind("(null)").map_or(0, |at| at + "(null)".len());
    let (body, tail) = text.split_at(text[from..].find('(').map_or(text.len(), |at| from + at));
    let (rest, count) = match body
        .rsplit_once([':', '='])
        .map(|(rest, last)| (rest, values::count(last)))
    {
        Some((rest, Some(count))) => (rest, Some(count)),
        _ => (body, None),
    };
    let (rest, no_consume) = rest
        .strip_suffix(":no_consume")
        .map_or((rest, false), |rest| (rest, true));
    let (name, model) = rest.split_once(':').unwrap_or((rest, ""));
    Entry {
        body,
        name,
        model: values::present(model),
        count,
        no_consume,
        tail: tail.trim_matches(['(', ')']),
    }
}

/// A job's list in any release's spelling: `gpu:2`, `gres:gpu:2`, `gres/gpu:2`, `gres/gpu:a100=2`.
pub fn asks(list: &str, per: Per) -> impl Iterator<Item = GresRequest> {
    list.split(',')
        .filter_map(values::present)
        .filter_map(move |text| {
            let entry = entry(
                text.strip_prefix("gres:")
                    .or_else(|| text.strip_prefix("gres/"))
                    .unwrap_or(text),
            );
            let is_gres =
                !matches!(entry.name, "" | "cpu" | "mem" | "none") && !entry.name.contains('/');
            let count = entry.count.unwrap_or(1);
            (is_gres && count > 0).then(|| GresRequest {
                name: entry.name.into(),
                model: entry.model.map(Name::from),
                count,
                per,
            })
        })
}

/// The fields of a node's record that speak of its generic resources.
pub struct NodeGres<'a> {
    pub configured: &'a str,
    pub used: Option<&'a str>,
    pub configured_tres: &'a str,
    pub allocated_tres: &'a str,
    /// Whether any job runs there.
    pub busy: bool,
}

/// A node's resource while Slurm's own name and type for it are still needed.
struct Held<'a> {
    name: &'a str,
    model: Option<&'a str>,
    gres: Gres,
}

impl NodeGres<'_> {
    /// The node's resources and its GPUs in use. Names that a pattern claims go into `aliases`.
    pub fn read(
        &self,
        patterns: &GresPatterns,
        partitions: &[Name],
        aliases: &mut Aliases,
    ) -> Result<(Vec<Gres>, Option<u32>), RecordError> {
        let mut held: Vec<Held> = Vec::new();
        for entry in entries(self.configured) {
            let claim = patterns.claim(entry.body, partitions);
            let name = claim.map_or_else(|| entry.name.into(), |(name, _)| name.clone());
            let looks_like_a_count = |model: &str| {
                model
                    .rsplit(':')
                    .next()
                    .is_some_and(|last| last.parse::<f64>().is_ok() || last.is_empty())
            };
            let total = match claim.and_then(|(_, count)| count).or(entry.count) {
                Some(count) => count,
                None if entry.model.is_some_and(looks_like_a_count) => {
                    return Err(RecordError::GresCount(entry.body.into()));
                }
                None => 1,
            };
            let renamed = name != entry.name;
            if renamed && !aliases.iter().any(|alias| alias.0 == entry.name) {
                aliases.push((entry.name.into(), name.clone()));
            }
            if held.len() > 256 {
                return Err(RecordError::TooManyGres(256));
            }
            match held
                .iter_mut()
                .find(|known| (known.name, known.model) == (entry.name, entry.model))
            {
                Some(known) => known.gres.total = known.gres.total.saturating_add(total),
                None if total == 0 => {}
                None => {
                    let model = entry
                        .model
                        .or(renamed.then_some(entry.name))
                        .map(Name::from);
                    let gres = Gres {
                        name,
                        model,
                        total,
                        no_consume: entry.no_consume,
                        ..Gres::default()
                    };
                    held.push(Held {
                        name: entry.name,
                        model: entry.model,
                        gres,
                    });
                }
            }
        }

        let mut names: Vec<&str> = held.iter().map(|held| held.name).collect();
        names.sort_unstable();
        names.dedup();
        let mut gpus_used = Some(0u64);
        for name in names {
            let used = self.spread_use(name, &mut held);
            if held
                .iter()
                .any(|held| held.name == name && held.gres.is_gpu())
            {
                gpus_used = gpus_used
                    .zip(used)
                    .map(|(sum, used)| sum.saturating_add(used));
            }
        }
        let mut gres: Vec<Gres> = held.into_iter().map(|held| held.gres).collect();
        let shared = self.count_shared_gpus(&mut gres);
        let gpus = gres
            .iter()
            .filter(|gres| gres.is_gpu())
            .fold(0u64, |sum, gres| sum.saturating_add(gres.total));
        let gpus_used = gpus_used
            .map(|used| u32::try_from(used.saturating_add(shared).min(gpus)).unwrap_or(u32::MAX));
        Ok((gres, gpus_used))
    }

    /// The use of `name` by type, and in all. From `GresUsed`, else from the TRES if it is there.
    fn reported_use(&self, name: &str) -> Option<(Vec<TypeCount<'_>>, u64)> {
        let sum = |by_type: &[TypeCount]| {
            by_type
                .iter()
                .fold(0u64, |sum, entry| sum.saturating_add(entry.1))
        };
        let used = entries(self.used.unwrap_or_default()).filter(|entry| entry.name == name);
        let by_type: Vec<_> = used
            .filter_map(|entry| Some((entry.model, entry.count?)))
            .collect();
        if !by_type.is_empty() {
            let total = sum(&by_type);
            return Some((by_type, total));
        }
        // A busy node has something allocated, so this record was cut short.
        if self.busy && self.allocated_tres.is_empty() {
            return None;
        }
        let tres = |list| {
            let entries = str::split(list, ',')
                .filter_map(|text| text.strip_prefix("gres/"))
                .map(entry);
            entries
                .filter(|entry| entry.name == name)
                .filter_map(|entry| Some((entry.model, entry.count?)))
                .collect::<Vec<_>>()
        };
        let (accounted, mut by_type) = (tres(self.configured_tres), tres(self.allocated_tres));
        if !accounted.iter().any(|entry| entry.0.is_none()) {
            // Only some types may be accounted; the others' use is then not known.
            let mut types = entries(self.configured).filter(|entry| entry.name == name);
            let total = sum(&by_type);
            return types
                .all(|entry| accounted.iter().any(|known| known.0 == entry.model))
                .then_some((by_type, total));
        }
        // The untyped figure covers the typed ones.
        let untyped = by_type
            .iter()
            .find(|entry| entry.0.is_none())
            .map(|entry| entry.1);
        by_type.retain(|entry| entry.0.is_some());
        let total = untyped.unwrap_or(0).max(sum(&by_type));
        Some((by_type, total))
    }

    /// Sets `used` on each type of `name` as far as it can be told, and returns the sum.
    fn spread_use(&self, name: &str, held: &mut [Held]) -> Option<u64> {
        let mut kinds: Vec<&mut Held> = held.iter_mut().filter(|held| held.name == name).collect();
        let unused = !self.busy || kinds.iter().all(|held| held.gres.no_consume);
        let (by_type, total) = self
            .reported_use(name)
            .or(unused.then(|| (Vec::new(), 0)))?;
        let mut rest = total;
        kinds.retain_mut(|held| {
            let matching = by_type
                .iter()
                .filter(|entry| entry.0 == held.model && entry.0.is_some());
            let used = matching.map(|entry| entry.1).reduce(u64::saturating_add);
            held.gres.used = used.map(|used| used.min(held.gres.total));
            rest = rest.saturating_sub(used.unwrap_or(0));
            used.is_none()
        });
        let room = kinds
            .iter()
            .fold(0u64, |sum, held| sum.saturating_add(held.gres.total));
        if kinds.len() == 1 || rest == 0 || rest >= room {
            for held in kinds {
                held.gres.used = Some(rest.min(held.gres.total));
            }
        }
        Some(total)
    }

    /// Marks the GPUs that shards or MPS occupy as used, since they cannot go out whole, and
    /// returns how many those are.
    fn count_shared_gpus(&self, gres: &mut [Gres]) -> u64 {
        let mut shared = 0u64;
        for index in (0..gres.len())
            .filter(|&index| gres[index].is_share())
            .collect::<Vec<_>>()
        {
            let share = gres[index].clone();
            let typed = share.model.is_some()
                && gres
                    .iter()
                    .any(|gpu| gpu.is_gpu() && gpu.model == share.model);
            let backs = |gpu: &Gres| gpu.is_gpu() && (!typed || gpu.model == share.model);
            let devices = gres
                .iter()
                .filter(|gpu| backs(gpu))
                .fold(0u64, |sum, gpu| sum.saturating_add(gpu.total));
            let per_device = (share.total / devices.max(1)).max(1);
            let mut partly_free = 0;
            let mut reports: Vec<TypeCount> = entries(self.used.unwrap_or_default())
                .filter(|entry| {
                    entry.name == share.name && (!typed || entry.model == share.model.as_deref())
                })
                .map(|entry| {
                    (
                        entry.model,
                        occupied_devices(&entry, per_device, &mut partly_free),
                    )
                })
                .collect();
            if reports.is_empty() {
                reports.push((None, share.used.unwrap_or(0).div_ceil(per_device)));
            }
            for (model, mut count) in reports {
                shared = shared.saturating_add(count);
                let named = model.is_some()
                    && gres
                        .iter()
                        .any(|gpu| backs(gpu) && gpu.model.as_deref() == model);
                for gpu in gres
                    .iter_mut()
                    .filter(|gpu| backs(gpu) && (!named || gpu.model.as_deref() == model))
                {
                    let Some(used) = &mut gpu.used else { continue };
                    let taken = count.min(gpu.total - *used);
                    *used += taken;
                    count -= taken;
                }
            }
            let whole_one_idle = gres
                .iter()
                .any(|gpu| backs(gpu) && gpu.used.is_some_and(|used| used < gpu.total));
            gres[index].free_on_one_gpu = Some(if whole_one_idle {
                per_device
            } else {
                partly_free
            });
        }
        shared
    }
}

/// How many GPUs a `shard` or `mps` entry of `GresUsed` occupies. Raises `partly_free` to the
/// most shares left on one of them, where the entry tells.
fn occupied_devices(entry: &Entry, per_device: u64, partly_free: &mut u64) -> u64 {
    if let Some(indexes) = entry.tail.strip_prefix("IDX:") {
        return values::index_count(indexes).unwrap_or(entry.count.unwrap_or(0).min(1));
    }
    if !entry.tail.contains('/') {
        return entry.count.unwrap_or(0).div_ceil(per_device);
    }
    // `2/4,0/4,-/4`: a dash marks a device that went out whole.
    let shares = entry.tail.split(',').filter_map(|device| {
        let (used, total) = device.split_once('/')?;
        Some((
            used.parse::<u64>().ok().filter(|used| *used > 0)?,
            total.parse::<u64>().ok()?,
        ))
    });
    shares
        .map(|(used, total)| *partly_free = (*partly_free).max(total.saturating_sub(used)))
        .count() as u64
}

/// The GPUs in a job's TRES: the untyped figure, else the typed ones together.
pub fn tres_gpus(tres: &str) -> Option<u64> {
    let entries = tres
        .split(',')
        .filter_map(|text| text.strip_prefix("gres/"))
        .map(entry);
    let (mut untyped, mut typed) = (None, None::<u64>);
    for entry in entries.filter(|entry| entry.name == GPU) {
        match entry.model {
            None => untyped = entry.count,
            Some(_) => typed = Some(typed.unwrap_or(0).saturating_add(entry.count.unwrap_or(0))),
        }
    }
    untyped.or(typed)
}

/// The figure in `cpus-per-tres` or `mem-per-tres` that is for each GPU.
pub fn per_gpu(list: &str) -> Option<u64> {
    asks(list, Per::Job)
        .find(|ask| ask.name == GPU)
        .map(|ask| ask.count)
}
