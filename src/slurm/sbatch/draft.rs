//! What each of sbatch's options means for a request.

use std::collections::BTreeMap;

use super::{
    error::{Error, Fault, ValueError},
    parse,
    setting::{Place, Setting},
};
use crate::{
    model::{
        GresRequest, Mebibytes, MemoryRequest, Name, Per, Request, constraint::Constraint,
        text::excerpt,
    },
    slurm::values,
};

/// Options that change where or when a job runs in ways that the verdict leaves out.
const NOT_MODELLED: &str = "array batch bb bbf begin cluster cluster-constraint clusters consolidate-segments contiguous \
    core-spec cores-per-socket deadline dependency distribution external extra extra-node-info gpus-per-socket gres-flags \
    hold licenses mcs-label network nice nodefile ntasks-per-core ntasks-per-gpu ntasks-per-socket ntasks-per-tres \
    overcommit oversubscribe prefer priority qos reboot resources resv-ports segment sockets-per-node spread-job \
    spread-segments switches thread-spec tmp uid";

const MEMORY_OPTIONS: [&str; 3] = ["mem", "mem-per-cpu", "mem-per-gpu"];

/// A request to which options are still being applied.
#[derive(Default)]
pub struct Draft {
    request: Request,
    /// The generic resources that each option asked for. An option replaces only its own.
    gres_by_option: BTreeMap<&'static str, Vec<GresRequest>>,
}

impl Draft {
    /// Applies the settings of one source: the script, the environment or the command line.
    pub fn apply(&mut self, settings: &[Setting]) -> Result<(), Error> {
        let mut memory_option = None;
        for setting in settings {
            if MEMORY_OPTIONS.contains(&setting.name) {
                if memory_option.is_some_and(|earlier| earlier != setting.name) {
                    return Err(Fault::SeveralMemoryOptions.at(&setting.place));
                }
                memory_option = Some(setting.name);
            }
            let value = setting.value.as_deref().unwrap_or_default();
            if let Err(cause) = self.set(setting.name, value) {
                let fault = Fault::BadValue {
                    option: setting.name,
                    value: excerpt(value),
                    cause,
                };
                return Err(fault.at(&setting.place));
            }
            if NOT_MODELLED
                .split_whitespace()
                .any(|name| name == setting.name)
            {
                self.leave_out(&format!("--{}", setting.name));
            }
        }
        Ok(())
    }

    /// Notes that the verdict does not take `what` into account.
    fn leave_out(&mut self, what: &str) {
        let what = Name::from(what);
        if !self.request.not_modelled.contains(&what) {
            self.request.not_modelled.push(what);
        }
    }

    fn set(&mut self, option: &'static str, value: &str) -> Result<(), ValueError> {
        let request = &mut self.request;
        match option {
            "partition" => request.partitions = values::list(value),
            "nodes" => self.set_nodes(value)?,
            "ntasks" => request.tasks = Some(parse::count(value)?),
            "ntasks-per-node" | "tasks-per-node" => {
                request.tasks_per_node = Some(parse::count(value)?)
            }
            "cpus-per-task" => request.cpus_per_task = Some(parse::count(value)?),
            "cpus-per-gpu" => request.cpus_per_gpu = Some(parse::count(value)?),
            "mincpus" => request.min_cpus_per_node = Some(parse::count(value)?),
            "threads-per-core" => request.one_thread_per_core = parse::count(value)? == 1,
            "hint" => self.set_hint(value)?,
            "mem" => self.set_memory(value, MemoryRequest::Node)?,
            "mem-per-cpu" => self.set_memory(value, MemoryRequest::Cpu)?,
            "mem-per-gpu" => self.set_memory(value, MemoryRequest::Gpu)?,
            "gres" => self.set_gres(option, parse::gres(value, Per::Node)?),
            "gpus" => self.set_gres(option, parse::gpus(value, Per::Job)?),
            "gpus-per-node" => self.set_gres(option, parse::gpus(value, Per::Node)?),
            "gpus-per-task" => self.set_gres(option, parse::gpus(value, Per::Task)?),
            "tres-per-task" => self.set_tres_per_task(value)?,
            "time" => request.time = Some(parse::time(value)?),
            "time-min" => request.min_time = Some(parse::time(value)?),
            "constraint" => self.set_constraint(value)?,
            "nodelist" | "exclude" if value.contains('/') => {
                self.leave_out(&format!("--{option} from a file"))
            }
            "nodelist" => request.required_nodes = parse::nodes(value)?,
            "exclude" => request.excluded_nodes = parse::nodes(value)?,
            "exclusive" => self.set_exclusive(value)?,
            "reservation" => request.reservation = optional_name(value),
            "account" => request.account = optional_name(value),
            "qos" => request.qos = optional_name(value),
            "hetjob" => self.leave_out("the components after `hetjob`"),
            _ => check_unused_value(option, value)?,
        }
        Ok(())
    }

