//! The answer to "would this start?".

use serde_json::{Value, json};

use super::{Line, Page, Table, Tone, headline, words};
use crate::{
    analysis::{
        Analysis,
        fit::{Alternative, Answer, Bar, Caveat, Claim, Claimant, Judgement, Shortfall, Verdict},
    },
    cluster::NodeIndex,
    model::{GPU, MemoryRequest, Name, Per, Request, Rules, TimeLimit, hostlist},
};

/// `job 11 (big-run)`, `a task of job 12 (sweep)` or `reservation upgrade`.
pub fn claimant(analysis: &Analysis, claim: &Claim) -> String {
    match claim.by {
        Claimant::Job(index) => {
            let job = analysis.job(index);
            format!(
                "{}job {} ({})",
                if job.count() > 1 { "a task of " } else { "" },
                job.label(),
                job.name
            )
        }
        Claimant::Reservation(index) => {
            format!(
                "reservation {}",
                analysis
                    .snapshot()
                    .reservations
                    .as_ref()
                    .map_or("", |all| &all[index].name)
            )
        }
    }
}

fn verdict(verdict: Verdict) -> Line {
    match verdict {
        Verdict::Now => Line::of("now", Tone::Good),
        Verdict::BehindQueue => Line::of("behind_queue", Tone::Warn),
        Verdict::Later => Line::of("later", Tone::Warn),
        Verdict::Never => Line::of("never", Tone::Bad),
    }
}

fn bar(analysis: &Analysis, request: &Request, bar: &Bar, judgement: &Judgement) -> String {
    match bar {
        Bar::PartitionClosed(state) => {
            format!("the partition is {} and takes no jobs", state.word())
        }
        Bar::NotAllowed(who) => format!("you may not submit to it: it is {who}"),
        Bar::NeedsReservation => "the partition takes only jobs with a --reservation".into(),
        Bar::NoSuchReservation(name) => format!("there is no reservation {name}"),
        Bar::NotInReservation(name) => format!("reservation {name} is not for you"),
        Bar::TimeLimit(most) => format!("the time limit is over the partition's MaxTime of {most}"),
        Bar::MaxNodes(most) => format!(
            "the partition's MaxNodes allows a job {}",
            words::count(*most, "node")
        ),
        Bar::MinNodes(least) => format!(
            "the partition's MinNodes asks for at least {}",
            words::count(*least, "node")
        ),
        Bar::MemoryLimit(most) => format!("the partition's MaxMemPerNode allows {}", most.exact()),
        Bar::NoSuchFeature(name) => format!("no node has the feature {name}"),
        Bar::NoSuchNode(name) => format!("there is no node {name}"),
        Bar::NotInPartition(name) => format!("the partition has no node {name}"),
        Bar::Inconsistent(how) => (*how).into(),
        Bar::Hardware => {
            missing_model(analysis, request, judgement).unwrap_or_else(|| too_small(judgement))
        }
    }
}

/// Names the GPU models of a partition that lacks the one asked for.
fn missing_model(analysis: &Analysis, request: &Request, judgement: &Judgement) -> Option<String> {
    let scope = analysis.scope(judgement.partition.as_deref()).ok()?;
    let models: Vec<&str> = scope
        .models
        .iter()
        .filter_map(|figures| figures.model.as_deref())
        .collect();
    let mut asked = request
        .gres
        .iter()
        .filter(|ask| ask.is_gpu())
        .filter_map(|ask| ask.model.as_deref());
    let missing = asked.find(|model| !models.is_empty() && !models.contains(model))?;
    Some(format!(
        "the partition has no {missing} GPU, only {}",
        models.join(", ")
    ))
}

fn too_small(judgement: &Judgement) -> String {
    // The nodes of the right kind tell more than those of another, however many.
    let is_other_kind = |lack: &Option<Shortfall>| {
        matches!(
            lack,
            Some(Shortfall::Absent(_) | Shortfall::Feature | Shortfall::OutsideReservation)
        )
    };
    let groups = judgement
        .shortfalls
        .iter()
        .filter(|(lack, _)| *lack != Some(Shortfall::Excluded));
    match groups.min_by_key(|(lack, _)| is_other_kind(lack)) {
        Some((Some(first), nodes)) => {
            format!(
                "no node can hold it, even when empty ({})",
                shortfall(Some(first), nodes, judgement)
            )
        }
        Some((None, nodes)) => format!(
            "it needs more than the {} that could serve it, even when empty",
            words::count(nodes.len() as u64, "node")
        ),
        None => "there is no node that it could use".into(),
    }
}

