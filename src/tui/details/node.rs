//! One node in detail: what it has to offer, its jobs, when they end, and what is planned on it.

use crate::{
    capacity::Capacity,
    cluster::{Demand, JobIndex, NodeIndex},
    model::{Job, Node, Query, Resource, Time},
    report::{Line, Page, Tone, bar, fit, words},
    scheduling::{Claim, Claimant},
    tui::{
        hardware,
        node_facts::{Emptying, UsableGpus, main_resource},
        scene::Scene,
        widgets::{
            marks::Counts,
            table::{Cell, Column, ESSENTIAL, Table},
        },
    },
};

const PLANNED_SHOWN: usize = 8;
const CULPRITS_SHOWN: usize = 3;
/// A table is no wider than this, so that another fits beside it.
const TABLE_WIDTH: usize = 100;

pub fn title(scene: Scene, index: NodeIndex) -> Line {
    let node = scene.analysis.node(index);
    Line::of(&node.name, Tone::Strong).dim(format!(" · {}", hardware::in_full(node)))
}

pub fn blocks(scene: Scene, index: NodeIndex, width: usize) -> Vec<Page> {
    let width = width.min(TABLE_WIDTH);
    vec![
        summary(scene, index),
        jobs(scene, index, width),
        planned(scene, index),
        resources(scene, index, width),
        facts(scene.analysis.node(index)),
    ]
}

/// The claims of waiting jobs and reservations on `node`, or none until the plan is ready.
fn claims(scene: Scene<'_>, node: NodeIndex) -> &[Claim] {
    // The worker that answers this makes the plan.
    scene.findings.outlook(scene.scope);
    let plan = scene.analysis.plan_if_ready();
    plan.map_or(&[], |plan| plan.claims(node))
}

/// The first waiting job that is planned on a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NextJob {
    pub job: JobIndex,
    pub start: Time,
}

impl NextJob {
    /// `None` also for a node that has nothing usable, since no new job could get in its way.
    pub fn on(scene: Scene, index: NodeIndex) -> Option<Self> {
        let node = scene.analysis.node(index);
        let capacity = scene.analysis.capacity(scene.scope, index);
        if capacity
            .tally(main_resource(node), node, &scene.snapshot().rules)
            .usable
            == 0
        {
            return None;
        }
        claims(scene, index)
            .iter()
            .find_map(|claim| match claim.by {
                Claimant::Job(job) => Some(Self {
                    job,
                    start: claim.start,
                }),
                Claimant::Reservation(_) => None,
            })
    }
}

/// The one thing most worth knowing about a node, the longest form first.
pub fn remark(scene: Scene, index: NodeIndex) -> Vec<Line> {
    remark_without(scene, index, None)
}

/// The same, but silent on `told`, which the caller tells of once for many nodes.
pub fn remark_without(scene: Scene, index: NodeIndex, told: Option<NextJob>) -> Vec<Line> {
    let node = scene.analysis.node(index);
    let capacity = scene.analysis.capacity(scene.scope, index);
    let in_tone = |tone: Tone, forms: &[&str]| forms.iter().map(|it| Line::of(it, tone)).collect();
    if let Some(reason) = capacity.closed {
        let forms = [
            &words::why_closed(node, reason),
            words::unavailable_reason(reason),
        ];
        return in_tone(Tone::Unavailable, &forms);
    }
    if let Some(lack) = capacity.gpus_lack {
        let lack = words::lack(lack);
        return in_tone(
            Tone::Stranded,
            &[&format!("no {lack} left"), &format!("no {lack}")],
        );
    }
    if capacity.may_be_down {
        return in_tone(Tone::Warn, &["its partition may be down", "may be down"]);
    }
    if capacity.gpu.unknown > 0 {
        return in_tone(Tone::Warn, &["GPU use unknown"]);
    }
    if let Some(too_little) = UsableGpus::of(scene.snapshot(), node, &capacity).too_little {
        let left = too_little.amount();
        let gpus = words::count(capacity.gpu.usable, "GPU");
        let forms = [&*format!("only {left} for {gpus}"), &format!("only {left}")];
        return in_tone(Tone::Warn, &forms);
    }
    let preemptible = scene.gpu_counts(index).preemptible;
    if preemptible > 0 {
        let forms = [&format!("you can preempt {preemptible}"), "preemptible"];
        return in_tone(Tone::Preemptible, &forms);
    }
    if let Some(next) = NextJob::on(scene, index)
        && Some(next) != told
    {
        let job = format!("job {}", scene.analysis.job(next.job).label());
        let start = words::planned_start(scene.snapshot(), next.start);
        return in_tone(
            Tone::Dim,
            &[&format!("{job} {start}"), &format!("{job} next"), ""],
        );
    }
    in_tone(Tone::Dim, words::node_mark(node).as_deref().as_slice())
}

