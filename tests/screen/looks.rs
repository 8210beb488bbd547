//! What the screen shows.

use std::{sync::Arc, time::Duration};

use insta::assert_snapshot;
use ratatui::style::Color;
use slurmfrag::{
    analysis::{Analysis, Failure, Feed},
    config::{Theme, ThemeName},
    model::{Node, Snapshot},
    tui::{Effect, Event},
};

use crate::{
    rig::{BUSY, Rig, demo, saved, small_cluster},
    support::{Home, assert_has, in_project},
};

#[test]
fn the_nodes_view_at_three_sizes() {
    let mut rig = Rig::new(small_cluster());
    for (width, height) in [(160, 45), (80, 24), (60, 15), (40, 10)] {
        assert_snapshot!(
            format!("nodes-{width}x{height}"),
            rig.resize(width, height).screen()
        );
    }
}

#[test]
fn the_other_views_at_80x24() {
    for (name, keys) in [
        ("map", "2"),
        ("jobs", "3"),
        ("scheduler", "4"),
        ("timeline", "6"),
        ("mine", "7"),
        ("node", "\t↓↓↓\n"),
        ("why", "\t\t↓\n"),
    ] {
        assert_snapshot!(
            name,
            Rig::new(small_cluster())
                .resize(80, 24)
                .press(keys)
                .screen()
        );
    }
}

#[test]
fn ascii_without_colour_still_tells_the_classes_apart() {
    let mut theme = Theme::default();
    (theme.ascii, theme.color) = (true, false);
    let mut rig = Rig::empty(theme, None);
    assert_has(
        &rig.poll(small_cluster()).resize(80, 24).screen(),
        &["# # # ! ! ! ! !", "o o o o", "x x x x x x x x"],
    );
    for keys in ["1", "2", "3", "4", "5", "6", "7", "?", "\x1bf-G 9"] {
        let buffer = rig.press(keys).buffer();
        assert!(
            buffer.content.iter().all(|cell| cell.symbol().is_ascii()
                && cell.fg == Color::Reset
                && cell.bg == Color::Reset),
            "{keys}"
        );
    }
}

#[test]
fn a_partition_without_gpus_has_no_gpu_pane() {
    let screen = Rig::new(small_cluster()).press("→→→").screen();
    assert_has(
        &screen,
        &[
            "cpu · 142 of 208 idle CPUs are usable",
            "CPU 35%",
            "down: bad DIMM",
        ],
    );
    assert!(
        !screen.contains(" GPU 0") && !screen.contains("Usable GPUs"),
        "{screen}"
    );
}

#[test]
fn a_failed_poll_keeps_the_figures_and_says_why_at_every_size() {
    let mut rig = Rig::new(small_cluster());
    rig.feed.failure = Some(Failure {
        cause: "no controller".into(),
        count: 2,
    });
    rig.feed.polling.as_mut().unwrap().pause = Duration::from_secs(60);
    rig.send(Event::Feed(rig.feed.clone()));
    for (width, height) in [(160, 45), (80, 24), (40, 10)] {
        let screen = rig.resize(width, height).screen();
        assert_has(
            &screen,
            &[
                "stale, 4s ago",
                "stale: no controller",
                "backing off",
                "7 of 26",
            ],
        );
    }
    assert!(!rig.poll(small_cluster()).screen().contains("stale"));
}

#[test]
fn what_a_bare_node_list_does_not_say_is_unknown() {
    let home = Home::new();
    let list = "NodeName=g1 CPUAlloc=4 CPUTot=8 Gres=gpu:4 RealMemory=9000 AllocMem=0 State=MIXED Partitions=a\n";
    let mut rig = Rig::new(saved(&home.write("nodes.txt", list)));
    assert_has(
        &rig.screen(),
        &["the use of all 4 GPUs is unknown", "?/4", "Queue · unknown"],
    );
    assert_has(
        &rig.press("3").screen(),
        &["Which jobs there are is unknown"],
    );
    assert_has(&rig.press("4").screen(), &["unknown: "]);
}

#[test]
fn a_hidden_queue_and_a_closed_door_are_marked() {
    let screen = Rig::new(Snapshot {
        queue_is_partial: true,
        ..demo(BUSY)
    })
    .press("←←")
    .screen();
    assert_has(
        &screen,
        &[
            "demo (simulated)",
            "the queue is partial",
            "no access",
            "You may not submit here",
        ],
    );
}

#[test]
fn a_jobs_name_is_harmless_text() {
    let mut snapshot = small_cluster();
    snapshot
        .jobs
        .iter_mut()
        .flatten()
        .for_each(|job| job.name = "a|\x1b[31m\n\u{202e}界".into());
    let mut rig = Rig::new(snapshot);
    for keys in ["", "\n", "3", "\n", "6", "7"] {
        let screen = rig.resize(200, 40).press(keys).screen();
        assert!(
            screen.contains("a|") && screen.lines().count() == 40,
            "{screen}"
        );
        assert!(!screen.contains(['\x1b', '\u{202e}']), "{screen}");
    }
}

#[test]
fn five_thousand_nodes_fit_one_map() {
    let mut snapshot = small_cluster();
    let copy = |index: usize| Node {
        name: format!("n{index:04}").into(),
        ..snapshot.nodes[index % 14].clone()
    };
    snapshot.nodes = (0..5000).map(copy).collect();
    let screen = Rig::new(snapshot).resize(200, 50).press("←2").screen();
    let is_cell = |c: &char| "□◧▨■×".contains(*c);
    let rows = screen.lines().filter_map(|line| line.rsplit('│').nth(1));
    let cells = rows
        .filter(|row| row.trim().chars().all(|c| is_cell(&c)))
        .flat_map(str::chars)
        .filter(is_cell);
    assert_eq!(cells.count(), 5000, "{screen}");
}

