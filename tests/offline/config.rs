//! The config file: where it is found, how far it is trusted, and what is said of a wrong one.

use std::{fs, sync::Arc, time::Duration};

use slurmfrag::{
    config::{Config, SearchPath},
    source::Source,
};

use crate::{
    cluster::on_small,
    support::{
        Home, assert_has, assert_lacks,
        fake::{Fake, Query},
        in_project, utf16,
    },
};

/// The config that is in force in `home`, whose `etc` folder stands for `/etc`.
/// `explicit` is the file that `--config` would name.
fn config_in(home: &Home, explicit: Option<&str>) -> Config {
    let search = SearchPath {
        uid: rustix::process::geteuid().as_raw(),
        current: home.path().into(),
        user: vec![home.path().join(".config")],
        system: home.path().join("etc"),
    };
    let explicit = explicit.map(|name| home.path().join(name));
    search.load(explicit.as_deref()).unwrap()
}

/// The config that `--config` gives for a file with this content.
fn load(yaml: impl AsRef<[u8]>) -> Config {
    let home = Home::new();
    home.write("given.yaml", yaml);
    config_in(&home, Some("given.yaml"))
}

/// Compares two configs by their debug output, since `Config` has no `==`.
#[track_caller]
fn assert_same(found: &Config, expected: &Config) {
    assert_eq!(format!("{found:#?}"), format!("{expected:#?}"));
}

/// The usable GPUs of the small cluster's `gpu` partition. The default thresholds give 7.
fn usable_gpus(home: &Home, arguments: &[&str]) -> u64 {
    let arguments = [arguments, &["-p", "gpu", "--json"]].concat();
    let document = on_small(home, &arguments).exits(0).json();
    document["summary"]["gpu"]["usable"].as_u64().unwrap()
}

#[test]
fn the_first_file_found_is_laid_over_the_sites() {
    let home = Home::new();
    home.write("etc/slurmfrag/config.yaml", "interval: 99\ntimeout: 7\n");
    let last_to_first = [
        "etc/sfrag/config.yaml",
        ".config/sfrag/config.yaml",
        "sfrag.yml",
        "sfrag.yaml",
        ".config/slurmfrag/config.yaml",
        "slurmfrag.yaml",
    ];
    assert_eq!(config_in(&home, None).interval.as_secs(), 99);
    for (seconds, name) in (1..).zip(last_to_first) {
        home.write(name, format!("interval: {seconds}"));
        let config = config_in(&home, None);
        assert_eq!(config.interval.as_secs(), seconds, "{name}");
        assert_eq!(config.timeout.as_secs(), 7, "{name}");
    }
    home.write("given.yaml", "");
    assert_eq!(config_in(&home, Some("given.yaml")).interval.as_secs(), 99);
}

#[test]
fn the_thresholds_take_effect_from_xdg_config_home_and_from_either_flag() {
    let home = Home::new();
    let xdg = home.path().join("xdg");
    let home = home.with("XDG_CONFIG_HOME", xdg.to_str().unwrap());
    home.write("xdg/slurmfrag/config.yaml", "stranded: {memory_per_gpu: 0}");
    home.write(
        "other.yaml",
        "stranded: {memory_per_gpu: 0, cores_per_gpu: 0}",
    );
    assert_eq!(usable_gpus(&home, &[]), 12);
    assert_eq!(usable_gpus(&home, &["-c", "other.yaml"]), 18);
    assert_eq!(usable_gpus(&home, &["--config", "other.yaml"]), 18);
}