/// For a request that is ruled out, this speaks of what a node has at all rather than of what it has free.
fn shortfall(shortfall: Option<&Shortfall>, nodes: &[NodeIndex], judgement: &Judgement) -> String {
    let (when_empty, least) = (judgement.bar.is_some(), *judgement.node_counts.start());
    let has = |amount: String| match (when_empty, nodes.len()) {
        (true, 1) => format!("has {amount}"),
        (true, _) => format!("the largest has {amount}"),
        (false, 1) => format!("{amount} free"),
        (false, _) => format!("at most {amount} free"),
    };
    match shortfall {
        None if when_empty => "could take a part of it".into(),
        None if (nodes.len() as u64) < least => {
            format!("has room: {} of the {least} nodes needed", nodes.len())
        }
        None if *judgement.node_counts.end() > 1 => "has room for a part of it".into(),
        None => "has room".into(),
        Some(Shortfall::Closed(cause)) => words::closure(*cause).into(),
        Some(Shortfall::Excluded) => "left out by -w or -x".into(),
        Some(Shortfall::Feature) => "lacks the features".into(),
        Some(Shortfall::OutsideReservation) => "outside the reservation".into(),
        Some(Shortfall::Absent(name)) => {
            format!("has no {}", if name == GPU { "GPU" } else { name })
        }
        Some(Shortfall::GpusUnknown) => "GPU use unknown".into(),
        Some(Shortfall::Gres { name, free, needs }) => format!(
            "needs {}, {}",
            if name == GPU {
                words::count(*needs, "GPU")
            } else {
                format!("{needs} {name}")
            },
            has(free.to_string())
        ),
        Some(Shortfall::Cpus { free, needs }) => {
            format!(
                "needs {}, {}",
                words::count(*needs, "CPU"),
                has(free.to_string())
            )
        }
        Some(Shortfall::Memory { free, needs }) => {
            format!(
                "needs {} of memory, {}",
                needs.exact(),
                has(free.to_string())
            )
        }
        Some(Shortfall::NoMemory) => "no memory free".into(),
        Some(Shortfall::NotEmpty) => "runs other jobs".into(),
        Some(Shortfall::OddCpus) => {
            "this Slurm fails to place an odd --cpus-per-task here; use an even one, or --mem"
                .into()
        }
    }
}

/// What must happen before Slurm looks for a place for `request` at all.
pub fn preconditions(request: &Request) -> Option<String> {
    let all = [
        ("--hold", "its hold is released"),
        ("--begin", "its begin time has come"),
        ("--dependency", "its dependency is met"),
    ];
    let given = all
        .into_iter()
        .filter(|(option, _)| request.not_modelled.iter().any(|given| given == option));
    Some(
        given
            .map(|(_, words)| words)
            .collect::<Vec<_>>()
            .join(" and "),
    )
    .filter(|words| !words.is_empty())
}

/// The verdict's own sentence.
fn summary(analysis: &Analysis, request: &Request, judgement: &Judgement) -> String {
    let preconditions = preconditions(request);
    let start = match judgement.expected_start {
        Some(start) => {
            let proviso = preconditions
                .as_ref()
                .map(|words| format!(", if by then {words}"))
                .unwrap_or_default();
            format!(
                "expected to start {}{proviso}",
                words::when(analysis.snapshot(), start)
            )
        }
        None => "when it would start is unknown".into(),
    };
    match (judgement.verdict, &judgement.bar, &judgement.claim) {
        (Verdict::Now, ..) => {
            let example = if judgement.has_choice {
                ", for example"
            } else {
                ""
            };
            let place = format!(
                "{example} on {}",
                words::node_list(analysis, &judgement.nodes)
            );
            match preconditions {
                Some(words) => format!("it would start once {words}; there is room now{place}"),
                None => format!("it would start{place}"),
            }
        }
        (_, Some(cause), _) => bar(analysis, request, cause, judgement),
        _ if judgement.partition_down => {
            "the partition is down: it takes the job but starts nothing".into()
        }
        (_, _, Some(claim)) => {
            let node = &analysis.node(claim.node).name;
            let verb = match claim.by {
                Claimant::Reservation(_) => "takes",
                Claimant::Job(_) if claim.is_estimate(analysis) => "is estimated to take",
                Claimant::Job(_) => "is planned on",
            };
            let first = match claim.start.since(analysis.snapshot().taken) {
                ..=0 => "goes first".into(),
                _ => format!(
                    "{verb} {node} {}",
                    words::within(analysis.snapshot(), claim.start)
                ),
            };
            format!(
                "the resources are idle, but {} {first}; {start}",
                claimant(analysis, claim)
            )
        }
        _ => format!("there is no room for it now; {start}"),
    }
}