#[test]
fn every_view_draws_at_every_size() {
    let sizes = [0, 1, 2, 3, 5, 9, 17, 18, 19, 24];
    for keys in [
        "", "2", "3", "4", "5", "6", "6b", "7", "3b", "z", "?", "\n", "f-G 9", "/界", "f-G 1\n",
    ] {
        let mut rig = Rig::new(small_cluster());
        rig.press(keys);
        for width in [0, 1, 2, 3, 7, 12, 20, 39, 69, 70, 71, 300] {
            for height in sizes {
                let screen = rig.resize(width, height).screen();
                assert!(
                    width < 20 || height == 0 || screen.contains("4s ago"),
                    "{width}x{height} {keys:?}\n{screen}"
                );
            }
        }
    }
}

#[test]
fn the_whole_clusters_queue_counts_only_the_gpus_that_a_job_could_use() {
    let screen = Rig::new(small_cluster())
        .resize(200, 45)
        .press("←")
        .screen();
    assert_has(
        &screen,
        &[
            "14 of 33 idle GPUs",
            "it needs 16, and only 7 GPUs are usable",
        ],
    );
}

#[test]
fn a_nodes_detail_has_its_suspended_job() {
    let mut snapshot = small_cluster();
    let job = snapshot
        .jobs
        .iter_mut()
        .flatten()
        .find(|job| job.name == "eval")
        .unwrap();
    job.state.0 = "SUSPENDED".into();
    assert_has(
        &Rig::new(snapshot).press("\n").screen(),
        &["╭ h200-02", "eval", "suspended"],
    );
}

#[test]
fn the_configs_colours_and_symbols_win_in_every_theme() {
    let mut theme = Theme::default();
    theme.symbols.free = Some("+".into());
    theme.colors.usable = Some(anstyle::Ansi256Color(201).on_default());
    let mut rig = Rig::empty(theme, None);
    rig.poll(small_cluster());
    let mut stranded_colours = Vec::new();
    for _ in ThemeName::ALL {
        let buffer = rig.press("T").buffer();
        let colour_of = |symbol| {
            buffer
                .content
                .iter()
                .find(|cell| cell.symbol() == symbol)
                .unwrap()
                .fg
        };
        assert_eq!(colour_of("+"), Color::Indexed(201));
        stranded_colours.push(colour_of("▨"));
    }
    assert_ne!(stranded_colours[0], stranded_colours[3]);
}

#[test]
fn no_frame_runs_the_scheduler_model() {
    let analysis = Arc::new(Analysis::new(demo(BUSY)));
    let mut rig = Rig::empty(Theme::default(), None);
    rig.app.update(Event::Feed(Feed {
        analysis: Some(analysis.clone()),
        ..Feed::default()
    }));
    for key in "\t\n\n\t\n23G\n456b7G\n".chars() {
        rig.press_and_draw(key);
    }
    assert!(analysis.plan_if_ready().is_none());
}

#[test]
fn a_snapshot_whose_findings_never_come_is_shown_without_them() {
    let mut rig = Rig::new(small_cluster());
    let mut next = small_cluster();
    next.nodes.retain(|node| node.name != "h200-02");
    let taken = next.taken;
    rig.feed.analysis = Some(Arc::new(Analysis::new(next)));
    rig.app.update(Event::Feed(rig.feed.clone()));
    assert!(matches!(rig.app.inquire(), Some(Effect::Inquire(_))));
    assert_has(&rig.screen(), &["7 of 26"]);
    assert_has(&rig.send(Event::Tick(taken.plus(7))).screen(), &["3 of 22"]);
}

/// The rows inside each box of `screen`.
fn panes(screen: &str) -> Vec<Vec<String>> {
    let cells: Vec<Vec<char>> = screen.lines().map(|line| line.chars().collect()).collect();
    let mut panes = Vec::new();
    for (top, row) in cells.iter().enumerate() {
        for left in (0..row.len()).filter(|&column| row[column] == '╭') {
            let width = row[left..].iter().position(|cell| *cell == '╮').unwrap();
            let inside = cells[top + 1..].iter().take_while(|row| row[left] != '╰');
            panes.push(
                inside
                    .map(|row| row[left + 1..left + width].iter().collect())
                    .collect(),
            );
        }
    }
    panes
}

#[test]
fn no_text_is_cut_off_in_a_pane_that_has_an_empty_row() {
    let campus = saved(&in_project("tests/fixtures/campus-22.05"));
    for snapshot in [small_cluster(), campus, demo(BUSY)] {
        let mut rig = Rig::new(snapshot);
        for (width, height) in [(200, 50), (120, 36), (80, 24)] {
            for view in ["1", "2", "3", "4", "5", "6", "7"] {
                let screen = rig.resize(width, height).press(view).screen();
                let panes = panes(&screen);
                assert!(!panes.is_empty(), "{screen}");
                for pane in panes {
                    let is_cut = pane.iter().any(|row| row.contains('…'));
                    let has_empty_row = pane.last().is_some_and(|row| row.trim().is_empty());
                    assert!(!(is_cut && has_empty_row), "{screen}");
                }
            }
        }
    }
}
