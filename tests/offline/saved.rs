//! `--from` on pasted node lists, and on files that are something else.

use std::fs::File;

use regex::Regex;
use serde_json::Value;

use crate::{
    cluster::{small, small_text},
    support::{BINARY, Home, Ran, assert_has, assert_lacks, classes, utf16},
};

/// The small cluster's nodes as scontrol prints them without `-o`.
fn on_several_lines() -> String {
    let first_keys =
        "CPUAlloc|Gres|GresUsed|NodeAddr|OS|RealMemory|State|Partitions|AllocTRES|Reason";
    let line_start = Regex::new(&format!(" ({first_keys})=")).unwrap();
    let nodes = small_text("nodes.txt").replace('\n', "\n\n");
    line_start.replace_all(&nodes, "\n   $1=").into()
}

/// `text` as tmux copies it from a pane of `width` columns.
fn wrapped(text: &str, width: usize) -> String {
    let mut copied = String::new();
    for line in text.lines() {
        for row in line.as_bytes().chunks(width) {
            copied += str::from_utf8(row).unwrap().trim_end();
            copied += "\n";
        }
    }
    copied
}

/// The document that `--from` makes of a file with this `content`.
#[track_caller]
fn document_from(content: impl AsRef<[u8]>) -> Value {
    let home = Home::new();
    home.write("pasted.txt", content);
    home.json(&["--from", "pasted.txt"])
}

#[test]
fn a_pasted_node_list_gives_the_same_figures_however_it_was_saved() {
    let expected = document_from(small_text("nodes.txt"));
    assert_eq!(classes(&expected["summary"]["gpu"]), [60, 27, 14, 11, 8]);
    for text in [small_text("nodes.txt"), on_several_lines()] {
        let with_prompts = format!("[ann@login ~]$ scontrol -d show node\n{text}[ann@login ~]$ ");
        let with_no_break_spaces = text.replace("   ", "\u{a0} \u{a0}");
        for (form, bytes) in [
            ("plain", text.clone().into_bytes()),
            ("CRLF", text.replace('\n', "\r\n").into_bytes()),
            ("BOM", format!("\u{feff}{text}").into_bytes()),
            ("UTF-16", utf16(&text)),
            ("prompts", with_prompts.into_bytes()),
            ("fenced", format!("```\n{text}```\n").into_bytes()),
            ("no-break spaces", with_no_break_spaces.into_bytes()),
            ("no last newline", text.trim_end().into()),
        ] {
            assert_eq!(document_from(bytes)["nodes"], expected["nodes"], "{form}");
        }
    }
}

#[test]
fn lines_that_a_terminal_wrapped_are_joined_again() {
    let expected = document_from(small_text("nodes.txt"));
    for (text, width) in [
        (small_text("nodes.txt"), 80),
        (small_text("nodes.txt"), 157),
        (on_several_lines(), 60),
    ] {
        let document = document_from(wrapped(&text, width));
        assert_eq!(document["summary"], expected["summary"], "{width}");
    }
}

#[test]
fn a_node_list_comes_from_standard_input_with_the_rest_unknown() {
    let home = Home::new();
    let mut command = home.command(BINARY, &["--from", "-", "-p", "gpu"]);
    let ran = Ran::of(command.stdin(File::open(small("nodes.txt")).unwrap())).exits(0);
    assert_has(
        &ran.stdout,
        &["7 of 26 idle GPUs are usable", "Queue: unknown"],
    );
    home.run(&["--from", &small("nodes.txt"), "jobs"])
        .refuses(3, &["queue is unknown"]);
}

#[test]
fn an_empty_foreign_or_broken_file_exits_2_with_its_name_and_the_cause() {
    let home = Home::new();
    let document = home.run(&["--from", &small(""), "--json"]).stdout;
    let damaged = document.replace("\"cpus_allocated\": 64", "\"cpus_allocated\": -1");
    let cases: [(&[u8], &str); 10] = [
        (b"", "it is empty"),
        (b" \r\n", "it is empty"),
        (
            b"PARTITION AVAIL  TIMELIMIT\n",
            "it starts with `PARTITION AVAIL",
        ),
        (b"\x89PNG\r\n\x1a\n\0\0", "it lists no node"),
        (
            b"NodeName=n[1-4] CPUs=8 State=UNKNOWN\n",
            "as in slurm.conf",
        ),
        (b"NodeName=n1 Arch=x86_64\n", "it has no State"),
        (b"{\"name\": \"left-pad\"}", "not a slurmfrag document"),
        (b"\x1f\x8b\x08\0broken", "gzip data is damaged"),
        (&document.as_bytes()[..5000], "cut short"),
        (damaged.as_bytes(), "the document is damaged"),
    ];
    for (content, cause) in cases {
        home.write("odd.txt", content);
        home.run(&["--from", "odd.txt"])
            .refuses(2, &["odd.txt: ", cause]);
    }
}

#[test]
fn a_missing_file_or_a_folder_that_is_no_capture_exits_2() {
    let home = Home::new();
    home.run(&["--from", "absent.txt"])
        .refuses(2, &["absent.txt: No such file"]);
    home.run(&["--from", "."])
        .refuses(2, &["it has no nodes.txt"]);
}

#[test]
fn a_node_list_that_ends_inside_its_last_record_warns() {
    let home = Home::new();
    let text = small_text("nodes.txt");
    home.write("whole.txt", text.trim_end());
    let whole = home.run(&["--from", "whole.txt"]).exits(0);
    assert_lacks(&whole.stderr, &["skipped"]);

    let cut_at = text.rfind("Partitions=").unwrap() + "Partitions=cpu".len();
    home.write("cut.txt", &text[..cut_at]);
    assert_has(
        &home.run(&["--from", "cut.txt"]).exits(0).stderr,
        &["skipped 1 unreadable record", "cut short"],
    );
}

#[test]
fn sched_tells_why_a_capture_has_no_sdiag_output() {
    let home = Home::new();
    home.write(
        "saved/manifest.json",
        r#"{"failures": {"sdiag": "Access/permission denied"}}"#,
    );
    home.run(&["--from", "saved", "sched"])
        .refuses(3, &["sdiag output", "Access/permission denied"]);
}