#[test]
fn a_file_in_the_current_folder_chooses_no_program_host_or_deletion() {
    let fake = Fake::new();
    let yaml = "
slurm_bin_dir: ./planted
ssh: elsewhere
cluster: other
from: planted.txt
logging: {keep_days: 1}
serve: {listen: '127.0.0.1:0', expose_names: true}
stranded: {memory_per_gpu: 0}
";
    for name in ["sfrag.yaml", "slurmfrag.yaml"] {
        fake.home.write(name, yaml);
        let ran = fake.home.run(&["-p", "gpu", "--json"]).exits(0);
        assert_has(
            &ran.stderr,
            &[
                name,
                "ignoring slurm_bin_dir, ssh, cluster, from, logging.keep_days, serve.listen",
            ],
        );
        assert_eq!(ran.json()["summary"]["gpu"]["usable"], 12);
    }
    for call in fake.calls(Query::Nodes) {
        assert_lacks(&call.arguments, &["other"]);
    }
    let config = config_in(&fake.home, None);
    assert_eq!(config.logging.keep_days, None);
    assert_eq!(config.serve, Config::default().serve);

    // The same file is trusted when the user names it.
    fake.home
        .run(&["--config", "slurmfrag.yaml"])
        .refuses(2, &["planted.txt: No such file"]);
}

#[test]
fn a_file_in_the_current_folder_cannot_point_the_sites_pruning_at_another_folder() {
    let home = Home::new();
    home.write("etc/slurmfrag/config.yaml", "logging: {keep_days: 1}");
    assert_eq!(config_in(&home, None).logging.keep_days, Some(1.0));
    home.write("slurmfrag.yaml", "logging: {output_dir: ../archive}");
    assert_eq!(config_in(&home, None).logging.keep_days, None);
}

#[test]
fn slurm_bin_dir_finds_commands_that_are_not_on_the_path() {
    let home = Fake::new().home.with("PATH", "");
    home.write(".config/slurmfrag/config.yaml", "slurm_bin_dir: ~/bin");
    assert_has(&home.run(&["-p", "gpu"]).exits(0).stdout, &["7 of 26"]);
}

#[tokio::test]
async fn the_sites_min_interval_cannot_be_undercut() {
    let home = Fake::new().home;
    let bin = home.path().join("bin");
    let sites = format!("min_interval: 60\nslurm_bin_dir: {}", bin.display());
    home.write("etc/slurmfrag/config.yaml", sites);
    home.write("given.yaml", "min_interval: 1\ninterval: 1");
    let config = config_in(&home, Some("given.yaml"));
    let source = Source::open(Arc::new(config)).await.unwrap();
    assert_eq!(source.clamp_interval(Duration::from_secs(1)).as_secs(), 60);
    assert_eq!(source.clamp_interval(Duration::from_secs(90)).as_secs(), 90);
}

#[test]
fn an_interval_below_the_floor_is_raised_aloud() {
    let home = Fake::new().home;
    home.write("slurmfrag.yaml", "min_interval: 60");
    assert_has(
        &home.run(&["--interval", "2"]).exits(0).stderr,
        &["polling every 60s"],
    );
}

/// Checks that a slurmfrag.yaml with this content exits with 2, and that the message
/// has the file's name and each of `phrases`.
#[track_caller]
fn assert_refused(yaml: &str, phrases: &[&str]) {
    let home = Home::new();
    home.write("slurmfrag.yaml", yaml);
    let ran = on_small(&home, &[]).refuses(2, phrases);
    assert_has(&ran.stderr, &["slurmfrag.yaml"]);
}

#[test]
fn an_unknown_key_exits_2_with_its_line_and_a_suggestion() {
    assert_refused(
        "# mine\nintervall: 5",
        &[
            "line 2",
            "unknown key `intervall`; did you mean `interval`?",
        ],
    );
    assert_refused(
        "logging:\n  enabled: true\n  outputdir: x",
        &["line 3", "did you mean `output_dir`?"],
    );
    assert_refused(
        "stranded:\n  zzz: 1",
        &["line 2", "the keys here are cores_per_gpu, memory_per_gpu"],
    );
}

