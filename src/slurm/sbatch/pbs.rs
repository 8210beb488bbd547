//! `#PBS` lines, as sbatch's `_set_pbs_options` translates them.

use super::{
    directives::{Dialect, ForeignOption},
    setting::{Place, Setting},
};

pub const DIALECT: Dialect = Dialect {
    marker: "#PBS",
    letters_with_value: "aAcCdejJklmMNopqrStuvWw",
    letters_without_value: "hIVz",
    long_forms: &[
        ("--account", 'A'),
        ("--all_env", 'V'),
        ("--array", 't'),
        ("--attributes", 'W'),
        ("--checkpoint", 'c'),
        ("--destination", 'q'),
        ("--error", 'e'),
        ("--hold", 'h'),
        ("--interactive", 'I'),
        ("--job_array", 'J'),
        ("--job_name", 'N'),
        ("--join", 'j'),
        ("--keep", 'k'),
        ("--mail_options", 'm'),
        ("--mail_user_list", 'M'),
        ("--no_std", 'z'),
        ("--out", 'o'),
        ("--priority", 'p'),
        ("--rerunable", 'r'),
        ("--resource_list", 'l'),
        ("--running_user", 'u'),
        ("--script_path", 'S'),
        ("--start_time", 'a'),
        ("--variable_list", 'v'),
        ("--working_dir", 'C'),
    ],
};

/// The resources of `-l` whose value ends at a comma.
const RESOURCES: &str = "accelerator arch cput file host mem naccelerators nice nodes opsys other \
    pcput pmem proc pvmem software vmem walltime";
/// The resources of PBS Pro's `select` statement. Their value ends at a colon.
const SELECT_RESOURCES: &str = "mpiprocs ncpus select";

/// Adds to `settings`, which holds the script's settings so far, what `option` means for sbatch.
pub fn translate(option: &ForeignOption, settings: &mut Vec<Setting>) {
    let mut translator = Translator {
        settings,
        place: &option.place,
    };
    let value = option.value.as_str();
    match option.letter {
        'a' => translator.set("begin", value),
        'A' => translator.set("account", value),
        'h' => translator
            .settings
            .push(Setting::flag("hold", &option.place)),
        'J' | 't' => translator.set("array", value),
        'l' => translator.resource_list(value),
        'N' => translator.set("job-name", value),
        'p' => translator.set("nice", value),
        'q' => translator.set("partition", value),
        'W' => {
            if let Some(dependency) = value.strip_prefix("depend=") {
                translator.set("dependency", dependency);
            }
        }
        _ => {}
    }
}

struct Translator<'a> {
    settings: &'a mut Vec<Setting>,
    place: &'a Place,
}

impl Translator<'_> {
    fn set(&mut self, name: &str, value: &str) {
        self.settings
            .push(Setting::with_value(name, value, self.place));
    }

    /// Adds `item` to the comma list that the option `name` has so far.
    fn append(&mut self, name: &str, item: &str) {
        let earlier = self
            .settings
            .iter()
            .rev()
            .find(|setting| setting.name == name);
        match earlier {
            Some(earlier) => self.set(name, &format!("{},{item}", earlier.text())),
            None => self.set(name, item),
        }
    }

    /// The value of `-l`. sbatch ignores many resources, among them `pmem` and `ngpus`.
    fn resource_list(&mut self, list: &str) {
        let resources = split_resources(list);
        for &(resource, value) in &resources {
            match resource {
                "cput" | "pcput" | "walltime" => self.set("time", value),
                "file" => self.set("tmp", value.strip_suffix(['b', 'B']).unwrap_or(value)),
                "mem" => self.set("mem", value.strip_suffix(['b', 'B']).unwrap_or(value)),
                "mpiprocs" => self.set("ntasks-per-node", value),
                "ncpus" => self.set("mincpus", value),
                "nice" => self.set("nice", value),
                "nodes" => self.nodes(value),
                "proc" => self.append("constraint", value),
                "select" => self.set("nodes", value),
                _ => {}
            }
        }

        let value_of = |wanted: &str| {
            let (_, value) = resources
                .iter()
                .rev()
                .find(|(resource, _)| *resource == wanted)?;
            Some(*value)
        };
        if value_of("select").is_some()
            && let Some(cpus) = value_of("ncpus").map(leading_number)
            && let Some(tasks) = value_of("mpiprocs").map(leading_number)
            && (1..cpus).contains(&tasks)
        {
            self.set("cpus-per-task", &(cpus / tasks).to_string());
        }
        if let Some(gpus) = value_of("naccelerators") {
            self.append("gres", &format!("gpu:{gpus}"));
        } else if value_of("accelerator").is_some_and(|value| value.eq_ignore_ascii_case("true")) {
            self.append("gres", "gpu:1");
        }
    }

    /// Torque's `nodes=2:ppn=8:gpus=1`. sbatch takes any other word in it for a node's name.
    fn nodes(&mut self, value: &str) {
        let mut nodes = 0u32;
        let mut tasks_per_node = 0u32;
        let mut names = Vec::new();
        for part in value.split([':', '+']) {
            if let Some(gpus) = part.strip_prefix("gpus=") {
                self.set("gpus-per-node", gpus);
            } else if let Some(tasks) = part.strip_prefix("ppn=") {
                tasks_per_node = tasks_per_node.saturating_add(leading_number(tasks));
            } else if part.starts_with(|c: char| c.is_ascii_alphabetic()) {
                names.push(part);
            } else {
                nodes = nodes.saturating_add(leading_number(part));
            }
        }
        if nodes > 0 {
            self.set("nodes", &nodes.to_string());
        }
        if tasks_per_node > 0 {
            self.set(
                "ntasks",
                &tasks_per_node.saturating_mul(nodes.max(1)).to_string(),
            );
        }
        if !names.is_empty() {
            self.set("nodelist", &names.join(","));
        }
    }
}

/// The resources in `list` that sbatch knows, each with its value.
fn split_resources(list: &str) -> Vec<(&'static str, &str)> {
    let mut resources = Vec::new();
    let mut rest = list;
    while let Some((before, after)) = rest.split_once('=') {
        rest = after;
        // sbatch skips unknown text a letter at a time, so it finds `mem` at the end of `hugemem`.
        let known = RESOURCES
            .split_whitespace()
            .chain(SELECT_RESOURCES.split_whitespace());
        let Some(resource) = known
            .filter(|name| before.ends_with(name))
            .max_by_key(|name| name.len())
        else {
            continue;
        };
        let is_of_select = SELECT_RESOURCES
            .split_whitespace()
            .any(|name| name == resource);
        let separator = if is_of_select { ':' } else { ',' };
        let (value, next) = after.split_once(separator).unwrap_or((after, ""));
        resources.push((resource, value));
        rest = next;
    }
    resources
}

/// The number that `text` starts with, or 0.
fn leading_number(text: &str) -> u32 {
    let digits = text.split(|c: char| !c.is_ascii_digit()).next();
    digits.unwrap_or_default().parse().unwrap_or(0)
}
