//! What holds for any input. The cases are seeded, so every run tries the same ones.

use std::{collections::BTreeMap, io, ops::Range, sync::Arc};

use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
    test_runner::RngSeed,
};
use regex::Regex;
use slurmfrag::{
    analysis::{Analysis, Feed, rates::Recent},
    capacity::{Scope, Tally},
    config::{GresPatterns, Theme},
    document::{self, Document},
    export::{graphite, prometheus},
    model::{Node, Partition, Pseudonyms, Query, Snapshot, Time, Zone, hostlist},
    report::{free, overview, scheduler},
    slurm::{
        QueueFormat,
        queries::{Context, config, definition, nodes, partitions, queue, reservations, sdiag},
    },
};

use crate::cluster::{node, small_text};

/// Pieces of text that are likely to trip a parser.
const AWKWARD_PIECES: [&str; 28] = [
    "",
    "0",
    "-1",
    "1.5",
    "65535",
    "4294967295",
    "9007199254740993",
    "18446744073709551615",
    "99999999999999999999",
    "16383P",
    "(",
    ")",
    "[",
    "]",
    " [@]",
    "(null)",
    "N/A",
    "null",
    ":",
    ",",
    "=",
    "%",
    "+",
    "\n",
    "é",
    "\"\"",
    " Reason=",
    "\nNodeName=",
];

/// The largest values of the integer types, and 0.
const EXTREME_NUMBERS: [&str; 4] = ["0", "65535", "4294967295", "18446744073709551615"];

/// Replaces one match of a pattern with `text`.
#[derive(Clone, Debug)]
struct Edit {
    /// Which of the matches is replaced.
    at: Index,
    text: &'static str,
}

/// Lists of edits that each put in one of `texts`. `count` bounds a list's length.
fn edits(texts: &'static [&'static str], count: Range<usize>) -> impl Strategy<Value = Vec<Edit>> {
    let edit = (any::<Index>(), select(texts)).prop_map(|(at, text)| Edit { at, text });
    vec(edit, count)
}

/// Applies `edits` to `text`. In the match of `pattern` that an edit picks, the group is replaced.
fn edited(text: &str, pattern: &Regex, edits: &[Edit]) -> String {
    let places: Vec<Range<usize>> = pattern
        .captures_iter(text)
        .map(|found| found.get(1).unwrap().range())
        .collect();
    let mut replacements = BTreeMap::new();
    for edit in edits {
        replacements.insert(edit.at.index(places.len()), edit.text);
    }
    // Going backwards keeps the earlier places valid.
    let mut text = text.to_owned();
    for (index, replacement) in replacements.into_iter().rev() {
        text.replace_range(places[index].clone(), replacement);
    }
    text
}

/// The format of the small cluster's captured queue.
fn queue_format() -> QueueFormat {
    let manifest: serde_json::Value = serde_json::from_str(&small_text("manifest.json")).unwrap();
    serde_json::from_value(manifest["squeue"].clone()).unwrap()
}

/// The snapshot that the parsers make of each query's output, with what they refuse left unknown.
fn parse_all(output_of: impl Fn(Query) -> String) -> Snapshot {
    let zone = Zone::default();
    let mut snapshot = Snapshot::default();
    if let Ok(list) = nodes::parse(&output_of(Query::Nodes), &GresPatterns::default(), &zone) {
        snapshot.nodes = list.nodes.records;
    }
    snapshot.partitions = match partitions::parse(&output_of(Query::Partitions)) {
        Ok(parsed) => parsed.records,
        Err(_) => Partition::named_by(&snapshot.nodes),
    };
    if let Ok(parsed) = queue::parse(&output_of(Query::Queue), &queue_format(), &zone) {
        snapshot.jobs = Some(parsed.records);
    }
    if let Ok(parsed) = reservations::parse(&output_of(Query::Reservations), &zone, Time::default())
    {
        snapshot.reservations = Some(parsed.records);
    }
    snapshot.settings = config::parse(&output_of(Query::Config)).ok();
    snapshot.scheduler = sdiag::parse(&output_of(Query::Sdiag), &zone).ok();
    snapshot
}

/// The whole cluster's document, as JSON.
fn document_of(analysis: &Analysis) -> String {
    let mut json = Vec::new();
    Document::new(analysis, analysis.whole())
        .write_compact(&mut json)
        .unwrap();
    String::from_utf8(json).unwrap()
}

fn sum_of_classes(tally: Tally) -> u64 {
    tally.used + tally.usable + tally.stranded + tally.unavailable + tally.unknown
}

/// Checks that the classes of each resource in `scope` add up to what its nodes have.
fn assert_classes_add_up(analysis: &Analysis, scope: &Scope) {
    let total = |amount_of: fn(&Node) -> u64| -> u64 {
        let nodes = scope.nodes.iter().map(|&node| analysis.node(node));
        nodes.map(amount_of).sum()
    };
    assert_eq!(sum_of_classes(scope.gpu), total(|node| node.gpu_count()));
    assert_eq!(sum_of_classes(scope.cpu), total(|node| node.cpus.into()));
    assert_eq!(sum_of_classes(scope.memory), total(|node| node.memory.0));
    assert_eq!(
        sum_of_classes(scope.memory_gib),
        total(|node| node.memory.gib())
    );

    let by_model = scope.models.iter().map(|model| sum_of_classes(model.gpu));
    assert_eq!(by_model.sum::<u64>(), sum_of_classes(scope.gpu));
}

