//! What each view has to say about the small cluster.

use slurmfrag::{
    model::{Mebibytes, Snapshot},
    tui::Event,
};

use crate::{
    rig::{BUSY, Rig, demo, small_cluster},
    support::{assert_has, assert_lacks, place_of, words},
};

/// The words of the first line that has `text`, from there to the edge of its pane.
#[track_caller]
fn row(screen: &str, text: &str) -> String {
    let Some((_, rest)) = screen.split_once(text) else {
        panic!("no {text:?} in\n{screen}");
    };
    words(rest.split(['│', '\n']).next().unwrap()).join(" ")
}

#[test]
fn usable_gpus_with_hardly_any_memory_are_flagged_and_listed_later() {
    let mut snapshot = small_cluster();
    let node = snapshot
        .nodes
        .iter_mut()
        .find(|node| node.name == "a100-02")
        .unwrap();
    node.memory_allocated = node.memory - Mebibytes::from_gib(25);
    let screen = Rig::new(snapshot).resize(180, 40).screen();
    assert_has(
        &row(&screen, "│ a100-02"),
        &["□ □ □ □ □", "only 25G for 5 GPUs"],
    );
    assert!(place_of(&screen, "│ h200-01").1 < place_of(&screen, "│ a100-02").1);
}

#[test]
fn nodes_can_be_sorted_by_when_they_are_empty() {
    let screen = Rig::new(small_cluster())
        .resize(80, 24)
        .press("ssssss")
        .screen();
    assert_has(&screen, &["sorted by when empty", "EMPTY IN", "▸a100-04"]);
}

#[test]
fn slices_are_called_slices_and_a_maintenance_is_announced() {
    let mut rig = Rig::new(small_cluster());
    assert_has(&rig.screen(), &["Maintenance in 3d"]);
    assert_has(&rig.press("→→").screen(), &["MIG slices", "a100_1g.10gb"]);
}

#[test]
fn jobs_are_grouped_by_user_and_a_group_opens() {
    let mut rig = Rig::new(small_cluster());
    let screen = rig.resize(160, 30).press("3b").screen();
    assert_has(&screen, &["USER", "STRANDS", "root (you)"]);
    // The columns are running jobs, GPUs, CPUs, memory, stranded GPUs and waiting jobs.
    assert_has(&row(&screen, "bin  "), &["1 3 16 1000G 5 1"]);
    let screen = rig.press("/games\n\n").screen();
    assert_has(&screen, &["user games", "strands 6 GPUs"]);
    assert_lacks(&screen, &["big-run"]);
}

#[test]
fn jobs_are_filtered_by_account_and_qos() {
    let mut rig = Rig::new(demo(BUSY));
    let screen = rig.resize(160, 30).press("3z/account:vision").screen();
    assert_has(&screen, &["ACCOUNT", "QOS", " vision "]);
    assert_lacks(&screen, &[" nlp ", " chemistry "]);
    assert_has(&rig.press(" qos:norm").screen(), &["No job matches"]);
    assert_has(&rig.press("al").screen(), &[" vision "]);
}

#[test]
fn the_timeline_tells_when_gpus_come_free_and_where_a_request_lands() {
    let mut rig = Rig::new(small_cluster());
    let screen = rig.resize(160, 40).press("6").screen();
    assert!(row(&screen, "GPUs free").starts_with("7 "), "{screen}");
    assert!(
        row(&screen, "4 GPUs  ").starts_with("now on h200-02"),
        "{screen}"
    );
    assert!(row(&screen, " 8 GPUs  ").starts_with("in "), "{screen}");
    assert_has(&screen, &["11 big-run", "drained: GPU 3 fell off the bus"]);
    assert_lacks(&screen, &["× upgrade"]);
    assert_has(&rig.press("---").screen(), &["the next 7 days", "×××"]);
    let screen = rig.press("++++f--gres=gpu:4 -t 60").screen();
    assert_has(&row(&screen, "h200-02★"), &["★"]);
}

