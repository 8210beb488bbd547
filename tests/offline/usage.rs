//! Flags, exit codes and messages.

use std::{fs::File, io};

use crate::{
    cluster::{on_small, small},
    support::{BINARY, Home, Ran, assert_has},
};

const REPORTS: [&[&str]; 6] = [
    &[],
    &["free"],
    &["jobs"],
    &["jobs", "--by", "account"],
    &["sched"],
    &["metrics"],
];

#[test]
fn without_slurm_it_names_the_command_and_suggests_the_demo() {
    Home::new()
        .run(&["--json"])
        .refuses(3, &["scontrol", "--demo"]);
}

#[test]
fn the_version_has_the_python_tools_flags() {
    for flag in ["-v", "--version"] {
        assert_eq!(
            Home::new().run(&[flag]).exits(0).stdout,
            concat!("slurmfrag ", env!("CARGO_PKG_VERSION"), "\n")
        );
    }
}

#[test]
fn every_report_takes_json_from_and_demo_before_or_after_the_command() {
    let (home, capture) = (Home::new(), small(""));
    for command in REPORTS {
        for flags in [&["--json", "--demo"][..], &["--json", "--from", &capture]] {
            assert!(
                home.run(&[flags, command].concat())
                    .exits(0)
                    .json()
                    .is_object()
            );
            assert!(
                home.run(&[command, flags].concat())
                    .exits(0)
                    .json()
                    .is_object()
            );
        }
    }
}

#[test]
fn the_demo_is_labelled_as_simulated() {
    for command in [
        &["--demo"][..],
        &["--demo", "free"],
        &["--demo", "jobs"],
        &["--demo", "sched"],
    ] {
        assert_has(
            &Home::new().run(command).exits(0).stdout,
            &["demo (simulated)"],
        );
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
        ("--demo sched --graphite a --json", "cannot be used with"),
        ("--demo --json history --csv", "cannot be used with"),
        ("history --from one.json", "one.json is not a folder"),
        ("--from=", "a value is required"),
        ("--demo jobs --by group", "user, account"),
        ("--demo replay", "needs a terminal"),
    ] {
        home.run(&arguments.split(' ').collect::<Vec<_>>())
            .refuses(2, &[cause]);
    }
}

#[test]
fn a_pipe_gets_no_escapes_and_an_old_locale_only_ascii() {
    for command in REPORTS {
        assert!(
            !on_small(&Home::new(), command)
                .exits(0)
                .stdout
                .contains('\x1b')
        );
        assert!(
            on_small(&Home::new().with("LANG", "C"), command)
                .exits(0)
                .stdout
                .is_ascii()
        );
        assert!(
            on_small(
                &Home::new(),
                &[command, &["--ascii", "--no-color"]].concat()
            )
            .exits(0)
            .stdout
            .is_ascii()
        );
    }
}

#[test]
fn a_closed_pipe_is_a_quiet_end() {
    let home = Home::new();
    let others: [&[&str]; 5] = [
        &["--json"],
        &["--help"],
        &["man"],
        &["completions", "bash"],
        &["history", "--since", "1h", "--csv"],
    ];
    for command in REPORTS.into_iter().chain(others) {
        let (reader, writer) = io::pipe().unwrap();
        drop(reader);
        let ran = Ran::of(
            home.command(BINARY, &[&["--demo"], command].concat())
                .stdout(writer),
        );
        assert_eq!(ran.exits(0).stderr, "", "{command:?}");
    }
}

#[test]
fn output_that_cannot_be_written_is_an_error() {
    let full = File::options().write(true).open("/dev/full").unwrap();
    Ran::of(
        Home::new()
            .command(BINARY, &["--demo", "free"])
            .stdout(full),
    )
    .refuses(2, &["No space left"]);
}

#[test]
fn the_manual_the_completions_and_the_reference_have_every_command_and_flag() {
    let home = Home::new();
    let manual = home.run(&["man"]).exits(0).stdout.replace("\\-", "-");
    let completions = home.run(&["completions", "bash"]).exits(0).stdout;
    let reference =
        std::fs::read_to_string(crate::support::in_project("docs/commands.md")).unwrap();
    let root = <slurmfrag::cli::Args as clap::CommandFactory>::command();
    for command in root.get_subcommands().chain([&root]) {
        let flags = command
            .get_arguments()
            .filter_map(|argument| Some(format!("--{}", argument.get_long()?)));
        for word in flags.chain([command.get_name().into()]) {
            [&manual, &completions, &reference]
                .into_iter()
                .for_each(|text| assert_has(text, &[&word]));
        }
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
