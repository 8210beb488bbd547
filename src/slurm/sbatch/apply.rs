//! What each of sbatch's options means for a request.

use std::collections::BTreeMap;

use super::{Error, Setting};
use crate::{
    model::{
        GPU, GresRequest, Mebibytes, MemoryRequest, Name, Per, Request, TimeLimit,
        constraint::Constraint, hostlist, text::excerpt,
    },
    slurm::{gres, values},
};

/// Options that change where or when a job runs in ways that the verdict leaves out.
const NOT_MODELLED: &str = "array batch bb bbf begin cluster cluster-constraint clusters consolidate-segments contiguous \
    core-spec cores-per-socket deadline dependency distribution external extra extra-node-info gpus-per-socket gres-flags \
    hold licenses mcs-label network nice nodefile ntasks-per-core ntasks-per-gpu ntasks-per-socket ntasks-per-tres \
    overcommit oversubscribe prefer priority qos reboot resources resv-ports segment sockets-per-node spread-job \
    spread-segments switches thread-spec tmp uid";

const MEMORY_OPTIONS: [&str; 3] = ["mem", "mem-per-cpu", "mem-per-gpu"];

/// A request while options are still being laid over it.
#[derive(Default)]
pub struct Draft {
    request: Request,
    /// By option, since each replaces only its own earlier value.
    gres: BTreeMap<&'static str, Vec<GresRequest>>,
}

fn positive(value: &str) -> Result<u32, String> {
    value
        .parse()
        .ok()
        .filter(|count| *count > 0)
        .ok_or_else(|| "it must be a whole number above 0".into())
}

/// Of all the counts, only that of nodes may have a suffix.
fn node_count(value: &str) -> Result<u32, String> {
    positive(&values::count(value).unwrap_or(0).to_string())
}

fn memory(value: &str) -> Result<Mebibytes, String> {
    let whole = !value.contains(['.', ' ', 'i', 'I', 'p', 'P']);
    value
        .parse()
        .ok()
        .filter(|_| whole)
        .ok_or_else(|| "it must be a whole number with K, M, G or T, such as 64G".into())
}

fn time(value: &str) -> Result<TimeLimit, String> {
    match values::limit(value) {
        Some(TimeLimit::Minutes(0)) => Ok(TimeLimit::Unlimited),
        limit => limit.ok_or_else(|| "it must be minutes, H:MM:SS or D-HH:MM:SS".into()),
    }
}

fn nodes(value: &str) -> Result<Option<Name>, String> {
    hostlist::count(value)
        .map(|count| (count > 0).then(|| value.into()))
        .map_err(|error| error.to_string())
}

/// Reads `name[:type][:count]` entries, or with `gpus` the `[type:]count` of the GPU options.
fn gres_list(value: &str, gpus: bool, per: Per) -> Result<Vec<GresRequest>, String> {
    let mut asks = Vec::new();
    for entry in value
        .split(',')
        .filter(|entry| !entry.eq_ignore_ascii_case("none"))
    {
        let parts: Vec<&str> = entry
            .strip_prefix("gres:")
            .or(entry.strip_prefix("gres/"))
            .unwrap_or(entry)
            .split([':', '='])
            .collect();
        let last = parts.last().copied().unwrap_or_default();
        let counted = values::count(last).is_some();
        let well_formed = !parts
            .iter()
            .any(|part| part.is_empty() || part.contains([' ', '(', '/']))
            && (counted || last.parse::<f64>().is_err())
            && if gpus {
                parts.len() <= 1 + usize::from(counted)
            } else {
                parts.len() <= 2 + usize::from(counted) && (parts.len() > 1 || !counted)
            };
        if !well_formed {
            return Err(if gpus {
                "it must be COUNT or MODEL:COUNT"
            } else {
                "it must be like gpu:2 or gpu:a100:2"
            }
            .into());
        }
        asks.extend(gres::asks(
            &if gpus {
                format!("{GPU}:{entry}")
            } else {
                entry.into()
            },
            per,
        ));
    }
    Ok(asks)
}

impl Draft {
    /// Applies the settings of one source, each with the words that say where it stands.
    pub fn layer(
        &mut self,
        settings: impl Iterator<Item = (String, Setting)>,
    ) -> Result<(), Error> {
        let mut memory_option = None;
        for (place, (name, value)) in settings {
            if MEMORY_OPTIONS.contains(&name) && *memory_option.get_or_insert(name) != name {
                return Err(Error(format!(
                    "{place}only one of --mem, --mem-per-cpu and --mem-per-gpu may be given"
                )));
            }
            let value = value.unwrap_or_default();
            self.set(name, &value)
                .map_err(|cause| Error(format!("{place}--{name}={}: {cause}", excerpt(&value))))?;
        }
        Ok(())
    }

    fn leave_out(&mut self, option: String) {
        if !self
            .request
            .not_modelled
            .iter()
            .any(|known| *known == option)
        {
            self.request.not_modelled.push(option.into());
        }
    }

