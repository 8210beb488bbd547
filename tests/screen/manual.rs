//! The manual's pictures, its animation and its key table come from the real renderer and the real table.
//! `INSTA_UPDATE=always cargo test` rewrites them.

use std::fs;

use slurmfrag::{
    analysis::Analysis,
    history::Collector,
    tui::{
        Event, Logged,
        keys::{BINDINGS, When},
    },
};

use crate::{
    animation::Animation,
    rig::{BUSY, Rig, demo},
    support::{assert_has, in_project, keep_current},
    svg::{DARK, LIGHT, picture},
};

/// A dashboard on the demo that has been open for five minutes, and has two days of log.
fn dashboard() -> Rig {
    let mut collector = Collector::default();
    for back in 0..96 {
        collector.add(&Analysis::new(demo(BUSY - back * 1800)), 1800.0);
    }
    let series = collector
        .finish()
        .tracks
        .into_iter()
        .map(|(partition, track)| (partition, track.series))
        .collect();
    let mut rig = Rig::new(demo(BUSY - 15 * 20));
    for back in (0..20).rev() {
        rig.poll(demo(BUSY - back * 15));
    }
    // This takes down the banners of the jobs that have started meanwhile.
    rig.press("\x1b");
    rig.send(Event::LogRead(Some(Logged {
        place: "the demo's simulated history".into(),
        series,
        ..Logged::default()
    })));
    rig
}

#[test]
fn the_pictures_are_current() {
    let mut rig = dashboard();
    for (name, (width, height), keys, theme) in [
        ("nodes", (160, 45), "", DARK),
        ("jobs", (160, 28), "3", DARK),
        ("trends", (160, 45), "5", DARK),
        ("scheduler", (160, 45), "4", DARK),
        ("timeline", (160, 42), "6", DARK),
        ("mine", (160, 28), "7↓↓↓↓", DARK),
        ("map", (160, 45), "2←", DARK),
        ("80x24", (80, 24), "→1T\x1b", LIGHT),
        ("60x15", (60, 15), "", LIGHT),
        (
            "fit",
            (120, 36),
            "f--gres=gpu:h100:8 -c 64 --mem=900G -t 12:00:00",
            LIGHT,
        ),
    ] {
        let buffer = rig.resize(width, height).press(keys).buffer();
        keep_current(
            &format!("assets/pictures/{name}.svg"),
            &picture(&buffer, &theme),
        );
    }
}

/// One step of the README's animation.
struct Step {
    /// The keys to press. Each part gets a short frame of its own, as if it were being typed.
    keys: &'static [&'static str],
    caption: &'static str,
    /// What the screen must then show, so that the caption stays true.
    shows: &'static str,
}

const TYPING_MILLISECONDS: u32 = 450;
const READING_MILLISECONDS: u32 = 4000;

const TOUR: [Step; 6] = [
    Step {
        keys: &[""],
        caption: "Which idle GPUs can a job really get?",
        shows: "idle GPUs are usable",
    },
    Step {
        keys: &[
            "f",
            "--gres=gpu:h100:4",
            " -c 64",
            " --mem=600G",
            " -t 5:00:00",
        ],
        caption: "f: would my job start now? If not, what would?",
        shows: "start now",
    },
    Step {
        keys: &["\x1b7", "↓↓", "↓↓", "↓↓", "↓"],
        caption: "7: why does my job wait, and when will it start?",
        shows: "Cause",
    },
    Step {
        keys: &["3"],
        caption: "3: which jobs strand GPUs?",
        shows: "strands",
    },
    Step {
        keys: &["6"],
        caption: "6: when do GPUs come free?",
        shows: "h100-01",
    },
    Step {
        keys: &["2"],
        caption: "2: the whole partition at a glance",
        shows: "h100-01",
    },
];

#[test]
fn the_animation_is_current() {
    let mut rig = dashboard();
    rig.resize(124, 36);
    let mut animation = Animation::new(DARK);
    for step in TOUR {
        let (last, earlier) = step.keys.split_last().unwrap();
        for keys in earlier {
            animation.show(rig.press(keys).buffer(), step.caption, TYPING_MILLISECONDS);
        }
        animation.show(rig.press(last).buffer(), step.caption, READING_MILLISECONDS);
        assert_has(&rig.screen(), &[step.shows]);
    }
    keep_current("assets/pictures/tour.svg", &animation.to_svg());
}

#[test]
fn the_key_table_is_current() {
    let row = |binding: &slurmfrag::tui::keys::Binding| {
        let only = match binding.when {
            When::Always => "",
            When::Live => " (live only)",
            When::Replay => " (replay only)",
        };
        format!("| `{}` | {}{only} |\n", binding.label, binding.help)
    };
    let heading = "| Key | Does |\n|---|---|\n";
    let page = fs::read_to_string(in_project("docs/screen.md")).unwrap();
    let (before, rest) = page.split_once(heading).unwrap();
    let after = rest.find("\n\n").map_or("", |end| &rest[end + 1..]);
    keep_current(
        "docs/screen.md",
        &format!(
            "{before}{heading}{}{after}",
            BINDINGS.iter().map(row).collect::<String>()
        ),
    );
}

#[test]
fn the_readme_names_only_keys_that_exist() {
    let readme = fs::read_to_string(in_project("README.md")).unwrap();
    let section = readme
        .split("## Keys")
        .nth(1)
        .unwrap()
        .split("\n## ")
        .next()
        .unwrap();
    let keys: Vec<&str> = section.split('`').skip(1).step_by(2).collect();
    assert!(keys.len() > 8);
    for key in keys {
        assert!(BINDINGS.iter().any(|binding| binding.label == key), "{key}");
    }
}