pub fn headline(analysis: &Analysis, request: &Request, judgement: &Judgement) -> Line {
    let place = judgement
        .partition
        .as_ref()
        .map(|name| format!(" in {name}"))
        .unwrap_or_default();
    verdict(judgement.verdict).plain(format!(
        "{place}: {}",
        summary(analysis, request, judgement)
    ))
}

fn time_advice(analysis: &Analysis, judgement: &Judgement) -> Option<Line> {
    let longest = judgement.safe_minutes.map(TimeLimit::Minutes);
    Some(match (judgement.verdict, longest, &judgement.claim) {
        (Verdict::Now, Some(longest), Some(claim)) => {
            Line::from("The longest time limit that starts now is ")
                .with(longest.to_string(), Tone::Strong)
                .plain(format!(", before {}.", claimant(analysis, claim)))
        }
        (Verdict::Now, ..) => "Any time limit that the partition allows starts now.".into(),
        (_, None | Some(TimeLimit::Minutes(0)), _) => return None,
        (_, Some(longest), _) => Line::from("With ")
            .with(format!("-t {longest}"), Tone::Strong)
            .plain(" or less it slips in before that."),
    })
}

/// `request` as sbatch's options.
fn options(request: &Request, rules: &Rules) -> Vec<String> {
    let quoted = |text: &Name| shlex::try_quote(text).map_or_else(|_| text.to_string(), Into::into);
    let gres = |per| {
        let asks = request
            .gres
            .iter()
            .filter(move |ask| ask.per == per)
            .map(move |ask| {
                let name = rules
                    .aliases
                    .iter()
                    .find(|alias| alias.1 == ask.name)
                    .map_or(&ask.name, |alias| &alias.0);
                let model = ask
                    .model
                    .as_ref()
                    .filter(|model| *model != name)
                    .map(|model| format!("{model}:"))
                    .unwrap_or_default();
                format!(
                    "{}{model}{}",
                    if per == Per::Node {
                        format!("{name}:")
                    } else {
                        String::new()
                    },
                    ask.count
                )
            });
        Some(quoted(&asks.collect::<Vec<_>>().join(",").into()))
            .filter(|_| request.gres.iter().any(|ask| ask.per == per))
    };
    let number = |value: Option<u32>| value.map(|value| value.to_string());
    let nodes = request.min_nodes.map(|min| {
        request
            .max_nodes
            .filter(|max| *max != min)
            .map_or(min.to_string(), |max| format!("{min}-{max}"))
    });
    let memory = match request.memory {
        Some(MemoryRequest::Cpu(_)) => "--mem-per-cpu=",
        Some(MemoryRequest::Gpu(_)) => "--mem-per-gpu=",
        _ => "--mem=",
    };
    let all = [
        (
            "-p ",
            (!request.partitions.is_empty()).then(|| quoted(&request.partitions.join(",").into())),
        ),
        ("-N ", nodes),
        ("-n ", number(request.tasks)),
        ("--ntasks-per-node=", number(request.tasks_per_node)),
        ("--gres=", gres(Per::Node)),
        ("--gpus=", gres(Per::Job)),
        ("--gpus-per-task=", gres(Per::Task)),
        ("-c ", number(request.cpus_per_task)),
        ("--cpus-per-gpu=", number(request.cpus_per_gpu)),
        ("--mincpus=", number(request.min_cpus_per_node)),
        (
            "--threads-per-core=",
            request.one_thread_per_core.then(|| "1".into()),
        ),
        (memory, request.memory.map(MemoryRequest::exact)),
        ("-t ", request.time.map(|time| time.to_string())),
        ("--time-min=", request.min_time.map(|time| time.to_string())),
        ("-C ", request.constraint.as_ref().map(quoted)),
        ("-w ", request.required_nodes.as_ref().map(quoted)),
        ("-x ", request.excluded_nodes.as_ref().map(quoted)),
        ("--exclusive", request.exclusive.then(String::new)),
        ("--reservation=", request.reservation.as_ref().map(quoted)),
        ("-A ", request.account.as_ref().map(quoted)),
        ("--qos=", request.qos.as_ref().map(quoted)),
    ];
    all.into_iter()
        .filter_map(|(option, value)| Some(format!("{option}{}", value?)))
        .collect()
}

