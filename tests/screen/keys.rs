//! What the keys do.

use std::sync::Arc;

use slurmfrag::{
    analysis::Analysis,
    capacity::trend::Point,
    config::Theme,
    model::{Mebibytes, Snapshot, Time},
    tui::{App, Effect, Event, Logged, WantedLog, keys, run::effects},
};

use crate::{
    rig::{BUSY, Rig, demo, small_cluster},
    support::{assert_has, assert_lacks},
};

/// The names in the node pane, top to bottom.
fn nodes(rig: &mut Rig) -> String {
    let name = regex::Regex::new(r"│[ ▸]([a-z0-9]+-0\d)★? +[●■▣▨□× ]+ [ah]\d00 ").unwrap();
    name.captures_iter(&rig.screen())
        .map(|found| found[1].to_owned())
        .collect::<Vec<_>>()
        .join(" ")
}

/// The small cluster with nothing on `node`, and nobody waiting.
fn with_empty(node: &str) -> Snapshot {
    let mut snapshot = small_cluster();
    snapshot
        .jobs
        .as_mut()
        .unwrap()
        .retain(|job| !job.is_pending() && job.nodes.as_deref() != Some(node));
    let node = snapshot
        .nodes
        .iter_mut()
        .find(|known| known.name == node)
        .unwrap();
    (node.cpus_allocated, node.memory_allocated, node.gpus_used) = (0, Mebibytes::ZERO, Some(0));
    node.gres.iter_mut().for_each(|gres| gres.used = Some(0));
    snapshot
}

#[test]
fn it_opens_on_the_default_partition_or_the_one_named() {
    assert_has(&Rig::new(small_cluster()).screen(), &["▸gpu "]);
    assert_has(
        &Rig::empty(Theme::default(), Some("cpu"))
            .poll(small_cluster())
            .screen(),
        &["▸cpu "],
    );
    let mut rig = Rig::empty(Theme::default(), Some("gpus"));
    assert!(matches!(
        rig.poll(small_cluster()).effects[..],
        [Effect::Refuse(_)]
    ));
}

#[test]
fn arrows_switch_partition_without_asking_slurm() {
    let mut rig = Rig::new(small_cluster());
    assert_has(&rig.press("↓↓").screen(), &["small-gpu · 7 of 7 idle GPUs"]);
    assert_has(
        &rig.press("\t←←←").screen(),
        &["whole cluster · 14 of 33 idle GPUs"],
    );
    assert_has(
        &rig.press("←").screen(),
        &["▸closed", "The partition is down"],
    );
    assert!(rig.effects.is_empty());
}

#[test]
fn nodes_with_most_usable_are_first_and_can_be_sorted_and_filtered() {
    let mut rig = Rig::new(small_cluster());
    assert_eq!(
        nodes(&mut rig),
        "h200-02 h200-01 a100-03 a100-02 a100-01 a100-04"
    );
    assert_eq!(
        nodes(rig.press("sS")),
        "h200-02 h200-01 a100-04 a100-03 a100-02 a100-01"
    );
    assert_eq!(nodes(rig.press("S/H200\n")), "h200-01 h200-02");
    assert_eq!(nodes(rig.press("\x1b/drain")), "a100-04");
    assert_eq!(nodes(rig.press("\x1b/a100 strand")), "a100-02 a100-03");
    assert_eq!(nodes(rig.press("\x1b/a100-0[1,4]")), "a100-01 a100-04");
    assert_has(&rig.press("q").screen(), &["No node matches"]);
    assert!(rig.effects.is_empty());
}

#[test]
fn the_selection_follows_its_node_when_a_refresh_reorders_them() {
    let mut rig = Rig::new(small_cluster());
    rig.press("\t↓").poll(with_empty("a100-01"));
    assert!(nodes(&mut rig).starts_with("a100-01 h200-02 h200-01"));
    assert_has(&rig.screen(), &["▸h200-01"]);
}

#[test]
fn the_jobs_view_filters_and_keeps_to_ones_own() {
    let mut rig = Rig::new(small_cluster());
    let screen = rig.resize(180, 30).press("3").screen();
    assert_has(&screen, &["▸3 ", "should ask for 32 CPUs"]);
    assert_has(&rig.press("/pending").screen(), &["▸11 "]);
    let screen = rig.press("\nm\n").screen();
    assert_has(
        &screen,
        &["Job 12_[0-19] · sweep · you", "no node has 6", "job 11"],
    );
}

#[test]
fn the_maps_cursor_opens_the_node() {
    let mut rig = Rig::new(small_cluster());
    assert_has(&rig.press("2l").screen(), &["▸a100-02", "strands 5 GPUs"]);
    assert_has(&rig.press("G\n").screen(), &["╭ h200-02 ", "THEN IDLE"]);
}

