//! Names stay where they belong: out of `serve`, out of another user's reach, and not past the log.

use std::{
    fs::{self, Permissions},
    os::unix::fs::{PermissionsExt, chown},
    path::Path,
};

use rustix::process::geteuid;
use serde_json::Value;

use crate::support::{
    BINARY, Home, assert_has, assert_lacks,
    fake::{Fake, Query},
    server::Server,
    text_of_folder, words,
};

const NAMES: [&str; 9] = [
    "zelda", "hyrule", "sheikah", "gerudo", "triforce", "kokiri", "goron", "zora", "epona",
];

/// The small cluster under `private_data`, with one of [`NAMES`] wherever Slurm can print a name.
fn cluster_full_of_names(private_data: &str) -> Fake {
    let fake = Fake::new();
    let setting = format!("PrivateData             = {private_data}");
    fake.edit(Query::Config, "PrivateData             = none", &setting);
    fake.edit(Query::Queue, "games\x1f(null)", "zelda\x1fhyrule");
    fake.edit(Query::Queue, "JobHeldUser", "Reservation epona was deleted");
    fake.edit(Query::Nodes, "bad DIMM", "lent to kokiri");
    fake.edit(Query::Nodes, " Weight=1", " Weight=1 NewInSlurm=goron");
    fake.edit(
        Query::Partitions,
        "AllowGroups=ALL AllowAccounts=ALL AllowQos=ALL",
        "AllowGroups=sheikah AllowAccounts=gerudo DenyQos=zora",
    );
    fake.edit(Query::Partitions, "QoS=N/A", "QoS=triforce");
    fake.edit(Query::Partitions, "TRES=cpu", "TRES=license/hyrule=2,cpu");
    fake.edit(
        Query::Config,
        "cpu,mem,energy",
        "cpu,mem,license/hyrule,energy",
    );
    fake.edit(Query::Reservations, "upgrade", "epona");
    fake.edit(
        Query::Reservations,
        "Groups=(null) Accounts=(null)",
        "Groups=goron Accounts=kokiri",
    );
    fake
}

fn serve(fake: &Fake) -> Server {
    let arguments = words("serve --per-user --per-node --interval 1");
    let server = Server::start(fake.home.command(BINARY, &arguments));
    server.metrics_with("slurmfrag_up 1");
    server
}

#[test]
fn under_private_data_no_route_has_a_name() {
    let fake = cluster_full_of_names("jobs");
    fake.answer(Query::Sdiag, "zelda broke this\n");
    let server = serve(&fake);
    let assert_nameless = || {
        for route in ["/snapshot", "/metrics", "/healthz"] {
            let reply = server.get(route);
            assert_lacks(&format!("{}{}", reply.head, reply.text()), &NAMES);
        }
    };
    assert_nameless();
    let document: Value = serde_json::from_str(server.get("/snapshot").text()).unwrap();
    assert_eq!(document["reservations"][0]["name"], "reservation1");

    // The error for a node list that cannot be read quotes its start.
    fake.answer(Query::Nodes, "zelda broke this\n");
    server.metrics_with("slurmfrag_up 0");
    assert_nameless();
}

#[test]
fn private_reservations_are_not_served_and_a_client_says_so() {
    let fake = cluster_full_of_names("reservations");
    let server = serve(&fake);
    let document: Value = serde_json::from_str(server.get("/snapshot").text()).unwrap();
    assert_eq!(document["reservations"], Value::Null);
    let fit = format!("--from {} --json fit -p small-gpu -t 10", server.url());
    assert_has(
        &Home::new().run_line(&fit).exits(0).stdout,
        &["reservations_unknown"],
    );
}

#[test]
fn an_anonymized_capture_has_no_name_even_in_free_text_or_an_unknown_key() {
    let fake = cluster_full_of_names("none");
    fake.home.run_line("capture --anonymize saved").exits(0);
    assert_lacks(&text_of_folder(&fake.home.path().join("saved")), &NAMES);
}

#[test]
fn an_unreadable_config_in_the_current_folder_is_passed_over() {
    let home = Home::new();
    // The home is opened to all for the unprivileged user, so the file is behind a link.
    let outside = tempfile::tempdir().unwrap();
    fs::set_permissions(outside.path(), Permissions::from_mode(0o755)).unwrap();
    let file = outside.path().join("private.yaml");
    fs::write(&file, "interval: 5").unwrap();
    fs::set_permissions(&file, Permissions::from_mode(0o000)).unwrap();
    std::os::unix::fs::symlink(file, home.path().join("slurmfrag.yaml")).unwrap();
    home.write(
        ".config/slurmfrag/config.yaml",
        "stranded: {cores_per_gpu: 7}",
    );

    let ran = home.run_unprivileged(&["--demo", "--json"]).exits(0);
    assert_has(
        &ran.stderr,
        &["slurmfrag.yaml: passed over", "Permission denied"],
    );
    assert_eq!(ran.json()["rules"]["thresholds"]["cores_per_gpu"], 7);
}

/// A search path whose user is not the owner of `file`. Root gives the file away, and anyone else
/// poses as another user.
fn search_as_a_stranger_to(file: &Path) -> slurmfrag::config::SearchPath {
    let folder = file.parent().unwrap();
    if geteuid().is_root() {
        chown(file, Some(1), None).unwrap();
    }
    slurmfrag::config::SearchPath {
        current: folder.into(),
        user: Vec::new(),
        system: folder.join("etc"),
        uid: geteuid().as_raw() + 2,
    }
}

#[test]
fn another_users_config_sets_no_logging_or_serve_key_unless_it_is_named() {
    let home = Home::new();
    let file = home.write(
        "slurmfrag.yaml",
        "interval: 7\nlogging: {enabled: true, output_dir: theirs}\nserve: {per_user: true}",
    );
    let mut search = search_as_a_stranger_to(&file);
    let config = search.load(None).unwrap();
    assert_eq!(config.interval.as_secs(), 7);
    assert!(!config.logging.enabled && !config.serve.per_user);
    assert_ne!(config.logging.output_dir, Path::new("theirs"));
    assert_has(&config.notices[0], &["logging and serve", "another user"]);

    assert!(search.load(Some(&file)).unwrap().serve.per_user);
    search.uid = std::os::unix::fs::MetadataExt::uid(&file.metadata().unwrap());
    assert!(search.load(None).unwrap().serve.per_user);
}

/// The config of a user who has one of their own, in a folder where another user has left `theirs`.
fn config_beside_another_users(theirs: &str) -> slurmfrag::config::Config {
    let home = Home::new();
    home.write("own/slurmfrag/config.yaml", "ssh: login1\ninterval: 20");
    let mut search = search_as_a_stranger_to(&home.write("slurmfrag.yaml", theirs));
    search.user.push(home.path().join("own"));
    search.load(None).unwrap()
}

#[test]
fn another_users_config_does_not_hide_ones_own() {
    let config = config_beside_another_users("interval: 7\nssh: theirs");
    assert_eq!(config.interval.as_secs(), 7);
    assert_eq!(config.ssh.as_deref(), Some("login1"));
}

#[test]
fn a_mistake_in_another_users_config_is_a_notice_and_none_of_its_keys_apply() {
    for theirs in [
        "interval: 7\nintervall: 7",
        "interval: 7\ndefault_resource: gpus",
    ] {
        let config = config_beside_another_users(theirs);
        assert_eq!(config.interval.as_secs(), 20);
        assert_has(
            &config.notices.concat(),
            &["passed over another user's", "slurmfrag.yaml, line 2"],
        );
    }
}
