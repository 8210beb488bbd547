//! The server, a real Prometheus, and the files in assets/monitoring.

use std::{fs, path::PathBuf, process::Command};

use serde_json::{Value, json};

use crate::{
    rig::figures,
    support::{
        BINARY, Home, Ran, eventually, in_project,
        lab::{Lab, first_port},
        running::Running,
        server::Server,
    },
};

fn asset(name: &str) -> PathBuf {
    in_project("assets/monitoring").join(name)
}

#[test]
fn the_alert_rules_pass_their_tests() {
    Ran::of(
        Command::new("promtool")
            .args(["test", "rules"])
            .arg(asset("alerts.test.yml")),
    )
    .exits(0);
}

#[test]
fn promtool_objects_only_to_the_inherited_name() {
    let lab = Lab::up(&["small"]);
    let home = lab.home();
    home.run(&[
        "metrics",
        "--per-node",
        "--per-user",
        "--output",
        "slurm.prom",
    ])
    .exits(0);
    let metrics = fs::File::open(home.path().join("slurm.prom")).unwrap();
    let check = Ran::of(
        Command::new("promtool")
            .args(["check", "metrics"])
            .stdin(metrics),
    );
    assert_eq!(
        check.stderr.trim(),
        r#"slurm_gpus_total non-counter metrics should not have "_total" suffix"#
    );
}

#[test]
fn every_query_of_the_grafana_dashboard_finds_data_in_a_real_prometheus() {
    let lab = Lab::up(&["small"]);
    let home = lab.home();
    let server = Server::start(home.command(BINARY, &["serve", "--interval", "1"]));
    let config = json!({
        "global": {"scrape_interval": "1s"},
        "rule_files": [asset("alerts.yml")],
        "scrape_configs": [{"job_name": "slurmfrag", "static_configs": [{"targets": [server.address]}]}],
    });
    home.write("prometheus.yml", config.to_string());
    let address = format!("127.0.0.1:{}", first_port() + 5);
    let options = [
        "--config.file=prometheus.yml",
        "--storage.tsdb.path=data",
        "--web.listen-address",
        &address,
    ];
    let mut prometheus = Running::start(home.command("prometheus", &options));
    prometheus.says("Server is ready");
    let first_value = |query: &str| {
        eventually(&format!("data for {query}"), || {
            let ask = [
                "query",
                "instant",
                "--format=json",
                &format!("http://{address}"),
                query,
            ];
            let series = Ran::of(&mut home.command("promtool", &ask)).exits(0).json();
            series[0]["value"][1]
                .as_str()
                .map(String::from)
                .filter(|value| value != "NaN")
        })
    };
    let gauges = ["alloc", "idle", "total", "utilization"]
        .map(|name| first_value(&format!("slurm_gpus_{name}")));
    assert_eq!(gauges, ["27", "33", "60", "0.45"]);

    let dashboard: Value =
        serde_json::from_slice(&fs::read(asset("grafana.json")).unwrap()).unwrap();
    let panels = dashboard["panels"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|panel| panel["type"] != "row");
    let queries: Vec<_> = panels
        .flat_map(|panel| panel["targets"].as_array().unwrap())
        .collect();
    assert!(!queries.is_empty());
    for query in queries {
        let variables = [
            ("$instance", server.address.as_str()),
            ("$partition", "gpu"),
            ("$__rate_interval", "1m"),
        ];
        let expression = query["expr"].as_str().unwrap().to_owned();
        first_value(
            &variables
                .iter()
                .fold(expression, |text, (name, value)| text.replace(name, value)),
        );
    }
    // The rules' own tests make up their series, so a renamed metric would slip through them.
    let rules = fs::read_to_string(asset("alerts.yml")).unwrap();
    for name in regex::Regex::new(r"slurmfrag_\w+")
        .unwrap()
        .find_iter(&rules)
    {
        first_value(name.as_str());
    }
}

#[test]
fn a_server_stands_in_for_slurm_and_follows_the_cluster() {
    let lab = Lab::up(&["small"]);
    let (home, elsewhere) = (lab.home(), Home::new());
    let server = Server::start(home.command(BINARY, &["serve", "--interval", "1"]));
    server.metrics_with(r#"slurmfrag_cluster_pending_jobs{reason="JobHeldUser"} 1"#);
    let through_server = |arguments: &[&str]| {
        elsewhere.run(&[arguments, &["--from", &server.url(), "--json"]].concat())
    };
    assert_eq!(
        figures(&through_server(&[]).exits(0).json()),
        figures(&home.run(&["--json"]).exits(0).json())
    );
    for (arguments, key) in [
        (&["free"][..], "partitions"),
        (&["jobs", "-u", "bin"], "names"),
        (&["jobs", "--by", "user"], "rows"),
        (&["fit", "--gres=gpu:9"], "verdict"),
    ] {
        let direct = home.run(&[arguments, &["--json"]].concat()).json();
        assert!(!direct[key].is_null(), "{direct}");
        assert_eq!(
            through_server(arguments).json()[key],
            direct[key],
            "{arguments:?}"
        );
    }

    lab.slurm(&["scancel", "--name=parked"]);
    let later = server.metrics_with(r#"slurmfrag_cluster_jobs{state="pending"} 22"#);
    assert!(!later.contains("JobHeldUser"), "{later}");
}

#[test]
fn a_server_and_its_clients_share_one_config() {
    let lab = Lab::up(&["empty"]);
    let (home, address) = (lab.home(), format!("127.0.0.1:{}", first_port() + 5));
    let config = format!("from: http://{address}\nserve: {{listen: '{address}'}}\n");
    home.write(".config/slurmfrag/config.yaml", config);
    home.run(&["free"]).refuses(3, &[&address]);
    home.run(&["capture", "saved"]).exits(0);
    let mut server = Running::start(home.command(BINARY, &["serve"]));
    server.says("listening on");
    let served = eventually("the first poll", || {
        Some(home.run(&["--json"])).filter(|ran| ran.code == Some(0))
    });
    assert_eq!(served.json()["summary"]["gpu"]["usable"], 60);
}

#[test]
fn sched_reports_the_controllers_counters_and_resets_none() {
    let lab = Lab::up(&["small"]);
    let (home, guest) = (lab.home(), lab.guest());
    let first = home.run(&["sched", "--json"]).exits(0).json();
    assert_eq!(
        [
            &first["rpc_type_REQUEST_SUBMIT_BATCH_JOB-count"],
            &first["rpc_user_users_count"]
        ],
        [14, 0]
    );
    guest.run(&["sched"]).exits(0);
    let expected = [
        "rpc_type_REQUEST_SUBMIT_BATCH_JOB-count 14",
        "rpc_user_bin_count 1",
        "rpc_user_users_count 1",
    ];
    eventually("the guest's one RPC beside the earlier ones", || {
        let lines = home.run(&["sched", "--graphite", "hpc"]).exits(0).stdout;
        expected
            .iter()
            .all(|line| lines.contains(&format!("hpc.slurmctld.stats.{line} ")))
            .then_some(())
    });
}