#[test]
fn a_wrong_resource_or_pattern_exits_2_with_its_line_and_a_suggestion() {
    assert_refused(
        "gres_patterns:\n  gpu:\n    pattern: 'gpu:(\\d+'",
        &["line 3", "not a valid regex (unclosed group); try"],
    );
    assert_refused(
        "gres_patterns:\n  gpu:\n    pattern: \"dcu:(\\d+)\"",
        &["line 3", "single quotes"],
    );
    assert_refused(
        "gres_patterns:\n  state: {}",
        &["line 2", "cannot name a resource"],
    );
    assert_refused(
        "\ndefault_resource: gpus",
        &["line 2", "did you mean `gpu`?"],
    );
}

#[test]
fn a_wrong_value_exits_2_with_its_line_and_what_would_be_right() {
    assert_refused("interval: soon", &["line 1", "`soon` is not a number"]);
    assert_refused("interval: 1,5", &["line 1", "`1,5` is not a number"]);
    assert_refused("timeout: 0", &["line 1", "must be above 0"]);
    assert_refused(
        "logging:\n  keep_days: 0",
        &["line 2", "leave the key out to keep everything"],
    );
    assert_refused(
        "stranded:\n  memory_per_gpu: lots",
        &["line 2", "such as 4G"],
    );
    assert_refused("color_idle: greenish", &["line 1", "not a colour"]);
    assert_refused("used_symbol: '##'", &["line 1", "not one character"]);
}

#[test]
fn yaml_of_the_wrong_shape_exits_2_with_the_cause() {
    assert_refused("logging:\n\tenabled: true", &["line 2", "spaces, not tabs"]);
    assert_refused("logging: true", &["line 1", "indented keys"]);
    assert_refused("ascii: true\nascii: false", &["duplicate", "ascii"]);
}

#[test]
fn a_config_file_that_is_named_and_missing_exits_2() {
    on_small(&Home::new(), &["--config", "absent.yaml"])
        .refuses(2, &["absent.yaml: no such config file; check the path"]);
}

#[test]
fn yaml_gives_the_same_result_however_it_is_saved() {
    let plain = "\
interval: 20
logging:
  enabled: true
  keep_days: 730
stranded:
  memory_per_gpu: 8G
";
    let expected = load(plain);
    assert_eq!(expected.interval.as_secs(), 20);
    assert_eq!(expected.logging.keep_days, Some(730.0));
    for yaml in [
        plain.replace('\n', "\r\n"),
        format!("\u{feff}{plain}"),
        format!("---\n{plain}...\n"),
        format!("{plain}serve:\ngres_patterns:\npartitions: {{}}\ntimeout:\nssh: ~\n"),
        plain
            .replace("20", "\"20\"")
            .replace("true", "'yes'")
            .replace("730", "730.0")
            .replace("8G", "8192"),
        plain.replace(' ', "\u{a0}"),
        plain.replace("  enabled: true", "  <<: {enabled: True}"),
    ] {
        assert_same(&load(yaml), &expected);
    }
    assert_same(&load(utf16(plain)), &expected);
}

#[test]
fn a_file_without_keys_gives_the_defaults() {
    for empty in ["", "\n", "# nothing yet\n", "---\n", "\u{feff}"] {
        assert_same(&load(empty), &Config::default());
    }
}

