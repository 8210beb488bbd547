//! Flags, exit codes and messages.

use std::{
    fs::{self, File},
    io,
};

use clap::CommandFactory;
use slurmfrag::cli::Args;

use crate::{
    cluster::{on_small, small},
    support::{BINARY, Home, Ran, assert_has, assert_lacks, in_project, words},
};

/// The commands that print a report. The empty one prints the overview.
const REPORTS: [&str; 6] = ["", "free", "jobs", "jobs --by account", "sched", "metrics"];

#[test]
fn without_slurm_it_names_the_command_and_suggests_the_demo() {
    Home::new()
        .run(&["--json"])
        .refuses(3, &["scontrol", "--demo"]);
}

#[test]
fn the_version_has_the_python_tools_flags() {
    let expected = concat!("slurmfrag ", env!("CARGO_PKG_VERSION"), "\n");
    for flag in ["-v", "--version"] {
        assert_eq!(Home::new().run(&[flag]).exits(0).stdout, expected);
    }
}

#[test]
fn every_report_takes_json_from_and_demo_before_or_after_the_command() {
    let home = Home::new();
    let from_capture = format!("--json --from '{}'", small(""));
    for command in REPORTS {
        for flags in ["--json --demo", &from_capture] {
            for line in [format!("{flags} {command}"), format!("{command} {flags}")] {
                let output = home.run_line(&line).exits(0).json();
                assert!(output.is_object(), "{line}");
            }
        }
    }
}

#[test]
fn the_demo_is_labelled_as_simulated() {
    for command in ["--demo", "--demo free", "--demo jobs", "--demo sched"] {
        let ran = Home::new().run_line(command).exits(0);
        assert_has(&ran.stdout, &["demo (simulated)"]);
    }
}

#[test]
fn bad_usage_exits_2_and_names_the_cause() {
    let home = Home::new();
    for (arguments, cause) in [
        ("--partiton gpu", "--partition"),
        ("fre", "free"),
        ("--interval 0.5", "at least 1"),
        ("--timeout -3", "not a number"),
        ("--log --log-interval 0", "above 0"),
        ("--log --once", "cannot be used with"),
        ("--log free", "--log takes no command"),
        ("--demo --from x", "give one of them"),
        ("-M a,b", "name one cluster"),
        ("--demo -p gpu sched", "takes no -p"),
        ("--demo -p gpu mine", "takes no -p"),
        ("--demo sched --graphite a --json", "cannot be used with"),
        ("--demo --json history --csv", "cannot be used with"),
        ("history --from one.json", "one.json is not a folder"),
        ("--from=", "a value is required"),
        ("--demo jobs --by group", "user, account"),
        ("--demo replay", "needs a terminal"),
    ] {
        home.run_line(arguments).refuses(2, &[cause]);
    }
}

#[test]
fn a_pipe_gets_no_escapes() {
    for command in REPORTS {
        let ran = on_small(&Home::new(), &words(command)).exits(0);
        assert_lacks(&ran.stdout, &["\x1b"]);
    }
}

#[test]
fn an_old_locale_gets_only_ascii() {
    let home = Home::new().with("LANG", "C");
    for command in REPORTS {
        let ran = on_small(&home, &words(command)).exits(0);
        assert!(ran.stdout.is_ascii(), "{}", ran.stdout);
    }
}

#[test]
fn the_ascii_flag_gives_only_ascii() {
    for command in REPORTS {
        let line = format!("{command} --ascii --no-color");
        let ran = on_small(&Home::new(), &words(&line)).exits(0);
        assert!(ran.stdout.is_ascii(), "{}", ran.stdout);
    }
}

#[test]
fn a_closed_pipe_is_a_quiet_end() {
    let home = Home::new();
    let others = [
        "--json",
        "--help",
        "man",
        "completions bash",
        "history --since 1h --csv",
    ];
    for command in REPORTS.into_iter().chain(others) {
        let (reader, writer) = io::pipe().unwrap();
        drop(reader);
        let mut slurmfrag = home.command(BINARY, &["--demo"]);
        let ran = Ran::of(slurmfrag.args(words(command)).stdout(writer));
        assert_eq!(ran.exits(0).stderr, "", "{command}");
    }
}

#[test]
fn output_that_cannot_be_written_is_an_error() {
    let home = Home::new();
    let full = File::options().write(true).open("/dev/full").unwrap();
    let mut slurmfrag = home.command(BINARY, &["--demo", "free"]);
    Ran::of(slurmfrag.stdout(full)).refuses(2, &["No space left"]);
}

/// The name of every command, and every long flag with its dashes.
fn commands_and_flags() -> Vec<String> {
    let root = Args::command();
    let mut names = Vec::new();
    for command in root.get_subcommands().chain([&root]) {
        names.push(command.get_name().to_owned());
        for argument in command.get_arguments() {
            if let Some(long) = argument.get_long() {
                names.push(format!("--{long}"));
            }
        }
    }
    names
}

#[test]
fn the_manual_the_completions_and_the_reference_have_every_command_and_flag() {
    let home = Home::new();
    let manual = home.run(&["man"]).exits(0).stdout.replace("\\-", "-");
    let completions = home.run(&["completions", "bash"]).exits(0).stdout;
    let reference = fs::read_to_string(in_project("docs/commands.md")).unwrap();
    for name in commands_and_flags() {
        assert_has(&manual, &[&name]);
        assert_has(&completions, &[&name]);
        assert_has(&reference, &[&name]);
    }
}

#[test]
fn the_help_reads_as_before() {
    insta::assert_snapshot!("help", Home::new().run(&["--help"]).exits(0).stdout);
}

#[test]
fn the_manuals_synopsis_gives_each_option_its_value() {
    let manual = Home::new().run(&["man"]).exits(0).stdout;
    assert_has(
        &manual,
        &[r"[\fB\-\-partition\fR\ \fIPART\fR]", r"[\fB\-\-once\fR]"],
    );
}