    fn set(&mut self, name: &'static str, value: &str) -> Result<(), String> {
        let request = &mut self.request;
        let text = values::present(value).map(Name::from);
        match name {
            "partition" => request.partitions = values::list(value),
            "nodes" => return self.set_nodes(value),
            "ntasks" => request.tasks = Some(positive(value)?),
            "ntasks-per-node" | "tasks-per-node" => request.tasks_per_node = Some(positive(value)?),
            "cpus-per-task" => request.cpus_per_task = Some(positive(value)?),
            "cpus-per-gpu" => request.cpus_per_gpu = Some(positive(value)?),
            "mincpus" => request.min_cpus_per_node = Some(positive(value)?),
            "mem" | "mem-per-cpu" | "mem-per-gpu" => {
                request.memory = Some(match (name, memory(value)?) {
                    (_, Mebibytes::ZERO) => MemoryRequest::WholeNode,
                    ("mem", each) => MemoryRequest::Node(each),
                    ("mem-per-cpu", each) => MemoryRequest::Cpu(each),
                    (_, each) => MemoryRequest::Gpu(each),
                });
            }
            "gres" | "gpus-per-node" => drop(
                self.gres
                    .insert(name, gres_list(value, name != "gres", Per::Node)?),
            ),
            "gpus" => drop(self.gres.insert(name, gres_list(value, true, Per::Job)?)),
            "gpus-per-task" => drop(self.gres.insert(name, gres_list(value, true, Per::Task)?)),
            "tres-per-task" => return self.set_tres_per_task(value),
            "time" => request.time = Some(time(value)?),
            "time-min" => request.min_time = Some(time(value)?),
            "constraint" if value.is_empty() => request.constraint = None,
            "constraint" => {
                let constraint =
                    Constraint::parse(value).ok_or("it must be features joined by & or |")?;
                request.constraint = text;
                if constraint.spans_nodes() {
                    self.leave_out("counts and brackets in --constraint".into());
                }
            }
            "nodelist" | "exclude" if value.contains('/') => {
                self.leave_out(format!("--{name} from a file"))
            }
            "nodelist" => request.required_nodes = nodes(value)?,
            "exclude" => request.excluded_nodes = nodes(value)?,
            "exclusive" => match value {
                "" | "exclusive" | "1" => request.exclusive = true,
                "oversubscribe" => request.exclusive = false,
                "user" | "mcs" | "topo" => self.leave_out(format!("--exclusive={value}")),
                _ => return Err("it takes user, mcs, topo or no value".into()),
            },
            "reservation" => request.reservation = text,
            "account" => request.account = text,
            "qos" => request.qos = text,
            "hint" => match value {
                "nomultithread" | "compute_bound" | "memory_bound" => {
                    request.one_thread_per_core = true
                }
                "multithread" => request.one_thread_per_core = false,
                _ => {
                    return Err(
                        "it must be multithread, nomultithread, compute_bound or memory_bound"
                            .into(),
                    );
                }
            },
            "threads-per-core" => request.one_thread_per_core = positive(value)? == 1,
            "hetjob" => self.leave_out("the components after `hetjob`".into()),
            "array"
                if values::index_count(value.split('%').next().unwrap_or_default()).is_none() =>
            {
                return Err("it must be like 0-15, 1,3,5 or 0-99:2%4".into());
            }
            "gpus-per-socket" => drop(gres_list(value, true, Per::Socket)?),
            "ntasks-per-core" | "ntasks-per-gpu" | "ntasks-per-socket" | "sockets-per-node"
            | "cores-per-socket" => _ = positive(value)?,
            _ => {}
        }
        if NOT_MODELLED.split_whitespace().any(|known| known == name) {
            self.leave_out(format!("--{name}"));
        }
        Ok(())
    }

    /// `2`, `2-4`, or a list of sizes such as `2,4,8` or `2-8:2`.
    fn set_nodes(&mut self, value: &str) -> Result<(), String> {
        let bounds = |part: &str| {
            let range = part.split(':').next().unwrap_or(part);
            let (min, max) = range.split_once('-').unwrap_or((range, range));
            let (min, max) = (node_count(min)?, node_count(max)?);
            if min <= max {
                Ok((min, max))
            } else {
                Err("the range runs backwards".to_owned())
            }
        };
        let ranges: Vec<(u32, u32)> = value.split(',').map(bounds).collect::<Result<_, _>>()?;
        self.request.min_nodes = ranges.iter().map(|range| range.0).min();
        self.request.max_nodes = ranges.iter().map(|range| range.1).max();
        if value.contains([',', ':']) {
            self.leave_out("the list of sizes in --nodes".into());
        }
        Ok(())
    }

    fn set_tres_per_task(&mut self, value: &str) -> Result<(), String> {
        let mut asks = Vec::new();
        for entry in value.split(',') {
            match entry.strip_prefix("cpu=").or(entry.strip_prefix("cpu:")) {
                Some(cpus) => self.request.cpus_per_task = Some(positive(cpus)?),
                None if entry.starts_with("license") => self.leave_out("--licenses".into()),
                None => asks.extend(gres_list(entry, false, Per::Task)?),
            }
        }
        self.gres.insert("tres-per-task", asks);
        Ok(())
    }

    pub fn finish(mut self) -> Result<Request, String> {
        // Both end up in one field of the job, where the later one wins.
        if self
            .gres
            .get("gpus-per-node")
            .is_some_and(|asks| !asks.is_empty())
        {
            self.gres
                .entry("gres")
                .or_default()
                .retain(|ask| !ask.is_gpu());
        }
        let mut request = self.request;
        request.gres = self.gres.into_values().flatten().collect();
        if request.cpus_per_task.is_some() && request.cpus_per_gpu.is_some() {
            return Err("--cpus-per-task and --cpus-per-gpu cannot both be given".into());
        }
        if request
            .min_time
            .zip(request.time)
            .is_some_and(|(min, time)| min > time)
        {
            return Err("--time-min is longer than --time".into());
        }
        Ok(request)
    }
}