/// The whole request, with what differs from `asked` standing out.
fn alternative(analysis: &Analysis, asked: &Request, alternative: &Alternative) -> Line {
    let before = options(asked, &analysis.snapshot().rules);
    let option = |option: String| {
        Line::of(
            &option,
            if before.contains(&option) {
                Tone::Plain
            } else {
                Tone::Good
            },
        )
    };
    Line::join(
        options(&alternative.request, &analysis.snapshot().rules)
            .into_iter()
            .map(option),
        " ",
    )
}

/// The options of `asked` that `changed` does without.
fn dropped(asked: &Request, changed: &Request) -> Vec<&'static str> {
    let all = [
        ("--exclusive", asked.exclusive != changed.exclusive),
        ("-C", asked.constraint != changed.constraint),
        ("-w", asked.required_nodes != changed.required_nodes),
        ("-x", asked.excluded_nodes != changed.excluded_nodes),
    ];
    all.into_iter()
        .filter_map(|(option, is_dropped)| is_dropped.then_some(option))
        .collect()
}

fn caveat(caveat: &Caveat) -> String {
    match caveat {
        Caveat::QueueMissing => "the queue is unknown, so a waiting job may be ahead",
        Caveat::QueueHidden => "PrivateData hides other users' jobs, which may be ahead",
        Caveat::QueueTooDeep => "the queue is deeper than backfill or its replay here looks",
        Caveat::QosLimits => "QOS and account limits apply here and are not checked",
        Caveat::Preemption => "preemption is on, and is left out",
        Caveat::Priority => {
            "the job is taken to queue last; a higher priority would start it sooner"
        }
        Caveat::OptionsNotModelled(options) => {
            return format!("not modelled: {}", options.join(", "));
        }
        Caveat::ScriptRefused(flaw) => {
            return format!("sbatch will refuse the script as it is saved: {flaw}");
        }
        Caveat::SubmitPlugin => "a job_submit plugin may change or refuse the request",
        Caveat::Topology => "the network topology may rule out this choice of nodes",
        Caveat::Oversubscription => "the partition oversubscribes CPUs, so it may start sooner",
        Caveat::AccessUnknown(who) => {
            return format!("the partition is {who}, and your access is unknown");
        }
        Caveat::PartitionsUnknown => "the partition's limits and state are unknown",
        Caveat::DefaultPartitionUnknown => {
            "no default partition is known, so the best one was judged"
        }
        Caveat::ConfigUnknown => "the cluster's defaults are unknown",
        Caveat::ReservationsUnknown => "reservations are unknown or hidden",
        Caveat::ReservationEndsFirst => {
            "the reservation ends before the time limit, and Slurm may end the job with it"
        }
        Caveat::CoreReservation => "reservations of single cores are only approximated",
        Caveat::GpuUseUnknown => "GPUs whose use is unknown were taken to be busy",
        Caveat::SharesUnknown => "shards left on a partly used GPU may not be visible",
        Caveat::NodesAsleep => "a node has to boot first",
        Caveat::RecordsSkipped => "some of Slurm's records could not be read",
    }
    .into()
}

