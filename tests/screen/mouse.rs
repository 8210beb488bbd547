//! What the mouse does, and that it is given back.

use slurmfrag::tui::Pointer;

use crate::{
    rig::{Rig, small_cluster},
    support::{Home, assert_has, assert_lacks, fake::Fake, terminal::Terminal, wait_until},
};

#[test]
fn a_click_picks_a_tab_a_partition_or_a_row_and_a_second_opens_it() {
    let mut rig = Rig::new(small_cluster());
    let screen = rig.point_at("gpu-short", Pointer::Click).screen();
    assert_has(&screen, &["gpu-short · 7 of 26"]);
    let screen = rig.point_at("a100-02", Pointer::Click).screen();
    assert_has(&screen, &["▸a100-02", "Job 2 (bin) strands 5 GPUs"]);
    assert_has(
        &rig.point_at("▸a100-02", Pointer::Click).screen(),
        &["esc back"],
    );
    let screen = rig.point_at("7 Mine", Pointer::Click).screen();
    assert_has(&screen, &["Your jobs"]);
    assert_lacks(&screen, &["esc back"]);
}

#[test]
fn the_wheel_moves_in_the_pane_that_it_is_over() {
    let mut rig = Rig::new(small_cluster());
    let screen = rig.point_at("parked", Pointer::Wheel(1)).screen();
    assert_has(&screen, &["▸12_[0-19]", "▸gpu "]);
}

#[test]
fn a_key_releases_the_mouse_and_takes_it_again() {
    let home = Home::new();
    let mut terminal = Terminal::open(&home, &["--demo"]);
    terminal.click("bigmem").wait_for("bigmem · ");
    terminal.press("M").wait_for("the mouse is released");
    assert!(!terminal.reports_mouse());
    terminal.press("M");
    wait_until("the mouse to be taken", || terminal.reports_mouse());
}

#[test]
fn the_flag_and_the_config_key_leave_the_mouse_alone() {
    for (config, flags) in [
        ("", &["--demo", "--no-mouse"][..]),
        ("mouse: no", &["--demo"]),
    ] {
        let home = Home::new();
        home.write("slurmfrag.yaml", config);
        let terminal = Terminal::open(&home, flags);
        terminal.wait_for("Queue");
        assert!(!terminal.reports_mouse());
    }
}

#[test]
fn a_copy_reaches_the_terminal_as_osc_52() {
    let fake = Fake::new();
    let mut terminal = Terminal::open(&fake.home, &[]);
    terminal.wait_for("7 of 26");
    terminal.press("y").wait_for("copied h200-02");
    assert_has(
        &String::from_utf8_lossy(&terminal.bytes()),
        &["\x1b]52;c;aDIwMC0wMg=="],
    );
}
