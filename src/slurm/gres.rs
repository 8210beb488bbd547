//! Slurm's lists of generic resources, and what a job asks for in one.

use super::values;
use crate::model::{GPU, GresRequest, Name, Per};

/// `name[:model][:no_consume][:count][(detail)]`.
#[derive(Debug)]
pub struct Entry<'a> {
    /// All but the detail.
    pub body: &'a str,
    pub name: &'a str,
    pub model: Option<&'a str>,
    pub count: Option<u64>,
    pub no_consume: bool,
    /// What stands in the closing parentheses, such as `IDX:0-3`.
    pub detail: &'a str,
}

impl<'a> Entry<'a> {
    fn parse(text: &'a str) -> Self {
        // `(null)` can stand where the model goes, and is no detail.
        let from = text.rfind("(null)").map_or(0, |at| at + "(null)".len());
        let detail_start = text[from..].find('(').map_or(text.len(), |at| from + at);
        let (body, detail) = text.split_at(detail_start);

        let mut rest = body;
        let mut count = None;
        if let Some((before, last)) = body.rsplit_once([':', '='])
            && let Some(number) = values::count(last)
        {
            rest = before;
            count = Some(number);
        }
        let without_flag = rest.strip_suffix(":no_consume");
        let rest = without_flag.unwrap_or(rest);
        let (name, model) = rest.split_once(':').unwrap_or((rest, ""));
        Self {
            body,
            name,
            model: values::present(model),
            count,
            no_consume: without_flag.is_some(),
            detail: detail.trim_matches(['(', ')']),
        }
    }
}

/// The entries of a node's list, which is split at the commas that are outside parentheses.
pub fn entries(list: &str) -> impl Iterator<Item = Entry<'_>> {
    let mut inside = false;
    let is_separator = move |c: char| {
        inside = c == '(' || (inside && c != ')');
        c == ',' && !inside
    };
    list.split(is_separator)
        .filter_map(values::present)
        .map(Entry::parse)
}

/// The generic resources in a list of TRES such as `cpu=4,gres/gpu=2`.
pub fn tres_entries(tres: &str) -> impl Iterator<Item = Entry<'_>> {
    let gres = tres
        .split(',')
        .filter_map(|text| text.strip_prefix("gres/"));
    gres.map(Entry::parse)
}

/// A job's list in any release's spelling: `gpu:2`, `gres:gpu:2`, `gres/gpu:2`, `gres/gpu:a100=2`.
pub fn asks(list: &str, per: Per) -> impl Iterator<Item = GresRequest> {
    list.split(',').filter_map(move |text| request(text, per))
}

fn request(text: &str, per: Per) -> Option<GresRequest> {
    let text = values::present(text)?;
    let unprefixed = text.strip_prefix("gres:").or(text.strip_prefix("gres/"));
    let entry = Entry::parse(unprefixed.unwrap_or(text));
    let is_other_tres =
        matches!(entry.name, "" | "cpu" | "mem" | "none") || entry.name.contains('/');
    let count = entry.count.unwrap_or(1);
    if is_other_tres || count == 0 {
        return None;
    }
    Some(GresRequest {
        name: entry.name.into(),
        model: entry.model.map(Name::from),
        count,
        per,
    })
}

/// The GPUs in a job's TRES: the figure without a model, else those of the models together.
pub fn tres_gpus(tres: &str) -> Option<u64> {
    let mut of_all = None;
    let mut of_models: Option<u64> = None;
    for entry in tres_entries(tres).filter(|entry| entry.name == GPU) {
        if entry.model.is_none() {
            of_all = entry.count;
        } else {
            let so_far = of_models.unwrap_or(0);
            of_models = Some(so_far.saturating_add(entry.count.unwrap_or(0)));
        }
    }
    of_all.or(of_models)
}

/// The figure in `cpus-per-tres` or `mem-per-tres` that is for each GPU.
pub fn per_gpu(list: &str) -> Option<u64> {
    let request = asks(list, Per::Job).find(|request| request.name == GPU)?;
    Some(request.count)
}