/// Writes the text reports, and checks that no control character gets into them.
fn assert_reports_are_printable(analysis: &Analysis) {
    let mut lines = overview::page(analysis, analysis.whole(), &Theme::default());
    let scopes: Vec<_> = analysis.scopes().collect();
    let availability = analysis.availability(&scopes);
    lines.extend(free::page(analysis, &scopes, &scopes, &availability));
    if let Some(stats) = &analysis.snapshot().scheduler {
        lines.extend(scheduler::blocks(stats, &Recent::default(), &Zone::default(), 9, 9).concat());
    }
    for line in lines {
        let text = line.text();
        assert!(!text.contains(char::is_control), "{text:?}");
    }
}

/// Writes the Graphite and Prometheus outputs, which must not panic.
fn write_exports(analysis: &Arc<Analysis>) {
    if let Some(stats) = &analysis.snapshot().scheduler {
        graphite::write(stats, "x", Time::default(), &mut io::sink()).unwrap();
    }
    let feed = Feed {
        analysis: Some(analysis.clone()),
        ..Feed::default()
    };
    prometheus::collect(&feed, Time::default(), Default::default()).text();
}

/// Analyses `snapshot`, checks its figures and puts it through every output. Returns its document.
fn check_every_output(snapshot: Snapshot) -> String {
    let analysis = Arc::new(Analysis::new(snapshot));
    analysis.warm();
    for scope in analysis.scopes() {
        assert_classes_add_up(&analysis, scope);
        if let Some(fragmentation) = scope.fragmentation {
            assert!((0.0..=1.0).contains(&fragmentation.value));
        }
    }
    assert_reports_are_printable(&analysis);
    write_exports(&analysis);
    document_of(&analysis)
}

/// What Slurm printed for `query` on the small cluster.
fn real_output(query: Query) -> String {
    small_text(&format!("{}.txt", query.name()))
}

/// Short texts in which awkward pieces meet random characters.
fn any_text() -> impl Strategy<Value = String> {
    let awkward = select(&AWKWARD_PIECES[..]).prop_map(String::from);
    vec(prop_oneof![awkward, ".{0,6}"], 0..40).prop_map(|pieces| pieces.concat())
}

prop_compose! {
    /// The keys of a node whose figures need not agree: more may be in use than exists.
    fn any_node()(
        state in select(&["IDLE", "MIXED", "DOWN", "MIXED+DRAIN", "IDLE+POWERED_DOWN", "NEW"][..]),
        [cpus, cpus_used, cpus_effective, threads] in [0..130u32, 0..140, 0..140, 0..5],
        [memory, memory_used, memory_specialized] in [0..20_000u32, 0..22_000, 0..3000],
        [a, b, shards, a_used, b_used, shards_used] in [0..9u32, 0..3, 0..9, 0..10, 0..4, 0..10],
        use_is_known: bool,
    ) -> String {
        let mut keys = format!(
            "State={state} CPUTot={cpus} CPUAlloc={cpus_used} CPUEfctv={cpus_effective} \
             ThreadsPerCore={threads} RealMemory={memory} AllocMem={memory_used} \
             MemSpecLimit={memory_specialized} Gres=gpu:a:{a},gpu:b:{b},shard:{shards}"
        );
        if use_is_known {
            keys += &format!(" GresUsed=gpu:a:{a_used},gpu:b:{b_used},shard:{shards_used}");
        }
        keys
    }
}

/// Node names whose numbers have leading zeros, cross a power of ten, or are missing.
const NODE_NAME: &str = "(n|gpu-|r1_n|a_b-)(0{0,2}[0-9]|[19][019]|9[89]|10[01])?";

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 128,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_text_panics_a_parser(text in any_text()) {
        check_every_output(parse_all(|_| text.clone()));
        prop_assert!(document::parse(&text).is_err());
    }

    #[test]
    fn a_hostlist_counts_as_many_names_as_it_expands_to(text in any_text()) {
        let expanded = hostlist::expand(&text).ok().map(|names| names.len() as u64);
        prop_assert_eq!(hostlist::count(&text).ok(), expanded);
    }

    #[test]
    fn no_damage_to_real_output_panics_anything(edits in edits(&AWKWARD_PIECES, 1..12)) {
        let number_or_punctuation = Regex::new(r"([0-9]+|[(\[@:,])").unwrap();
        let damaged = |query| edited(&real_output(query), &number_or_punctuation, &edits);
        check_every_output(parse_all(damaged));
        let context = Context::new(Default::default(), queue_format() );
        for query in Query::CORE {
            let hide_names = definition(query).hide_names;
            hide_names(&damaged(query), &context, &mut Pseudonyms::default());
        }
    }

    #[test]
    fn no_number_in_a_document_panics_anything(edits in edits(&EXTREME_NUMBERS, 1..8)) {
        let json = document_of(&Analysis::new(parse_all(real_output)));
        let number_after_a_key = Regex::new(r#"":([0-9]+)"#).unwrap();
        if let Ok(stored) = document::parse(&edited(&json, &number_after_a_key, &edits)) {
            check_every_output(stored.snapshot);
        }
    }

    #[test]
    fn the_classes_sum_to_the_total_and_a_document_keeps_them(nodes in vec(any_node(), 1..6)) {
        let mut node_list = String::new();
        for (index, keys) in nodes.iter().enumerate() {
            node_list += &node(&format!("n{index}"), keys);
            node_list += "\n";
        }
        let snapshot = parse_all(|query| match query {
            Query::Nodes => node_list.clone(),
            _ => String::new(),
        });
        prop_assert_eq!(snapshot.nodes.len(), nodes.len());

        let json = check_every_output(snapshot);
        let read_back = document::parse(&json).unwrap().snapshot;
        prop_assert_eq!(check_every_output(read_back), json);
    }

    #[test]
    fn hostlists_round_trip(names in vec(NODE_NAME, 0..30)) {
        let list = hostlist::fold(names.iter().map(String::as_str));
        prop_assert_eq!(hostlist::expand(&list).unwrap(), names);
    }
}
