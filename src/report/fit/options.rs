//! A request as the options that sbatch takes.

use crate::model::{GresBinding, GresRequest, MemoryRequest, Per, Request, Rules, SharesWith};

/// Each option of `request` with its value, quoted for a shell.
pub fn of(request: &Request, rules: &Rules) -> Vec<String> {
    let mut options = Options::default();
    if !request.partitions.is_empty() {
        options.add("-p ", Some(request.partitions.join(",")));
    }
    options.add("-N ", node_range(request));
    options.add("-n ", request.tasks);
    options.add("--ntasks-per-node=", request.tasks_per_node);
    options.add("--ntasks-per-core=", request.tasks_per_core);
    options.add("--ntasks-per-gpu=", request.tasks_per_gpu);
    options.add_flag("--overcommit", request.overcommit);
    options.add("--gres=", gres_list(request, Per::Node, rules));
    options.add("--gpus=", gres_list(request, Per::Job, rules));
    options.add("--gpus-per-task=", gres_list(request, Per::Task, rules));
    options.add("--gres-flags=", request.gres_binding.map(binding_flag));
    options.add("-c ", request.cpus_per_task);
    options.add("--cpus-per-gpu=", request.cpus_per_gpu);
    options.add("--mincpus=", request.min_cpus_per_node);
    options.add_flag("--threads-per-core=1", request.one_thread_per_core);
    options.add_flag("--hint=multithread", request.multithread);
    if let Some(memory) = request.memory {
        options.add(memory_option(memory), Some(memory.exact()));
    }
    options.add("--tmp=", request.tmp_disk.map(|size| size.exact()));
    options.add("-t ", request.time);
    options.add("--time-min=", request.min_time);
    options.add("-C ", request.constraint.as_ref());
    options.add("-w ", request.required_nodes.as_ref());
    options.add("-x ", request.excluded_nodes.as_ref());
    options.add_flag("--exclusive", request.exclusive);
    options.add("--exclusive=", request.shares_with.map(exclusive_value));
    options.add_flag("--oversubscribe", request.oversubscribe);
    options.add("--mcs-label=", request.mcs_label.as_ref());
    options.add("--reservation=", request.reservation.as_ref());
    options.add("-A ", request.account.as_ref());
    options.add("--qos=", request.qos.as_ref());
    options.add("-L ", license_list(request));
    options.add("--array=", request.array.as_ref().map(|array| &array.text));
    options.add("--nice=", (request.nice != 0).then_some(request.nice));
    options.0
}

/// The options of `asked` that `suggested` does without.
pub fn dropped(asked: &Request, suggested: &Request) -> Vec<&'static str> {
    let mut dropped = Vec::new();
    if asked.exclusive != suggested.exclusive {
        dropped.push("--exclusive");
    }
    if asked.constraint != suggested.constraint {
        dropped.push("-C");
    }
    if asked.required_nodes != suggested.required_nodes {
        dropped.push("-w");
    }
    if asked.excluded_nodes != suggested.excluded_nodes {
        dropped.push("-x");
    }
    dropped
}

/// `text` as one word of a shell's command line.
pub fn quoted(text: &str) -> String {
    // Only a NUL cannot be quoted, and no argument can hold one.
    shlex::try_quote(text).unwrap_or(text.into()).into_owned()
}

#[derive(Default)]
struct Options(Vec<String>);

impl Options {
    fn add(&mut self, option: &str, value: Option<impl ToString>) {
        if let Some(value) = value {
            self.0
                .push(format!("{option}{}", quoted(&value.to_string())));
        }
    }

    fn add_flag(&mut self, option: &str, is_set: bool) {
        if is_set {
            self.0.push(option.into());
        }
    }
}

fn node_range(request: &Request) -> Option<String> {
    let min = request.min_nodes?;
    Some(match request.max_nodes {
        Some(max) if max != min => format!("{min}-{max}"),
        _ => min.to_string(),
    })
}

fn binding_flag(binding: GresBinding) -> &'static str {
    match binding {
        GresBinding::Enforce => "enforce-binding",
        GresBinding::Disable => "disable-binding",
    }
}

fn exclusive_value(shares_with: SharesWith) -> &'static str {
    match shares_with {
        SharesWith::SameUser => "user",
        SharesWith::SameMcsLabel => "mcs",
    }
}

/// The licenses of `request` as `-L` takes them.
pub fn license_list(request: &Request) -> Option<String> {
    let entries: Vec<String> = request
        .licenses
        .iter()
        .map(|license| format!("{}:{}", license.name, license.count))
        .collect();
    (!entries.is_empty()).then(|| entries.join(","))
}

fn memory_option(memory: MemoryRequest) -> &'static str {
    match memory {
        MemoryRequest::Cpu(_) => "--mem-per-cpu=",
        MemoryRequest::Gpu(_) => "--mem-per-gpu=",
        MemoryRequest::Node(_) | MemoryRequest::WholeNode => "--mem=",
    }
}

fn gres_list(request: &Request, per: Per, rules: &Rules) -> Option<String> {
    let wanted = request.gres.iter().filter(|gres| gres.per == per);
    let entries: Vec<String> = wanted.map(|gres| gres_entry(gres, rules)).collect();
    (!entries.is_empty()).then(|| entries.join(","))
}

/// `gpu:a100:2` for `--gres`, and `a100:2` for the options that count only GPUs.
fn gres_entry(gres: &GresRequest, rules: &Rules) -> String {
    let slurm_name = rules.slurm_name_of(&gres.name);
    let mut parts = Vec::new();
    if gres.per == Per::Node {
        parts.push(slurm_name.to_string());
    }
    if let Some(model) = &gres.model
        && model != slurm_name
    {
        parts.push(model.to_string());
    }
    parts.push(gres.count.to_string());
    parts.join(":")
}
