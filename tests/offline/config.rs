//! The config file: where it is found, how far it is trusted, and what is said of a wrong one.

use std::{fs, sync::Arc, time::Duration};

use slurmfrag::{
    config::{Config, SearchPath},
    source::Source,
};

use crate::{
    cluster::on_small,
    support::{
        Home, assert_has,
        fake::{Fake, Query},
        in_project,
    },
};

/// What is in force in `home`, with its `etc` folder as `/etc`.
fn found_in(home: &Home, explicit: Option<&str>) -> Config {
    let at = |name: &str| home.path().join(name);
    let search = SearchPath {
        current: at(""),
        user: vec![at(".config")],
        system: at("etc"),
    };
    search.load(explicit.map(at).as_deref()).unwrap()
}

fn loaded(yaml: impl AsRef<[u8]>) -> Config {
    let home = Home::new();
    home.write("given.yaml", yaml);
    found_in(&home, Some("given.yaml"))
}

#[track_caller]
fn assert_same(a: &Config, b: &Config) {
    assert_eq!(format!("{a:#?}"), format!("{b:#?}"));
}

fn usable_gpus(home: &Home, arguments: &[&str]) -> u64 {
    let document = on_small(home, &[arguments, &["-p", "gpu", "--json"]].concat())
        .exits(0)
        .json();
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
    assert_eq!(found_in(&home, None).interval.as_secs(), 99);
    for (seconds, name) in (1..).zip(last_to_first) {
        home.write(name, format!("interval: {seconds}"));
        let config = found_in(&home, None);
        assert_eq!(
            [config.interval.as_secs(), config.timeout.as_secs()],
            [seconds, 7],
            "{name}"
        );
    }
    home.write("given.yaml", "");
    assert_eq!(found_in(&home, Some("given.yaml")).interval.as_secs(), 99);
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
    assert_eq!(
        [["-c", "other.yaml"], ["--config", "other.yaml"]].map(|flag| usable_gpus(&home, &flag)),
        [18; 2]
    );
}

#[test]
fn a_file_in_the_current_folder_chooses_no_program_host_or_deletion() {
    let fake = Fake::new();
    let yaml = "slurm_bin_dir: ./planted\nssh: elsewhere\ncluster: other\nfrom: planted.txt\n\
        logging: {keep_days: 1}\nserve: {listen: '127.0.0.1:0', expose_names: true}\nstranded: {memory_per_gpu: 0}\n";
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
    assert!(
        fake.calls(Query::Nodes)
            .iter()
            .all(|call| !call.arguments.contains("other"))
    );
    let config = found_in(&fake.home, None);
    assert_eq!(
        (config.logging.keep_days, config.serve),
        (None, Config::default().serve)
    );
    fake.home
        .run(&["--config", "slurmfrag.yaml"])
        .refuses(2, &["planted.txt: No such file"]);
}