pub fn page(analysis: &Analysis, request: &Request, answer: &Answer) -> Page {
    let judgement = &answer.judgement;
    let mut page = vec![headline(analysis, request, judgement)];
    if request.time.is_none() && judgement.verdict != Verdict::Never {
        page.push(format!("Without -t, its time limit is {}.", judgement.time).into());
    }
    page.extend(time_advice(analysis, judgement));
    if !answer.alternatives.is_empty() {
        page.push(Line::of("These start now:", Tone::Strong));
        let line = |other: &Alternative| {
            let without: String = dropped(request, &other.request)
                .iter()
                .map(|option| format!(", without {option}"))
                .collect();
            Line::from("  ")
                .then(alternative(analysis, request, other))
                .dim(format!(
                    "  # on {}{without}",
                    words::node_list(analysis, &other.nodes)
                ))
        };
        page.extend(answer.alternatives.iter().map(line));
    }
    page.extend(
        answer
            .caveats
            .iter()
            .map(|one| Line::of("Caveat: ", Tone::Warn).plain(caveat(one))),
    );
    // With a single group, the reason for `never` has said it all.
    let is_told = judgement.partition_down
        || judgement.shortfalls.len() <= usize::from(judgement.bar.is_some());
    if judgement.claim.is_none() && !is_told {
        page.extend(headline::section("What the nodes lack"));
        let mut table = Table::new(["", ""]);
        for (lack, nodes) in &judgement.shortfalls {
            table.row(
                [
                    format!("  {}", words::node_list(analysis, nodes)),
                    shortfall(lack.as_ref(), nodes, judgement),
                ]
                .map(Line::from),
            );
        }
        page.extend(table.lines());
    }
    if !answer.elsewhere.is_empty() {
        page.extend(headline::section("Other partitions"));
        let mut table = Table::new(["", "", ""]);
        for other in &answer.elsewhere {
            table.row([
                format!("  {}", other.partition.as_deref().unwrap_or_default()).into(),
                verdict(other.verdict),
                summary(analysis, request, other).into(),
            ]);
        }
        page.extend(table.lines());
    }
    page
}

fn judgement_json(analysis: &Analysis, request: &Request, judgement: &Judgement) -> Value {
    let snapshot = analysis.snapshot();
    let names = |nodes: &[NodeIndex]| {
        nodes
            .iter()
            .map(|&node| analysis.node(node).name.as_str())
            .collect::<Vec<_>>()
    };
    let idle_now = matches!(judgement.verdict, Verdict::Now | Verdict::BehindQueue);
    let group = |(lack, nodes): &(Option<Shortfall>, Vec<NodeIndex>)| {
        let lacks = lack
            .as_ref()
            .map(|lack| shortfall(Some(lack), nodes, judgement));
        json!({"nodes": hostlist::fold(names(nodes)), "count": nodes.len(), "lacks": lacks})
    };
    let claim = judgement.claim.map(|claim| {
        let (job, reservation) = match claim.by {
            Claimant::Job(index) => (Some(analysis.job(index).label()), None),
            Claimant::Reservation(index) => (
                None,
                snapshot.reservations.as_ref().map(|all| &all[index].name),
            ),
        };
        let (node, start) = (
            &analysis.node(claim.node).name,
            snapshot.zone.rfc3339(claim.start),
        );
        json!({"job": job, "reservation": reservation, "node": node, "start": start})
    });
    json!({
        "verdict": judgement.verdict,
        "partition": judgement.partition,
        "summary": summary(analysis, request, judgement),
        "nodes": names(&judgement.nodes),
        "safe_minutes": judgement.safe_minutes.filter(|_| idle_now),
        "limited_by": claim,
        "expected_start": judgement.expected_start.map(|start| snapshot.zone.rfc3339(start)),
        "shortfalls": judgement.shortfalls.iter().map(group).collect::<Vec<_>>(),
    })
}

pub fn json(analysis: &Analysis, request: &Request, answer: &Answer) -> Value {
    let snapshot = analysis.snapshot();
    let suggestion = |other: &Alternative| {
        let nodes: Vec<&Name> = other
            .nodes
            .iter()
            .map(|&node| &analysis.node(node).name)
            .collect();
        let options = options(&other.request, &snapshot.rules).join(" ");
        json!({"options": options, "nodes": nodes, "without": dropped(request, &other.request)})
    };
    let mut json = judgement_json(analysis, request, &answer.judgement);
    json["timestamp"] = snapshot.zone.rfc3339(snapshot.taken).into();
    json["origin"] = json!(snapshot.origin);
    json["request"] = options(request, &snapshot.rules).join(" ").into();
    json["suggestions"] = answer.alternatives.iter().map(suggestion).collect();
    json["caveats"] = answer.caveats.iter().map(Caveat::code).collect();
    json["not_modelled"] = json!(request.not_modelled);
    json["other_partitions"] = answer
        .elsewhere
        .iter()
        .map(|other| judgement_json(analysis, request, other))
        .collect();
    json
}
