//! What each of sbatch's options means for a request.

use std::collections::BTreeMap;

use super::{
    array,
    error::{Error, Fault, ValueError},
    not_modelled, parse,
    setting::{HETJOB, Place, Setting},
};
use crate::{
    model::{
        GresRequest, LicenseRequest, Mebibytes, MemoryRequest, Name, Per, Request, SharesWith,
        constraint::Constraint, text::excerpt,
    },
    slurm::values,
};

/// The request that `settings` make. They have been settled, so no option is among them twice.
pub fn request(settings: &[Setting]) -> Result<Request, Error> {
    let mut draft = Draft::default();
    for setting in settings {
        draft
            .apply(setting)
            .map_err(|fault| fault.at(&setting.place))?;
    }
    draft.finish()
}

/// Checks the value of one setting by itself.
pub fn check(setting: &Setting) -> Result<(), Fault> {
    Draft::default().apply(setting)
}

/// A request to which options are still being applied.
#[derive(Default)]
struct Draft {
    request: Request,
    /// The generic resources that each option asked for.
    gres_by_option: BTreeMap<Name, Vec<GresRequest>>,
}

impl Draft {
    fn apply(&mut self, setting: &Setting) -> Result<(), Fault> {
        if let Err(cause) = self.set(&setting.name, setting.text()) {
            return Err(Fault::BadValue {
                option: setting.name.clone(),
                value: excerpt(setting.text()),
                cause,
            });
        }
        let is_cleared = setting.value.as_deref() == Some("");
        if !is_cleared {
            self.name_if_not_modelled(&setting.name);
        }
        Ok(())
    }

    fn name_if_not_modelled(&mut self, option: &str) {
        if not_modelled::contains(option) {
            self.leave_out(&format!("--{option}"));
        }
    }

    /// Notes that the verdict does not take `what` into account.
    fn leave_out(&mut self, what: &str) {
        let what = Name::from(what);
        if !self.request.not_modelled.contains(&what) {
            self.request.not_modelled.push(what);
        }
    }

