//! What holds for any input. The cases are seeded, so every run tries the same ones.

use std::io;

use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
    test_runner::RngSeed,
};
use regex::Regex;
use slurmfrag::{
    analysis::{Analysis, Feed, rates::Recent},
    capacity::Tally,
    config::{GresPatterns, Theme},
    document::{self, Document},
    export::{graphite, prometheus},
    model::{Partition, Pseudonyms, Query, Snapshot, Time, Zone, hostlist},
    report::{free, overview, scheduler},
    slurm::{
        QueueFormat,
        queries::{Context, config, definition, nodes, partitions, queue, reservations, sdiag},
    },
};

use crate::cluster::{node, small_text};

const SPLINTERS: [&str; 28] = [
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

fn edits() -> impl Strategy<Value = Vec<(Index, &'static str)>> {
    vec((any::<Index>(), select(&SPLINTERS[..])), 1..12)
}

/// `text` with some of the pieces that `pattern` finds replaced.
fn mangled(text: &str, pattern: &Regex, edits: &[(Index, &str)]) -> String {
    let pieces: Vec<_> = pattern.find_iter(text).map(|piece| piece.range()).collect();
    let by_place: std::collections::BTreeMap<_, _> = edits
        .iter()
        .map(|(at, new)| (at.index(pieces.len()), new))
        .collect();
    let mut text = text.to_owned();
    by_place
        .into_iter()
        .rev()
        .for_each(|(place, new)| text.replace_range(pieces[place].clone(), new));
    text
}

fn queue_format() -> QueueFormat {
    let manifest: serde_json::Value = serde_json::from_str(&small_text("manifest.json")).unwrap();
    serde_json::from_value(manifest["squeue"].clone()).unwrap()
}

/// What the parsers make of `text_of` each part.
fn parsed(text_of: impl Fn(Query) -> String) -> Snapshot {
    let zone = Zone::default();
    let nodes = nodes::parse(&text_of(Query::Nodes), &GresPatterns::default(), &zone);
    let nodes = nodes.map(|list| list.nodes.records).unwrap_or_default();
    let partitions = partitions::parse(&text_of(Query::Partitions)).map(|parsed| parsed.records);
    Snapshot {
        partitions: partitions.unwrap_or_else(|_| Partition::named_by(&nodes)),
        nodes,
        jobs: queue::parse(&text_of(Query::Queue), &queue_format(), &zone)
            .ok()
            .map(|parsed| parsed.records),
        reservations: reservations::parse(&text_of(Query::Reservations), &zone, Time::default())
            .ok()
            .map(|parsed| parsed.records),
        settings: config::parse(&text_of(Query::Config)).ok(),
        scheduler: sdiag::parse(&text_of(Query::Sdiag), &zone).ok(),
        ..Snapshot::default()
    }
}

fn written(analysis: &Analysis) -> String {
    let mut json = Vec::new();
    Document::new(analysis, analysis.whole())
        .write_compact(&mut json)
        .unwrap();
    String::from_utf8(json).unwrap()
}

/// Puts `snapshot` through every report, and checks its classes against what its nodes have.
fn report_on(snapshot: Snapshot) -> String {
    let analysis = std::sync::Arc::new(Analysis::new(snapshot));
    analysis.warm();
    let sum = |Tally {
                   used,
                   usable,
                   stranded,
                   unavailable,
                   unknown,
               }| used + usable + stranded + unavailable + unknown;
    for scope in analysis.scopes() {
        let nodes = || scope.nodes.iter().map(|&node| analysis.node(node));
        assert_eq!(
            sum(scope.gpu),
            nodes().map(|node| node.gpu_count()).sum::<u64>()
        );
        assert_eq!(
            sum(scope.cpu),
            nodes().map(|node| u64::from(node.cpus)).sum::<u64>()
        );
        assert_eq!(
            sum(scope.memory),
            nodes().map(|node| node.memory.0).sum::<u64>()
        );
        assert_eq!(
            sum(scope.memory_gib),
            nodes().map(|node| node.memory.gib()).sum::<u64>()
        );
        assert_eq!(
            scope.models.iter().map(|model| sum(model.gpu)).sum::<u64>(),
            sum(scope.gpu)
        );
        assert!(
            scope
                .fragmentation
                .is_none_or(|figure| (0.0..=1.0).contains(&figure.value))
        );
    }
    let mut page = overview::page(&analysis, analysis.whole(), &Theme::default());
    let scopes: Vec<_> = analysis.scopes().collect();
    page.extend(free::page(
        &analysis,
        &scopes,
        &analysis.availability(&scopes),
    ));
    if let Some(stats) = &analysis.snapshot().scheduler {
        page.extend(scheduler::blocks(stats, &Recent::default(), &Zone::default(), 9, 9).concat());
        graphite::write(stats, "x", Time::default(), &mut io::sink()).unwrap();
    }
    assert!(
        page.iter()
            .all(|line| !line.text().contains(char::is_control))
    );
    prometheus::collect(
        &Feed {
            analysis: Some(analysis.clone()),
            ..Feed::default()
        },
        Time::default(),
        Default::default(),
    )
    .text();
    written(&analysis)
}

fn real(part: Query) -> String {
    small_text(&format!("{}.txt", part.name()))
}

prop_compose! {
    fn any_node()(
        state in select(&["IDLE", "MIXED", "DOWN", "MIXED+DRAIN", "IDLE+POWERED_DOWN", "NEW"][..]),
        [cpus, busy, effective, threads] in [0..130u32, 0..140, 0..140, 0..5],
        [memory, taken, kept] in [0..20_000u32, 0..22_000, 0..3000],
        [a, b, shards, a_used, b_used, shards_used] in [0..9u32, 0..3, 0..9, 0..10, 0..4, 0..10],
        use_is_known: bool,
    ) -> String {
        let used = format!("GresUsed=gpu:a:{a_used},gpu:b:{b_used},shard:{shards_used}");
        format!(
            "State={state} CPUTot={cpus} CPUAlloc={busy} CPUEfctv={effective} ThreadsPerCore={threads} RealMemory={memory} \
             AllocMem={taken} MemSpecLimit={kept} Gres=gpu:a:{a},gpu:b:{b},shard:{shards} {}",
            if use_is_known { &used } else { "" },
        )
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_text_panics_a_parser(pieces in vec(prop_oneof![select(&SPLINTERS[..]).prop_map(String::from), ".{0,6}"], 0..40)) {
        let text = pieces.concat();
        report_on(parsed(|_| text.clone()));
        prop_assert!(document::parse(&text).is_err());
        prop_assert_eq!(hostlist::count(&text).ok(), hostlist::expand(&text).ok().map(|names| names.len() as u64));
    }

    #[test]
    fn no_damage_to_real_output_panics_anything(edits in edits()) {
        let pieces = Regex::new(r"[0-9]+|[(\[@:,]").unwrap();
        let text_of = |part| mangled(&real(part), &pieces, &edits);
        report_on(parsed(text_of));
        let context = Context { config: Default::default(), queue_format: queue_format() };
        for query in Query::CORE {
            (definition(query).hide_names)(&text_of(query), &context, &mut Pseudonyms::default());
        }
    }

    #[test]
    fn no_number_in_a_document_panics_anything(edits in vec((any::<Index>(), select(&["0", "65535", "4294967295", "18446744073709551615"][..])), 1..8)) {
        let json = written(&Analysis::new(parsed(real)));
        let edits: Vec<_> = edits.iter().map(|(at, number)| (*at, format!("\":{number}"))).collect();
        let edits: Vec<_> = edits.iter().map(|(at, new)| (*at, new.as_str())).collect();
        if let Ok(stored) = document::parse(&mangled(&json, &Regex::new("\":[0-9]+").unwrap(), &edits)) {
            report_on(stored.snapshot);
        }
    }

    #[test]
    fn the_classes_sum_to_the_total_and_a_document_keeps_them(keys in vec(any_node(), 1..6)) {
        let text: String = keys.iter().enumerate().map(|(index, keys)| node(&format!("n{index}"), keys) + "\n").collect();
        let snapshot = parsed(|part| if part == Query::Nodes { text.clone() } else { String::new() });
        prop_assert_eq!(snapshot.nodes.len(), keys.len());
        let json = report_on(snapshot);
        prop_assert_eq!(report_on(document::parse(&json).unwrap().snapshot), json);
    }

    #[test]
    fn hostlists_round_trip(names in vec("(n|gpu-|r1_n|a_b-)(0{0,2}[0-9]|[19][019]|9[89]|10[01])?", 0..30)) {
        let list = hostlist::fold(names.iter().map(String::as_str));
        prop_assert_eq!(hostlist::expand(&list).unwrap(), names);
    }
}