#[test]
fn fit_answers_while_typing_and_marks_the_nodes() {
    let mut rig = Rig::new(small_cluster());
    assert_has(
        &rig.press("f-t 60 --gres=gpu:4").screen(),
        &["now in gpu", "h200-02★"],
    );
    assert!(!rig.press("\x089").screen().contains("h200-02★"));
    assert_has(&rig.screen(), &["never in gpu"]);
    assert_has(
        &rig.press(" --nonsense\n").screen(),
        &["Would it start?", "no option --nonsense"],
    );
}

#[test]
fn a_reply_to_an_outdated_question_is_dropped() {
    let mut rig = Rig::new(small_cluster());
    rig.press("f--gres=gpu:");
    let Some(Effect::Judge(outdated)) = rig.app.update(Event::Paste("1".into())).pop() else {
        panic!()
    };
    assert_has(
        &rig.press("0").send(effects::judge(outdated)).screen(),
        &["never in gpu"],
    );
}

#[test]
fn a_pinned_request_rings_once_when_it_comes_to_fit() {
    let mut rig = Rig::new(small_cluster());
    assert_has(
        &rig.press("f--gres=gpu:8\n").poll(small_cluster()).screen(),
        &["Pinned", "later in gpu"],
    );
    assert!(rig.effects.is_empty());
    assert_has(
        &rig.poll(with_empty("a100-01")).screen(),
        &["Your job would start now", "a100-01★"],
    );
    assert!(matches!(
        rig.poll(with_empty("a100-01")).effects[..],
        [Effect::Bell]
    ));
    assert!(!rig.press("p").screen().contains("Your job"));
}

#[test]
fn a_pinned_request_with_a_hold_is_not_said_to_start() {
    let mut rig = Rig::new(small_cluster());
    let screen = rig
        .press("f--gres=gpu:8 --hold\n")
        .poll(with_empty("a100-01"))
        .screen();
    assert_has(&screen, &["Your job has room now", "once its hold"]);
}

#[test]
fn the_scheduler_view_has_no_partition_to_switch() {
    let mut rig = Rig::new(small_cluster());
    let before = rig.screen();
    assert_eq!(rig.press("4→1").screen(), before);
}

#[test]
fn help_has_every_key_and_the_rpc_rate() {
    let screen = Rig::new(small_cluster())
        .resize(120, 70)
        .press("?")
        .screen();
    assert_has(
        &screen,
        &keys::active(false)
            .map(|binding| binding.help)
            .collect::<Vec<_>>(),
    );
    assert_has(&screen, &["22 RPCs a minute"]);
}

#[test]
fn trends_start_with_the_dashboard_where_there_is_no_log() {
    let mut rig = Rig::new(demo(BUSY));
    assert!(matches!(
        rig.poll(demo(BUSY + 15)).press("5").effects[..],
        [Effect::ReadLog(WantedLog {
            cluster: Some(_),
            ..
        })]
    ));
    assert_has(
        &rig.send(Event::LogRead(None)).screen(),
        &["since the dashboard opened", "Usable GPUs", "15:26"],
    );
}

#[test]
fn trends_read_the_log_again_only_for_a_partition_that_was_left_out() {
    let snapshot = demo(BUSY);
    let third = Some(snapshot.partitions[2].name.clone());
    let mut rig = Rig::new(snapshot);
    rig.press("5").effects.clear();
    rig.send(Event::LogRead(Some(Logged {
        left_out: [third.clone()].into(),
        ..Logged::default()
    })));
    assert!(rig.press("→").effects.is_empty());
    assert!(matches!(
        &rig.press("→").effects[..],
        [Effect::ReadLog(wanted)] if wanted.partition == third
    ));
    assert_has(&rig.screen(), &["Reading the last 7 days"]);
}

#[test]
fn a_replay_steps_jumps_and_plays_to_its_end() {
    let time = |place: usize| BUSY + place as i64 * 1200;
    let points = (0..10).map(|place| Point {
        at: Time::from_epoch(time(place)),
        step: 1200.0,
        ..Point::default()
    });
    let mut rig = Rig::empty(Theme::default(), None);
    rig.app = App::new(Theme::default(), None, Time::from_epoch(time(20)))
        .replaying(points.collect(), Logged::default());
    let arrive = |rig: &mut Rig| {
        let Some(Effect::LoadReplay(at)) = rig.effects.drain(..).next_back() else {
            panic!("no snapshot was asked for")
        };
        rig.send(Event::ReplayLoaded(
            at,
            Ok(Arc::new(Analysis::new(demo(time(at))))),
        ))
        .screen()
    };
    assert_has(
        &arrive(rig.resize(120, 36).press(",,")),
        &["REPLAY", "17:50:00", "8/10", "paused"],
    );
    assert_has(&arrive(rig.press("<")), &["16:50:00", "5/10"]);
    assert_has(&arrive(rig.press("[")), &["15:30:00", "1/10"]);
    assert_has(&arrive(rig.press("}, ")), &["9/10", "playing"]);
    assert_has(
        &arrive(rig.send(Event::Tick(Time::from_epoch(time(20))))),
        &["10/10"],
    );
    assert_has(
        &rig.send(Event::Tick(Time::from_epoch(time(20)))).screen(),
        &["paused"],
    );
}