fn summary(scene: Scene, index: NodeIndex) -> Page {
    let snapshot = scene.snapshot();
    let node = scene.analysis.node(index);
    let capacity = scene.analysis.capacity(scene.scope, index);
    let mut page = Page::new();
    let trouble = match capacity.closed {
        Some(reason) => Some(words::why_closed(node, reason)),
        None => node.reason.as_deref().map(String::from),
    };
    if let Some(trouble) = trouble {
        let mut line = Line::of(trouble, Tone::Warn);
        if let Some(user) = &node.reason_by {
            let when = node
                .reason_at
                .map(|at| snapshot.zone.format(at, ", %Y-%m-%d %H:%M"));
            line = line.dim(format!(" ({user}{})", when.unwrap_or_default()));
        }
        page.push(line);
    }
    let culprits = scene.analysis.blame().on_node(index);
    if capacity.gpu.stranded > 0 && !culprits.is_empty() {
        for culprit in culprits.iter().take(CULPRITS_SHOWN) {
            page.push(words::culprit(scene.analysis, culprit));
            page.push(words::remedy(culprit));
        }
    } else if capacity.closed.is_none() {
        page.push(offer(scene, node, &capacity));
    }
    match Emptying::of(scene.analysis, index) {
        Emptying::At(time) => {
            let when = words::when(snapshot, time);
            page.push(format!("Its jobs end {when} at the latest.").into());
        }
        Emptying::NoLimit => page.push("One of its jobs has no set end.".into()),
        Emptying::Now | Emptying::Unknown => {}
    }
    page
}

fn offer(scene: Scene, node: &Node, capacity: &Capacity) -> Line {
    if capacity.may_be_down {
        return Line::of("Its partition may be down.", Tone::Warn);
    }
    if capacity.gpu.unknown > 0 {
        return Line::of(
            "Slurm's output does not say how many GPUs are in use.",
            Tone::Warn,
        );
    }
    if let Some(lack) = capacity.gpus_lack {
        let gpus = words::count(capacity.gpu.stranded, "GPU");
        return Line::of(
            format!("{gpus} stranded: no {} left.", words::lack(lack)),
            Tone::Stranded,
        );
    }
    if capacity.cpu.usable == 0 && capacity.gpu.usable == 0 {
        return "It is full.".into();
    }
    let usable = words::demand(Demand {
        jobs: 0,
        gpus: capacity.gpu.usable,
        cpus: capacity.cpu.open(),
        memory: node.idle_memory(),
    });
    let line = Line::from("Usable now: ")
        .with(usable, Tone::Good)
        .plain(".");
    match UsableGpus::of(scene.snapshot(), node, capacity).too_little {
        Some(too_little) => {
            let warning = format!(
                " {} is far below these GPUs' share of the node.",
                too_little.amount()
            );
            line.with(warning, Tone::Warn)
        }
        None => line,
    }
}

fn resources(scene: Scene, index: NodeIndex, width: usize) -> Page {
    let node = scene.analysis.node(index);
    let capacity = scene.analysis.capacity(scene.scope, index);
    let mut table = Table::new([
        Column::text("", ESSENTIAL),
        Column::text("", 1),
        Column::number("", ESSENTIAL),
        Column::flexible("", 12, ESSENTIAL),
    ]);
    for resource in words::resources(scene.analysis, scene.scope, scene.theme) {
        let tally = capacity.tally(resource, node, &scene.snapshot().rules);
        if tally.total() == 0 {
            continue;
        }
        let counts = match resource {
            Resource::Gpu => scene.gpu_counts(index),
            _ => Counts::from(tally),
        };
        let mut idle = Vec::new();
        for (amount, class, tone) in [
            (tally.usable, "usable", Tone::Usable),
            (tally.stranded, "stranded", Tone::Stranded),
            (tally.unavailable, "unavailable", Tone::Unavailable),
        ] {
            if amount > 0 {
                idle.push(Line::of(
                    format!("{} {class}", words::amount(resource, amount)),
                    tone,
                ));
            }
        }
        table.push([
            words::resource_name(scene.analysis, scene.scope, resource, scene.theme).into(),
            scene.glyphs(resource).bar(counts, 16).into(),
            bar::used_of_total(resource, tally).into(),
            Line::join(idle, ", ").into(),
        ]);
    }
    table.lines(width)
}