#[test]
fn a_file_in_the_current_folder_cannot_point_the_sites_pruning_at_another_folder() {
    let home = Home::new();
    home.write("etc/slurmfrag/config.yaml", "logging: {keep_days: 1}");
    assert_eq!(found_in(&home, None).logging.keep_days, Some(1.0));
    home.write("slurmfrag.yaml", "logging: {output_dir: ../archive}");
    assert_eq!(found_in(&home, None).logging.keep_days, None);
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
    home.write(
        "etc/slurmfrag/config.yaml",
        format!(
            "min_interval: 60\nslurm_bin_dir: {}/bin",
            home.path().display()
        ),
    );
    home.write("given.yaml", "min_interval: 1\ninterval: 1");
    let source = Source::open(Arc::new(found_in(&home, Some("given.yaml"))))
        .await
        .unwrap();
    assert_eq!(
        [1, 90].map(|seconds| source
            .clamp_interval(Duration::from_secs(seconds))
            .as_secs()),
        [60, 90]
    );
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

#[test]
fn a_mistake_exits_2_with_the_file_the_line_and_a_suggestion() {
    let home = Home::new();
    for (yaml, words) in [
        (
            "# mine\nintervall: 5",
            [
                "line 2",
                "unknown key `intervall`; did you mean `interval`?",
            ],
        ),
        (
            "logging:\n  enabled: true\n  outputdir: x",
            ["line 3", "did you mean `output_dir`?"],
        ),
        (
            "stranded:\n  zzz: 1",
            ["line 2", "the keys here are cores_per_gpu, memory_per_gpu"],
        ),
        (
            "gres_patterns:\n  gpu:\n    pattern: 'gpu:(\\d+'",
            ["line 3", "not a valid regex (unclosed group); try"],
        ),
        (
            "gres_patterns:\n  gpu:\n    pattern: \"dcu:(\\d+)\"",
            ["line 3", "single quotes"],
        ),
        (
            "gres_patterns:\n  state: {}",
            ["line 2", "cannot name a resource"],
        ),
        (
            "\ndefault_resource: gpus",
            ["line 2", "did you mean `gpu`?"],
        ),
        ("interval: soon", ["line 1", "`soon` is not a number"]),
        ("interval: 1,5", ["line 1", "`1,5` is not a number"]),
        ("timeout: 0", ["line 1", "must be above 0"]),
        (
            "logging:\n  keep_days: 0",
            ["line 2", "leave the key out to keep everything"],
        ),
        (
            "stranded:\n  memory_per_gpu: lots",
            ["line 2", "such as 4G"],
        ),
        ("logging:\n\tenabled: true", ["line 2", "spaces, not tabs"]),
        ("logging: true", ["line 1", "indented keys"]),
        ("color_idle: greenish", ["line 1", "not a colour"]),
        ("used_symbol: '##'", ["line 1", "not one character"]),
        ("ascii: true\nascii: false", ["duplicate", "ascii"]),
    ] {
        home.write("slurmfrag.yaml", yaml);
        assert_has(
            &on_small(&home, &[]).refuses(2, &words).stderr,
            &["slurmfrag.yaml"],
        );
    }
    on_small(&home, &["--config", "absent.yaml"])
        .refuses(2, &["absent.yaml: no such config file; check the path"]);
}

#[test]
fn yaml_gives_the_same_result_however_it_is_saved() {
    let plain = "interval: 20\nlogging:\n  enabled: true\n  keep_days: 730\nstranded:\n  memory_per_gpu: 8G\n";
    let expected = loaded(plain);
    assert_eq!(
        (expected.interval.as_secs(), expected.logging.keep_days),
        (20, Some(730.0))
    );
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
        assert_same(&loaded(yaml), &expected);
    }
    assert_same(
        &loaded(
            format!("\u{feff}{plain}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect::<Vec<_>>(),
        ),
        &expected,
    );
    for empty in ["", "\n", "# nothing yet\n", "---\n", "\u{feff}"] {
        assert_same(&loaded(empty), &Config::default());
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
        assert_eq!(
            loaded(format!("color_idle: {value}"))
                .theme
                .idle
                .to_string(),
            escape,
            "{value}"
        );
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
        assert!(
            heading.starts_with(first) && heading.contains('@'),
            "{heading}"
        );
    }
}

fn shipped_example() -> String {
    fs::read_to_string(in_project("slurmfrag.yaml")).unwrap()
}

#[test]
fn the_shipped_example_changes_nothing_and_causes_no_notice() {
    let home = Home::new();
    home.write("slurmfrag.yaml", shipped_example());
    assert_same(&found_in(&home, None), &Config::default());
}

/// The example with the `#` taken off every key, and its prose left as comments.
fn switched_on() -> String {
    let is_key = |rest: &&str| !rest.starts_with(' ') || rest.starts_with("  ");
    shipped_example()
        .lines()
        .map(|line| {
            format!(
                "{}\n",
                line.strip_prefix('#').filter(is_key).unwrap_or(line)
            )
        })
        .collect()
}

#[test]
fn the_shipped_example_loads_when_switched_on_and_shows_the_true_defaults() {
    let (config, default) = (loaded(switched_on()), Config::default());
    assert_eq!(
        (config.ssh.as_deref(), config.logging.keep_days),
        (Some("login1"), Some(90.0))
    );
    let times = |config: &Config| {
        [
            config.interval,
            config.min_interval,
            config.timeout,
            config.logging.interval,
        ]
    };
    assert_eq!(
        (times(&config), &config.serve),
        (times(&default), &default.serve)
    );
    let styles = |Config { theme, .. }: &Config| {
        [
            theme.used,
            theme.usable,
            theme.stranded,
            theme.unavailable,
            theme.idle,
            theme.mixed,
            theme.allocated,
            theme.drain,
        ]
    };
    assert_eq!(styles(&config), styles(&default));
    let mut rules = Default::default();
    config.impose(&mut rules);
    assert_eq!(
        (rules.thresholds, rules.extras),
        (Default::default(), vec!["fpga".into()])
    );
}

#[test]
fn the_shipped_example_and_the_reference_have_every_key() {
    let (home, example) = (Home::new(), switched_on());
    let reference = fs::read_to_string(in_project("docs/config.md")).unwrap();
    // The message for a key that is like no other lists those of its section.
    for section in [
        "X",
        "stranded: X",
        "logging: X",
        "serve: X",
        "gres_patterns: {gpu: X}",
        "partitions: {p: X}",
    ] {
        home.write("slurmfrag.yaml", section.replace('X', "{'0': 0}"));
        let message = home.run(&[]).exits(2).stderr;
        for key in message
            .trim()
            .split_once("the keys here are ")
            .unwrap()
            .1
            .split(", ")
        {
            assert_has(&example, &[&format!("{key}:")]);
            assert_has(&reference, &[key]);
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