#[test]
fn a_colour_is_a_name_a_number_or_an_escape() {
    for (value, escape) in [
        (r#""\033[32m""#, "\x1b[32m"),
        (r"'\033[32m'", "\x1b[32m"),
        (r#""\e[1;31m""#, "\x1b[1m\x1b[31m"),
        ("Bright Blue", "\x1b[94m"),
        ("208", "\x1b[38;5;208m"),
        ("'#ff8000'", "\x1b[38;2;255;128;0m"),
        ("''", ""),
    ] {
        let theme = load(format!("color_idle: {value}")).theme;
        assert_eq!(theme.colors.idle.unwrap().to_string(), escape, "{value}");
    }
}

#[test]
fn the_chosen_resource_comes_first_in_the_chosen_symbols() {
    let home = Home::new();
    home.write(
        "slurmfrag.yaml",
        "default_resource: cpu\nused_symbol: '@'\npartitions: {gpu-short: {resource_type: memory}}",
    );
    for (partition, first) in [("gpu", "CPU:"), ("gpu-short", "Memory:")] {
        let report = on_small(&home, &["-p", partition]).stdout;
        let heading = report
            .lines()
            .find(|line| line.contains(" used ("))
            .unwrap();
        assert!(heading.starts_with(first), "{heading}");
        assert_has(heading, &["@"]);
    }
}

fn shipped_example() -> String {
    fs::read_to_string(in_project("slurmfrag.yaml")).unwrap()
}

#[test]
fn the_shipped_example_changes_nothing_and_causes_no_notice() {
    let home = Home::new();
    home.write("slurmfrag.yaml", shipped_example());
    assert_same(&config_in(&home, None), &Config::default());
}

/// The shipped example with the `#` taken off every key. Its prose stays commented out.
fn example_switched_on() -> String {
    let mut yaml = String::new();
    for line in shipped_example().lines() {
        // Prose has exactly one space after its `#`. A key has none, or is indented.
        let is_prose = line.starts_with("# ") && !line.starts_with("#  ");
        if is_prose {
            yaml += line;
        } else {
            yaml += line.strip_prefix('#').unwrap_or(line);
        }
        yaml += "\n";
    }
    yaml
}

#[test]
fn the_shipped_example_loads_when_switched_on() {
    let example = load(example_switched_on());
    assert_eq!(example.ssh.as_deref(), Some("login1"));
    assert_eq!(example.logging.keep_days, Some(90.0));
    let mut rules = Default::default();
    example.impose(&mut rules);
    assert_eq!(rules.extras, ["fpga"]);
}

#[test]
fn the_shipped_example_shows_the_true_defaults() {
    let example = load(example_switched_on());
    let default = Config::default();
    assert_eq!(example.interval, default.interval);
    assert_eq!(example.min_interval, default.min_interval);
    assert_eq!(example.timeout, default.timeout);
    assert_eq!(example.logging.interval, default.logging.interval);
    assert_eq!(example.serve, default.serve);

    assert_eq!(example.theme.name, default.theme.name);
    assert_eq!(example.theme.mouse, default.theme.mouse);
    assert_eq!(example.theme.palette(), default.theme.palette());

    let mut rules = Default::default();
    example.impose(&mut rules);
    assert_eq!(rules.thresholds, Default::default());
}

/// The keys that are allowed where `section` has its `X`.
/// They are taken from the message for a key that is like none of them.
fn keys_of(section: &str) -> Vec<String> {
    let home = Home::new();
    home.write("slurmfrag.yaml", section.replace('X', "{'0': 0}"));
    let message = home.run(&[]).exits(2).stderr;
    let (_, keys) = message.trim().split_once("the keys here are ").unwrap();
    keys.split(", ").map(String::from).collect()
}

#[test]
fn the_shipped_example_and_the_reference_have_every_key() {
    let example = example_switched_on();
    let reference = fs::read_to_string(in_project("docs/config.md")).unwrap();
    for section in [
        "X",
        "stranded: X",
        "logging: X",
        "serve: X",
        "gres_patterns: {gpu: X}",
        "partitions: {p: X}",
    ] {
        for key in keys_of(section) {
            assert_has(&example, &[&format!("{key}:")]);
            assert_has(&reference, &[&key]);
        }
    }
}

#[test]
fn a_threshold_at_the_top_level_is_pointed_to_its_section() {
    let home = Home::new();
    home.write("slurmfrag.yaml", "cores_per_gpu: 4\n");
    home.run(&["--demo", "free"])
        .refuses(2, &["`cores_per_gpu`", "under `stranded:`"]);
}
