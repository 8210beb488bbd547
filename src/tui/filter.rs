//! Which nodes and jobs the lists show. The views share these filters.

use std::collections::HashSet;

use tui_input::Input;

use crate::{
    analysis::Analysis,
    capacity::Scope,
    cluster::{JobIndex, NodeIndex},
    model::{Job, Name, Snapshot},
    report::{Line, Tone, words},
};

/// What a filter is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Among {
    Nodes,
    Jobs,
}

impl Among {
    pub fn examples(self) -> &'static str {
        match self {
            Self::Nodes => "name, hostlist, model, feature, state, user, usable or stranded",
            Self::Jobs => "id, name, user, state or reason; or user:NAME, account:NAME, qos:NAME",
        }
    }
}

#[derive(Debug, Default)]
pub struct Filters {
    nodes: Input,
    jobs: Input,
    pub only_mine: bool,
}

impl Filters {
    pub fn input(&self, among: Among) -> &Input {
        match among {
            Among::Nodes => &self.nodes,
            Among::Jobs => &self.jobs,
        }
    }

    pub fn input_mut(&mut self, among: Among) -> &mut Input {
        match among {
            Among::Nodes => &mut self.nodes,
            Among::Jobs => &mut self.jobs,
        }
    }

    /// A row must match each of these.
    fn words(&self, among: Among) -> Vec<&str> {
        self.input(among).value().split_whitespace().collect()
    }

    pub fn has_words(&self, among: Among) -> bool {
        !self.words(among).is_empty()
    }

    /// `only yours · /h100`: what narrows a list, for its title.
    pub fn describe(&self, among: Among) -> Line {
        let mut parts = Vec::new();
        if among == Among::Jobs && self.only_mine {
            parts.push(Line::of("only yours", Tone::Warn));
        }
        if self.has_words(among) {
            parts.push(Line::of(
                format!("/{}", self.input(among).value()),
                Tone::Warn,
            ));
        }
        Line::join(parts, " · ")
    }

    /// The nodes of `scope` that pass, in Slurm's order. A word with a `[` or a comma is a hostlist.
    pub fn nodes(&self, analysis: &Analysis, scope: &Scope) -> Vec<NodeIndex> {
        let mut nodes = scope.nodes.clone();
        for word in self.words(Among::Nodes) {
            let mut listed = HashSet::new();
            if word.contains(['[', ',']) {
                listed.extend(analysis.cluster.nodes_in(Some(&word.into())));
            }
            nodes
                .retain(|node| listed.contains(node) || node_matches(analysis, scope, *node, word));
        }
        nodes
    }

    /// Those of `jobs` that pass, in their order.
    pub fn jobs(&self, analysis: &Analysis, jobs: impl Iterator<Item = JobIndex>) -> Vec<JobIndex> {
        let passes = self.job_test(analysis.snapshot());
        jobs.filter(|&job| passes(analysis.job(job))).collect()
    }

    /// A function that tells whether a job passes.
    pub fn job_test(&self, snapshot: &Snapshot) -> impl Fn(&Job) -> bool {
        let words = self.words(Among::Jobs);
        move |job| {
            (!self.only_mine || snapshot.is_mine(job))
                && words.iter().all(|word| job_matches(snapshot, job, word))
        }
    }
}

/// Whether `text` has `word`, in any case of ASCII.
fn has(text: &str, word: &str) -> bool {
    let mut parts = text.as_bytes().windows(word.len());
    parts.any(|part| part.eq_ignore_ascii_case(word.as_bytes()))
}

fn node_matches(analysis: &Analysis, scope: &Scope, index: NodeIndex, word: &str) -> bool {
    let node = analysis.node(index);
    let models = node.gres.iter().filter_map(|gres| gres.model.as_ref());
    let holdings = analysis.cluster.holdings(index).iter();
    let users = holdings.map(|holding| &analysis.job(holding.job).user);
    let mut names = models.chain(&node.features).chain(users);
    if has(&node.name, word) || has(node.state.text(), word) || names.any(|name| has(name, word)) {
        return true;
    }
    let capacity = analysis.capacity(scope, index);
    if let Some(reason) = capacity.closed
        && has(words::unavailable_reason(reason), word)
    {
        return true;
    }
    let main = if capacity.gpu.total() > 0 {
        capacity.gpu
    } else {
        capacity.cpu
    };
    let names_class = |class: &str| word.len() > 2 && class.starts_with(word);
    (main.usable > 0 && names_class("usable"))
        || (main.stranded > 0 && names_class("stranded"))
        || (main.unavailable > 0 && names_class("unavailable"))
}

fn job_matches(snapshot: &Snapshot, job: &Job, word: &str) -> bool {
    let is = |field: Option<&Name>, value: &str| {
        value.is_empty() || field.is_some_and(|field| field.eq_ignore_ascii_case(value))
    };
    match word.split_once(':') {
        Some(("user", user)) => return is(Some(&job.user), user),
        Some(("account", account)) => return is(job.account.as_ref(), account),
        Some(("qos", qos)) => return is(job.qos.as_ref(), qos),
        _ => {}
    }
    let always = [&job.name, &job.user, &job.state.0, &job.partition];
    let if_known = [&job.account, &job.qos, &job.reason, &job.nodes];
    let mut texts = always
        .into_iter()
        .chain(if_known.into_iter().flatten())
        .chain(job.gpu_model());
    let is_id = word.starts_with(|letter: char| letter.is_ascii_digit());
    texts.any(|text| has(text, word))
        || (word == "you" && snapshot.is_mine(job))
        || (word == "waiting" && job.is_pending())
        || (is_id && has(&job.label(), word))
}