    fn set(&mut self, option: &str, value: &str) -> Result<(), ValueError> {
        let request = &mut self.request;
        match option {
            "partition" => request.partitions = values::list(value),
            "nodes" => self.set_nodes(value)?,
            "ntasks" => request.tasks = Some(parse::count(value)?),
            "ntasks-per-core" => request.tasks_per_core = Some(parse::count(value)?),
            "ntasks-per-gpu" => request.tasks_per_gpu = Some(parse::count(value)?),
            "ntasks-per-node" => request.tasks_per_node = Some(parse::count(value)?),
            "cpus-per-task" => request.cpus_per_task = Some(parse::count(value)?),
            "cpus-per-gpu" => request.cpus_per_gpu = Some(parse::count(value)?),
            "mincpus" => request.min_cpus_per_node = Some(parse::count(value)?),
            "threads-per-core" => request.one_thread_per_core = parse::count(value)? == 1,
            "overcommit" => request.overcommit = true,
            "hint" => self.set_hint(value)?,
            "mem" => self.set_memory(value, MemoryRequest::Node)?,
            "mem-per-cpu" => self.set_memory(value, MemoryRequest::Cpu)?,
            "mem-per-gpu" => self.set_memory(value, MemoryRequest::Gpu)?,
            "tmp" => request.tmp_disk = Some(parse::size(value)?),
            "gres" => self.set_gres(option, parse::gres(value, Per::Node)?),
            "gpus" => self.set_gres(option, parse::gpus(value, Per::Job)?),
            "gpus-per-node" => self.set_gres(option, parse::gpus(value, Per::Node)?),
            "gpus-per-task" => self.set_gres(option, parse::gpus(value, Per::Task)?),
            "tres-per-task" => self.set_tres_per_task(value)?,
            "gres-flags" => self.set_gres_flags(value)?,
            "licenses" => self.set_licenses(value)?,
            "array" => request.array = array::parse(value)?,
            "time" => request.time = Some(parse::time(value)?),
            "time-min" => request.min_time = Some(parse::time(value)?),
            "constraint" => self.set_constraint(value)?,
            "nodelist" | "exclude" if value.contains('/') => {
                self.leave_out(&format!("--{option} from a file"))
            }
            "nodelist" => request.required_nodes = parse::nodes(value)?,
            "exclude" => request.excluded_nodes = parse::nodes(value)?,
            "exclusive" => self.set_exclusive(value)?,
            "oversubscribe" => self.set_exclusive("oversubscribe")?,
            "mcs-label" => request.mcs_label = optional_name(value),
            "reservation" => request.reservation = parse::names(value),
            "account" => request.account = optional_name(value),
            "qos" => request.qos = parse::names(value),
            "nice" => request.nice = parse::nice(value)?,
            "requeue" => request.requeue = Some(true),
            "no-requeue" => request.requeue = Some(false),
            HETJOB => self.leave_out("the components after `hetjob`"),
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
        for hint in value.to_lowercase().split(',') {
            self.request.multithread = match hint {
                "nomultithread" | "compute_bound" | "memory_bound" => false,
                "multithread" => true,
                _ => return Err(ValueError::Hint),
            };
        }
        self.request.one_thread_per_core = !self.request.multithread;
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

    fn set_gres(&mut self, option: &str, asks: Vec<GresRequest>) {
        self.gres_by_option.insert(option.into(), asks);
    }

    fn set_gres_flags(&mut self, value: &str) -> Result<(), ValueError> {
        self.request.gres_binding = parse::gres_binding(value)?;
        if value.to_lowercase().contains("one-task-per-sharing") {
            self.leave_out("--gres-flags=one-task-per-sharing");
        }
        Ok(())
    }

    fn set_tres_per_task(&mut self, value: &str) -> Result<(), ValueError> {
        let mut asks = Vec::new();
        for entry in value.split(',') {
            if let Some(cpus) = entry.strip_prefix("cpu=").or(entry.strip_prefix("cpu:")) {
                self.request.cpus_per_task = Some(parse::count(cpus)?);
            } else if entry.starts_with("license") {
                self.leave_out("licenses in --tres-per-task");
            } else {
                asks.extend(parse::gres(entry, Per::Task)?);
            }
        }
        self.set_gres("tres-per-task", asks);
        Ok(())
    }

    fn set_licenses(&mut self, value: &str) -> Result<(), ValueError> {
        let each_alternative = value.replace('|', ",");
        let licenses = LicenseRequest::parse_list(&each_alternative).ok_or(ValueError::Licenses)?;
        if value.contains('|') {
            self.leave_out("alternatives in --licenses");
        } else {
            self.request.licenses = licenses;
        }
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

    /// Slurm keeps all the ways of sharing nodes in one field, so each replaces the others.
    fn set_exclusive(&mut self, value: &str) -> Result<(), ValueError> {
        let request = &mut self.request;
        request.exclusive = false;
        request.oversubscribe = false;
        request.shares_with = None;
        let value = value.to_lowercase();
        match value.as_str() {
            "" | "exclusive" | "allocation" | "1" => request.exclusive = true,
            "oversubscribe" => request.oversubscribe = true,
            "user" => request.shares_with = Some(SharesWith::SameUser),
            "mcs" => request.shares_with = Some(SharesWith::SameMcsLabel),
            "topo" => {}
            _ => return Err(ValueError::Exclusive),
        }
        self.name_if_not_modelled(&format!("exclusive={value}"));
        Ok(())
    }

    /// Checks the options against each other, and gives the request.
    fn finish(mut self) -> Result<Request, Error> {
        // Both options end up in one field of the job, where `--gres` comes last and wins.
        let gres = self.gres_by_option.get("gres");
        if gres.is_some_and(|asks| asks.iter().any(|ask| ask.is_gpu())) {
            self.gres_by_option.remove("gpus-per-node");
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
        "gpus-per-socket" => {
            parse::gpus(value, Per::Socket)?;
        }
        "ntasks-per-socket" | "sockets-per-node" | "cores-per-socket" => {
            parse::count(value)?;
        }
        _ => {}
    }
    Ok(())
}