#[test]
fn the_timeline_frees_nothing_that_hidden_jobs_hold() {
    let snapshot = Snapshot {
        jobs: Some(Vec::new()),
        queue_is_partial: true,
        ..small_cluster()
    };
    let screen = Rig::new(snapshot).resize(160, 40).press("6").screen();
    assert!(
        row(&screen, "GPUs free").split(' ').all(|free| free == "7"),
        "{screen}"
    );
    assert_has(&row(&screen, " 8 GPUs  "), &["not in sight"]);
}

#[test]
fn the_scheduler_view_leads_with_gauges() {
    let screen = Rig::new(small_cluster()).press("4").screen();
    assert_has(&row(&screen, "Server threads"), &["6 200"]);
}

#[test]
fn a_floating_reservation_is_neither_announced_nor_drawn() {
    let mut snapshot = small_cluster();
    for reservation in snapshot.reservations.iter_mut().flatten() {
        reservation.flags.push("TIME_FLOAT".into());
    }
    let mut rig = Rig::new(snapshot);
    assert_lacks(&rig.resize(160, 40).screen(), &["Maintenance"]);
    let screen = rig.press("6---").screen();
    assert_lacks(&row(&screen, "│ h200-01"), &["×"]);
}

#[test]
fn a_job_that_is_next_on_many_nodes_is_told_of_once() {
    let screen = Rig::new(demo(BUSY)).resize(200, 50).screen();
    assert_has(
        &screen,
        &["(ddp-scaling) is planned in ", " of these nodes"],
    );
    let id = row(&screen, "╰ Job ");
    let id = id.split(' ').next().unwrap();
    assert_lacks(
        &screen,
        &[&format!("job {id} planned"), &format!("job {id} next")],
    );
}

#[test]
fn a_start_is_called_planned_and_no_time_is_marked_as_an_estimate() {
    let mut rig = Rig::new(small_cluster());
    assert_has(
        &rig.resize(160, 45).screen(),
        &["PLANNED ", "planned: if jobs use their whole time limits"],
    );
    for keys in ["1", "3G↑↑", "6", "7↓↓"] {
        assert_lacks(&rig.press(keys).screen(), &["in ≈", "estimated"]);
    }
}

#[test]
fn mine_keeps_a_start_at_every_width_and_under_the_fit_panel() {
    let mut rig = Rig::new(small_cluster());
    for keys in ["7", "f"] {
        rig.press(keys);
        for width in (60..=200).step_by(10) {
            assert_has(&rig.resize(width, 24).screen(), &["planned in 11h58m"]);
        }
    }
}

#[test]
fn those_who_strand_are_ranked_by_all_their_jobs() {
    let mut snapshot = small_cluster();
    let screen = Rig::new(snapshot.clone()).resize(80, 24).screen();
    assert!(place_of(&screen, "│ games ").1 < place_of(&screen, "│ bin ").1);
    let mut jobs = snapshot.jobs.iter_mut().flatten();
    jobs.find(|job| job.id == 3).unwrap().user = "bin".into();
    let screen = Rig::new(snapshot).resize(80, 24).screen();
    assert_eq!(row(&screen, "│ bin "), "11 GPUs");
}

#[test]
fn the_sidebar_lists_all_of_the_viewers_jobs_where_it_has_room() {
    let mut snapshot = demo(BUSY);
    let viewer = snapshot.viewer.clone().unwrap().user;
    for job in snapshot.jobs.iter_mut().flatten().take(12) {
        job.user = viewer.clone();
    }
    let mut rig = Rig::new(snapshot);
    assert_has(&rig.resize(120, 36).screen(), &["7 shows all"]);
    assert_lacks(&rig.resize(200, 70).screen(), &["7 shows all"]);
}

#[test]
fn trends_says_why_its_charts_are_nearly_empty() {
    let mut rig = Rig::new(small_cluster());
    assert_has(
        &rig.press("5").screen(),
        &["Reading the last 7 days", "short of CPUs or memory"],
    );
    assert_has(
        &rig.send(Event::LogRead(None)).screen(),
        &["with a value every 15s"],
    );
}

#[test]
fn a_small_map_of_dots_has_its_legend() {
    let screen = Rig::new(demo(BUSY)).resize(60, 15).press("2").screen();
    assert_has(&screen, &["partly usable"]);
}