    fn set_nodes(&mut self, value: &str) -> Result<(), ValueError> {
        let range = parse::node_range(value)?;
        self.request.min_nodes = Some(*range.start());
        self.request.max_nodes = Some(*range.end());
        if value.contains([',', ':']) {
            self.leave_out("the list of sizes in --nodes");
        }
        Ok(())
    }

    fn set_hint(&mut self, value: &str) -> Result<(), ValueError> {
        self.request.one_thread_per_core = match value {
            "nomultithread" | "compute_bound" | "memory_bound" => true,
            "multithread" => false,
            _ => return Err(ValueError::Hint),
        };
        Ok(())
    }

    /// With any of the memory options, 0 asks for all that each node has.
    fn set_memory(
        &mut self,
        value: &str,
        kind: fn(Mebibytes) -> MemoryRequest,
    ) -> Result<(), ValueError> {
        self.request.memory = match parse::size(value)? {
            Mebibytes::ZERO => Some(MemoryRequest::WholeNode),
            amount => Some(kind(amount)),
        };
        Ok(())
    }

    fn set_gres(&mut self, option: &'static str, asks: Vec<GresRequest>) {
        self.gres_by_option.insert(option, asks);
    }

    fn set_tres_per_task(&mut self, value: &str) -> Result<(), ValueError> {
        let mut asks = Vec::new();
        for entry in value.split(',') {
            if let Some(cpus) = entry.strip_prefix("cpu=").or(entry.strip_prefix("cpu:")) {
                self.request.cpus_per_task = Some(parse::count(cpus)?);
            } else if entry.starts_with("license") {
                self.leave_out("--licenses");
            } else {
                asks.extend(parse::gres(entry, Per::Task)?);
            }
        }
        self.set_gres("tres-per-task", asks);
        Ok(())
    }

    fn set_constraint(&mut self, value: &str) -> Result<(), ValueError> {
        if !value.is_empty() {
            let constraint = Constraint::parse(value).ok_or(ValueError::Constraint)?;
            if constraint.spans_nodes() {
                self.leave_out("counts and brackets in --constraint");
            }
        }
        self.request.constraint = optional_name(value);
        Ok(())
    }

    fn set_exclusive(&mut self, value: &str) -> Result<(), ValueError> {
        match value {
            "" | "exclusive" | "1" => self.request.exclusive = true,
            "oversubscribe" => self.request.exclusive = false,
            "user" | "mcs" | "topo" => self.leave_out(&format!("--exclusive={value}")),
            _ => return Err(ValueError::Exclusive),
        }
        Ok(())
    }

    /// Checks the options against each other, and gives the request.
    pub fn finish(mut self) -> Result<Request, Error> {
        // Both options end up in one field of the job, where `--gpus-per-node` comes last and wins.
        let has_gpus_per_node = self
            .gres_by_option
            .get("gpus-per-node")
            .is_some_and(|asks| !asks.is_empty());
        if has_gpus_per_node && let Some(asks) = self.gres_by_option.get_mut("gres") {
            asks.retain(|ask| !ask.is_gpu());
        }
        let mut request = self.request;
        request.gres = self.gres_by_option.into_values().flatten().collect();
        if request.cpus_per_task.is_some() && request.cpus_per_gpu.is_some() {
            return Err(Fault::Conflict("cpus-per-task", "cpus-per-gpu").at(&Place::CommandLine));
        }
        if let (Some(min_time), Some(time)) = (request.min_time, request.time)
            && min_time > time
        {
            return Err(Fault::MinTimeTooLong.at(&Place::CommandLine));
        }
        Ok(request)
    }
}

fn optional_name(value: &str) -> Option<Name> {
    values::present(value).map(Name::from)
}

/// Checks the value of an option that the request has no field for.
fn check_unused_value(option: &str, value: &str) -> Result<(), ValueError> {
    match option {
        "array" => {
            let indexes = value.split('%').next().unwrap_or_default();
            values::index_count(indexes).ok_or(ValueError::Array)?;
        }
        "gpus-per-socket" => {
            parse::gpus(value, Per::Socket)?;
        }
        "ntasks-per-core" | "ntasks-per-gpu" | "ntasks-per-socket" | "sockets-per-node"
        | "cores-per-socket" => {
            parse::count(value)?;
        }
        _ => {}
    }
    Ok(())
}
