//! The server, a real Prometheus, and the files in assets/monitoring.

use std::{fs, path::PathBuf, process::Command};

use regex::Regex;
use serde_json::json;

use crate::{
    rig::figures,
    support::{
        BINARY, Home, Ran, assert_lacks, entries, eventually, in_project,
        lab::{Lab, first_port},
        read_json,
        running::Running,
        server::Server,
        wait_until, words,
    },
};

fn asset(name: &str) -> PathBuf {
    in_project("assets/monitoring").join(name)
}

/// An address in the lab's range of ports that no Slurm daemon uses.
fn spare_address() -> String {
    format!("127.0.0.1:{}", first_port() + 5)
}

#[test]
fn the_alert_rules_pass_their_tests() {
    let mut promtool = Command::new("promtool");
    promtool.args(["test", "rules"]);
    Ran::of(promtool.arg(asset("alerts.test.yml"))).exits(0);
}

#[test]
fn promtool_objects_only_to_the_inherited_name() {
    let lab = Lab::up(&["small"]);
    let home = lab.home();
    home.run_line("metrics --per-node --per-user --output slurm.prom")
        .exits(0);
    let metrics = fs::File::open(home.path().join("slurm.prom")).unwrap();
    let mut promtool = Command::new("promtool");
    let check = Ran::of(promtool.args(["check", "metrics"]).stdin(metrics));
    assert_eq!(
        check.stderr.trim(),
        r#"slurm_gpus_total non-counter metrics should not have "_total" suffix"#
    );
}

/// A real Prometheus that scrapes one server every second, with the shipped alert rules.
struct Prometheus {
    _running: Running,
    home: Home,
}

impl Prometheus {
    fn scraping(lab: &Lab, server: &Server) -> Self {
        let home = lab.home();
        let config = json!({
            "global": {"scrape_interval": "1s"},
            "rule_files": [asset("alerts.yml")],
            "scrape_configs": [
                {"job_name": "slurmfrag", "static_configs": [{"targets": [server.address]}]},
            ],
        });
        home.write("prometheus.yml", config.to_string());
        let options = [
            "--config.file=prometheus.yml",
            "--storage.tsdb.path=data",
            "--web.listen-address",
            &spare_address(),
        ];
        let mut running = Running::start(home.command("prometheus", &options));
        running.says("Server is ready");
        Self {
            _running: running,
            home,
        }
    }

    /// Waits until `query` finds a series with a number, and returns the number as printed.
    #[track_caller]
    fn await_value(&self, query: &str) -> String {
        let url = format!("http://{}", spare_address());
        let arguments = ["query", "instant", "--format=json", &url, query];
        eventually(&format!("data for {query}"), || {
            let mut promtool = self.home.command("promtool", &arguments);
            let series = Ran::of(&mut promtool).exits(0).json();
            match series[0]["value"][1].as_str() {
                None | Some("NaN") => None,
                Some(number) => Some(number.to_owned()),
            }
        })
    }
}

/// Every query of the Grafana dashboard, with its variables filled in for `server`.
fn grafana_queries(server: &Server) -> Vec<String> {
    let dashboard = read_json(asset("grafana.json"));
    let mut queries = Vec::new();
    for panel in entries(&dashboard["panels"]) {
        if panel["type"] == "row" {
            continue;
        }
        for target in entries(&panel["targets"]) {
            let template = target["expr"].as_str().unwrap();
            let query = template
                .replace("$instance", &server.address)
                .replace("$partition", "gpu")
                .replace("$__rate_interval", "1m");
            queries.push(query);
        }
    }
    queries
}

#[test]
fn every_query_of_the_grafana_dashboard_finds_data_in_a_real_prometheus() {
    let lab = Lab::up(&["small"]);
    let home = lab.home();
    let server = Server::start(home.command(BINARY, &["serve", "--interval", "1"]));
    let prometheus = Prometheus::scraping(&lab, &server);
    assert_eq!(prometheus.await_value("slurm_gpus_alloc"), "27");
    assert_eq!(prometheus.await_value("slurm_gpus_idle"), "33");
    assert_eq!(prometheus.await_value("slurm_gpus_total"), "60");
    assert_eq!(prometheus.await_value("slurm_gpus_utilization"), "0.45");

    let queries = grafana_queries(&server);
    assert!(!queries.is_empty());
    for query in queries {
        prometheus.await_value(&query);
    }

    // The rules' own tests make up their series, so a renamed metric would slip through them.
    let rules = fs::read_to_string(asset("alerts.yml")).unwrap();
    let metric_name = Regex::new(r"slurmfrag_\w+").unwrap();
    for name in metric_name.find_iter(&rules) {
        prometheus.await_value(name.as_str());
    }
}

#[test]
fn a_server_stands_in_for_slurm_and_follows_the_cluster() {
    let lab = Lab::up(&["small"]);
    let home = lab.home();
    let server = Server::start(home.command(BINARY, &["serve", "--interval", "1"]));
    server.metrics_with(r#"slurmfrag_cluster_pending_jobs{reason="JobHeldUser"} 1"#);

    let laptop = Home::new();
    let url = server.url();
    let served = laptop.json(&["--from", &url]);
    assert_eq!(figures(&served), figures(&home.document()));
    for (command, key) in [
        ("free", "partitions"),
        ("jobs -u bin", "names"),
        ("jobs --by user", "rows"),
        ("fit --gres=gpu:9", "verdict"),
    ] {
        let direct = home.run_line(&format!("{command} --json")).json();
        let served = laptop.run_line(&format!("{command} --from {url} --json"));
        assert!(!direct[key].is_null(), "{direct}");
        assert_eq!(served.json()[key], direct[key], "{command}");
    }

    lab.slurm(&["scancel", "--name=parked"]);
    let later = server.metrics_with(r#"slurmfrag_cluster_jobs{state="pending"} 22"#);
    assert_lacks(&later, &["JobHeldUser"]);
}

#[test]
fn a_server_and_its_clients_share_one_config() {
    let lab = Lab::up(&["empty"]);
    let home = lab.home();
    let address = spare_address();
    let config = format!("from: http://{address}\nserve: {{listen: '{address}'}}\n");
    home.write(".config/slurmfrag/config.yaml", config);
    home.run(&["free"]).refuses(3, &[&address]);
    home.run(&["capture", "saved"]).exits(0);

    let mut server = Running::start(home.command(BINARY, &["serve"]));
    server.says("listening on");
    let client = eventually("the first poll", || {
        let client = home.run(&["--json"]);
        client.succeeded().then_some(client)
    });
    assert_eq!(client.json()["summary"]["gpu"]["usable"], 60);
}

#[test]
fn sched_reports_the_controllers_counters_and_resets_none() {
    let lab = Lab::up(&["small"]);
    let home = lab.home();
    let first = home.json(&["sched"]);
    assert_eq!(first["rpc_type_REQUEST_SUBMIT_BATCH_JOB-count"], 14);
    assert_eq!(first["rpc_user_users_count"], 0);

    lab.guest().run(&["sched"]).exits(0);
    let expected = [
        "hpc.slurmctld.stats.rpc_type_REQUEST_SUBMIT_BATCH_JOB-count 14 ",
        "hpc.slurmctld.stats.rpc_user_bin_count 1 ",
        "hpc.slurmctld.stats.rpc_user_users_count 1 ",
    ];
    wait_until("the guest's one RPC beside the earlier ones", || {
        let graphite = home.run(&words("sched --graphite hpc")).exits(0).stdout;
        expected.iter().all(|line| graphite.contains(line))
    });
}
