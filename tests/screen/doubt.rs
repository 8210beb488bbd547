//! The pinned request rings the bell only on sound data.

use slurmfrag::{
    model::{Gap, Query, Snapshot, SourceStatus},
    tui::{Effect, Event},
};

use crate::{
    rig::{Rig, small_cluster},
    support::{assert_has, assert_lacks},
};

/// Pins a request that starts now on the small cluster.
const PIN: &str = "f-p small-gpu --gres=gpu:1 -t 10\n";
const GOOD_NEWS: &str = "Your job would start now";

fn without_queue(gap: Gap) -> Snapshot {
    let mut snapshot = small_cluster();
    snapshot.jobs = None;
    let status = SourceStatus {
        error: Some("timed out".into()),
        gap: Some(gap),
        ..SourceStatus::default()
    };
    snapshot.sources.insert(Query::Queue, status);
    snapshot
}

/// The small cluster a poll later, when the slow queries are not read.
fn with_cached_slow_queries() -> Snapshot {
    let mut snapshot = small_cluster();
    snapshot.taken = snapshot.taken.plus(15);
    snapshot
}

#[test]
fn a_failed_query_gives_no_verdict_and_no_second_bell() {
    let mut rig = Rig::new(without_queue(Gap::Failed));
    assert_has(&rig.press(PIN).screen(), &["no answer without the queue"]);
    assert!(rig.effects.is_empty());
    assert_lacks(&rig.press("6").screen(), &["unclaimed"]);

    assert_has(&rig.poll(small_cluster()).screen(), &[GOOD_NEWS]);
    assert_lacks(&rig.poll(without_queue(Gap::Failed)).screen(), &[GOOD_NEWS]);
    assert_has(&rig.poll(small_cluster()).screen(), &[GOOD_NEWS]);
    assert!(matches!(rig.effects[..], [Effect::Bell]));
}

#[test]
fn a_part_that_the_source_never_has_is_a_caveat_in_the_banner() {
    let mut rig = Rig::new(without_queue(Gap::NotInSource));
    assert_has(
        &rig.press(PIN).screen(),
        &[GOOD_NEWS, "caveat: the queue is unknown"],
    );
}

#[test]
fn the_slow_queries_are_read_again_before_the_bell() {
    let mut rig = Rig::new(with_cached_slow_queries());
    assert_lacks(&rig.press(PIN).screen(), &[GOOD_NEWS]);
    assert!(matches!(rig.effects[..], [Effect::Refresh]));

    rig.poll(small_cluster()).poll(with_cached_slow_queries());
    assert_has(&rig.screen(), &[GOOD_NEWS]);
    assert!(matches!(rig.effects[..], [Effect::Refresh, Effect::Bell]));
}

#[test]
fn old_data_states_its_age_and_rings_no_bell() {
    let mut rig = Rig::new(small_cluster());
    rig.send(Event::Tick(small_cluster().taken.plus(600)));
    let screen = rig.press(PIN).screen();
    assert_has(&screen, &["the data is 10m old"]);
    assert_lacks(&screen, &[GOOD_NEWS]);
    assert!(rig.effects.is_empty());
}