#[test]
fn random_keys_sizes_and_snapshots_leave_it_answering() {
    let (mut random, mut rig) = (
        fastrand::Rng::with_seed(7),
        Rig::empty(Theme::default(), None),
    );
    let snapshots = [
        small_cluster(),
        demo(BUSY),
        Snapshot::default(),
        Snapshot {
            jobs: None,
            ..small_cluster()
        },
    ];
    let keys: Vec<char> = "1234567bzy+TM←→↑↓⇟\t\n\x1b\x1b\x1b\x08/sSmfpthlgG?-界 "
        .chars()
        .collect();
    for _ in 0..1000 {
        match random.u8(..20) {
            0 => rig.poll(random.choice(&snapshots).unwrap().clone()),
            1 => rig.resize(random.u16(..170), random.u16(..50)),
            _ => rig.press(&random.choice(&keys).unwrap().to_string()),
        };
    }
    assert!(matches!(
        rig.press("\x1b\x1bq").effects.last(),
        Some(Effect::Quit)
    ));
}

#[test]
fn the_filter_narrows_the_pane_that_has_the_focus() {
    let mut rig = Rig::new(small_cluster());
    let screen = rig.press("\t\t/you\n").screen();
    assert!(
        screen.contains("sweep") && !screen.contains("parked"),
        "{screen}"
    );
    assert_eq!(nodes(&mut rig).split(' ').count(), 6);
    assert_eq!(nodes(rig.press("1/games")), "a100-03");
    assert_eq!(nodes(rig.press("\x1b/a100-01,h200-01")), "h200-01 a100-01");
}

#[test]
fn a_tall_narrow_pane_lists_the_queue_and_a_tiny_one_keeps_the_pinned_verdict() {
    let mut rig = Rig::new(small_cluster());
    assert_has(
        &rig.resize(45, 30).press("\t↓\n").screen(),
        &["Job 12_[0-19] · sweep · you"],
    );
    assert_has(
        &rig.resize(40, 10)
            .press("f--gres=gpu:8 -c 32 --mem=400G -t 7:00:00\n")
            .screen(),
        &["Pinned · later"],
    );
}

#[test]
fn a_request_typed_faster_than_it_is_judged_is_still_pinned() {
    let mut rig = Rig::new(small_cluster());
    assert_has(&rig.press("f-G").screen(), &["needs a value"]);
    rig.app.update(Event::Paste(" 8".into()));
    assert_has(&rig.press("\n").screen(), &["Pinned"]);
}

#[test]
fn the_fit_panel_completes_names_and_recalls_earlier_requests() {
    let mut rig = Rig::new(small_cluster());
    assert_has(&rig.press("f-p sm\t").screen(), &["▸ -p small-gpu "]);
    assert_has(
        &rig.press(" --gres=gpu:h\t").screen(),
        &["--gres=gpu:h200:"],
    );
    rig.press("1\x1bf").press(&"\x08".repeat(40));
    assert_has(
        &rig.press("-p g\t").screen(),
        &["▸ -p gpu ", "gpu  gpu-short"],
    );
    assert_has(
        &rig.press("↑").screen(),
        &["▸ -p small-gpu --gres=gpu:h200:1 "],
    );
    assert_has(&rig.press("↓").screen(), &["▸ -p gpu "]);
}

#[test]
fn y_copies_what_the_cursor_is_on() {
    let mut rig = Rig::new(small_cluster());
    assert_has(&rig.press("y3y").screen(), &["copied 3"]);
    let [Effect::Copy(node), Effect::Copy(job)] = &rig.effects[..] else {
        panic!("{:?}", rig.effects);
    };
    assert_eq!([node, job], ["h200-02", "3"]);
}

#[test]
fn z_gives_the_screen_to_the_focused_pane() {
    let mut rig = Rig::new(small_cluster());
    let before = rig.press("\t").screen();
    let zoomed = rig.press("z").screen();
    assert_has(&zoomed, &["h200-02"]);
    assert_lacks(&zoomed, &["Partitions", "Queue"]);
    assert_eq!(rig.press("z").screen(), before);
    assert_has(&rig.press("1z").screen(), &["MAX TIME", "small-gpu"]);
}