fn facts(node: &Node) -> Page {
    let mut gres = Vec::new();
    for one in &node.gres {
        let model = one.model.as_ref().map(|model| format!(":{model}"));
        // Before 23.11 the count of shards in use is not reliable.
        let used = match one.used {
            Some(used) if !one.is_share() => format!("{used}/"),
            _ => String::new(),
        };
        gres.push(format!(
            "{}{} {used}{}",
            one.name,
            model.unwrap_or_default(),
            one.total
        ));
    }
    let mut page = Page::new();
    for (label, value) in [
        ("State", node.state.text().to_owned()),
        ("Partitions", node.partitions.join(", ")),
        ("Features", node.features.join(", ")),
        ("GRES", gres.join(", ")),
    ] {
        if !value.is_empty() {
            page.push(Line::labelled(label, 12, value));
        }
    }
    page
}

/// In the order that they end, with what is free after each.
fn jobs(scene: Scene, index: NodeIndex, width: usize) -> Page {
    let snapshot = scene.snapshot();
    if let Some(cause) = snapshot.missing(Query::Queue) {
        return vec![Line::of(
            format!("Its jobs are unknown: {cause}"),
            Tone::Warn,
        )];
    }
    let node = scene.analysis.node(index);
    // A suspended job's clock stands still, so its end is not known.
    let end = |job: &Job| if job.is_suspended() { None } else { job.end() };
    let mut holdings = scene
        .analysis
        .cluster
        .holdings_with_suspended(index)
        .to_vec();
    holdings.sort_by_key(|holding| end(scene.analysis.job(holding.job)).unwrap_or(Time::NEVER));
    let mut table = Table::new([
        Column::text("JOB", ESSENTIAL),
        Column::text("USER", ESSENTIAL),
        Column::flexible("NAME", 12, 2),
        Column::number("GPUS", 6),
        Column::number("CPUS", 5),
        Column::number("MEMORY", 4),
        Column::text("ENDS", ESSENTIAL),
        Column::text("THEN IDLE", 3),
    ]);
    let mut idle = Demand {
        jobs: 0,
        gpus: node.idle_gpus().unwrap_or(0),
        cpus: node.idle_cpus(),
        memory: node.idle_memory(),
    };
    for holding in &holdings {
        let job = scene.analysis.job(holding.job);
        if node.idle_gpus().is_some() {
            idle.gpus = (idle.gpus + holding.gpus).min(node.gpu_count());
        }
        idle.cpus = (idle.cpus + holding.cpus).min(node.schedulable_cpus());
        idle.memory = (idle.memory + holding.memory).min(node.schedulable_memory());
        let ends = match end(job) {
            Some(end) => words::within(snapshot, end),
            None if job.is_suspended() => "suspended".into(),
            None => "no limit".into(),
        };
        let gpus = match node.gpu_count() {
            0 => Cell::default(),
            _ => words::marked(holding.gpus, holding.estimated).into(),
        };
        table.push([
            job.label().into(),
            words::owner(snapshot, job).into(),
            (&job.name).into(),
            gpus,
            words::marked(holding.cpus, holding.estimated).into(),
            words::marked(holding.memory, holding.estimated).into(),
            ends.into(),
            Line::of(words::demand(idle), Tone::Usable).into(),
        ]);
    }
    let mut page = if holdings.is_empty() {
        Page::new()
    } else {
        table.lines(width)
    };
    if snapshot.queue_is_partial {
        page.push(Line::of("Other users' jobs are hidden.", Tone::Warn));
    }
    if holdings.iter().any(|holding| holding.estimated) {
        page.push(Line::of(
            "≈ Slurm does not tell such a job's share of each node.",
            Tone::Dim,
        ));
    }
    page
}

/// The waiting jobs and the reservations on the node. An array's tasks in a row make one line.
fn planned(scene: Scene, index: NodeIndex) -> Page {
    let mut page = Page::new();
    let runs = claims(scene, index).chunk_by(|one, next| one.by == next.by);
    for run in runs.take(PLANNED_SHOWN) {
        if page.is_empty() {
            page.push(Line::of(
                "PLANNED HERE, if jobs use their whole time limits",
                Tone::Dim,
            ));
        }
        let claim = &run[0];
        let start = words::start(scene.snapshot(), claim.start);
        let mut line = format!("{} {start}", fit::claimant(scene.analysis, claim.by));
        if claim.end < Time::NEVER {
            line += &format!(", for {}", words::duration(claim.end.since(claim.start)));
        }
        if run.len() > 1 {
            line += &format!("; then {} more", run.len() - 1);
        }
        page.push(line.into());
    }
    page
}
