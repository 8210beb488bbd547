//! The policy in documents, in anonymized captures and from a server.

use serde_json::Value;
use slurmfrag::model::{Policy, Tres};

use super::campus::{CAPTURES, Saved, campus, gpus, me, policy_in, row};
use crate::support::{
    BINARY, Home, assert_lacks, entries,
    fake::{Fake, Fault, Query},
    named,
    server::Server,
    text_of_folder,
};

#[test]
fn a_document_gives_back_its_policy() {
    let saved = Saved::copy_of(CAPTURES[1]);
    let document = saved.document();
    saved.home.write("document.json", document.to_string());
    let again = saved.home.json(&["--from", "document.json"]);
    for key in ["policy", "settings", "jobs", "partitions"] {
        assert_eq!(again[key], document[key], "{key}");
    }
}

#[test]
fn an_anonymized_capture_has_the_same_figures_under_other_names() {
    for capture in CAPTURES {
        let saved = Saved::copy_of(capture);
        for query in [Query::Partitions, Query::Nodes, Query::Queue] {
            saved.edit(query, "nlp-owned", "owned");
        }
        saved.edit(Query::Partitions, "QoS=gpu-part", "QoS=GPU-Part");
        saved.edit(Query::Partitions, "CPU=1,", "CPU=1,License/Matlab=2,");
        saved.edit(Query::Queue, "billing=16", "billing=16,license/matlab=3");
        saved.edit(
            Query::Config,
            "gres/gpu:h200",
            "gres/gpu:h200,license/matlab",
        );
        saved.edit(
            Query::Usage,
            "gres/gpu=14(11)",
            "gres/gpu=14(11),license/matlab=2(1)",
        );
        saved.edit(
            Query::Accounts,
            "gres/gpu=14",
            "gres/gpu=14,license/matlab=2",
        );
        saved
            .home
            .run_line("--from saved capture --anonymize hidden")
            .exits(0);
        let text = text_of_folder(&saved.home.path().join("hidden")).to_lowercase();
        let names = [
            "bin(", "bin|", "games", "vision", "science", "nlp", "teaching",
        ];
        assert_lacks(&text, &names);
        assert_lacks(&text, &["matlab", "scavenger", "gpu-part"]);

        let document = saved.home.json(&["--from", "hidden"]);
        let policy = policy_in(&document);
        let user = document["viewer"]["user"].as_str().unwrap();
        let account = policy.default_account(user).unwrap();
        let own = policy.association(user, account, "gpu").unwrap();
        assert_eq!(
            own.fair_share,
            row(&saved.policy(), "bin", "vision").fair_share
        );
        assert_eq!(own.default_qos.as_deref(), Some("normal"));
        let lineage = policy.lineage(own);
        let held = lineage.rows.iter().map(|row| gpus(row.usage.as_ref()));
        assert_eq!(held.collect::<Vec<_>>(), [3, 11, 30, 32]);
        assert_eq!(
            lineage.rows[1].group.tres,
            Tres::parse("gres/gpu=14,license/license1=2")
        );
        assert_eq!(policy.license("license1").unwrap().free, 1);

        let gpu = named(&document["partitions"], "gpu");
        assert_eq!(gpu["billing_weights"]["license/license1"], 2.0);
        let of_partition = policy.qos(gpu["qos"].as_str().unwrap()).unwrap();
        assert_eq!(gpus(of_partition.usage_by_user(user)), 3);
        assert_eq!(gpus(of_partition.usage_by_account(account)), 11);
        let filler = entries(&document["jobs"])
            .iter()
            .find(|job| job["id"] == 4)
            .unwrap();
        let normal = policy.qos("normal").unwrap();
        assert_eq!(normal.preempts(filler["qos"].as_str().unwrap()), Some(true));
    }
}

fn serving(fake: &Fake) -> Server {
    let server = Server::start(fake.home.command(BINARY, &["serve", "--interval", "3600"]));
    server.metrics_with("slurmfrag_up 1");
    server
}

#[test]
fn the_shared_document_has_nobodys_limits_and_a_client_gets_its_own() {
    let fake = campus();
    let server = serving(&fake);
    let shared: Value = serde_json::from_slice(&server.get("/snapshot").body).unwrap();
    let shared = policy_in(&shared);
    assert!(shared.users.is_empty() && shared.associations.is_empty());
    assert_eq!(shared.qos("normal").unwrap().usage_by_user(&me()), None);

    // This home has no Slurm to ask.
    let document = Home::new().json(&["--from", &server.url()]);
    assert_eq!(
        policy_in(&document).default_account(&me()).unwrap(),
        "vision"
    );
    assert_eq!(document["viewer"]["qos"][0], "debug");

    let stranger: Policy = serde_json::from_slice(&server.get("/policy?user=a%20b").body).unwrap();
    assert!(stranger.user("a b").is_some() && stranger.associations.is_empty());
    for query in [
        "",
        "?user=",
        "?name=a",
        "?user=a&user=b&user=c",
        "?user=%ff",
    ] {
        assert_eq!(
            server.get(&format!("/policy{query}")).status,
            400,
            "{query}"
        );
    }
}

#[test]
fn a_server_gives_no_limits_unless_both_daemons_show_them_to_all() {
    let hiding: [fn(&Fake); 3] = [
        |fake| {
            fake.edit(
                Query::Config,
                "PrivateData             = none",
                "PrivateData = usage",
            )
        },
        |fake| fake.edit(Query::DatabaseConfig, "none", "users"),
        |fake| fake.fail(Query::DatabaseConfig, Fault::Down),
    ];
    for hide in hiding {
        let fake = campus();
        hide(&fake);
        let server = serving(&fake);
        assert_eq!(server.get(&format!("/policy?user={}", me())).status, 404);
        let arguments = ["--from", &server.url()];
        let without_slurm = Home::new().json(&arguments);
        assert_eq!(without_slurm["policy"]["associations"][0], Value::Null);

        let client = campus();
        let own = policy_in(&client.home.json(&arguments));
        assert_eq!(own.default_account(&me()).unwrap(), "vision");
        assert!(client.calls(Query::Queue).is_empty());

        client.edit(Query::Config, "= lab", "= elsewhere");
        assert_eq!(
            client.home.json(&arguments)["policy"]["associations"][0],
            Value::Null
        );
    }
}

#[test]
fn a_servers_stand_ins_turn_no_verdict_into_never() {
    let restricted = |private_data: &str| {
        let fake = campus();
        let setting = format!("PrivateData = {private_data}");
        fake.edit(Query::Config, "PrivateData             = none", &setting);
        fake.edit(
            Query::Partitions,
            "AllowAccounts=ALL AllowQos=ALL",
            "AllowAccounts=vision AllowQos=debug,normal",
        );
        fake
    };
    let fake = restricted("users");
    let server = serving(&fake);
    let fit = format!("--from {} --json fit -p gpu -A vision -t 10", server.url());

    let without_slurm = Home::new();
    for (options, caveat) in [
        ("--qos=debug", "access_unknown"),
        ("--reservation=mine", "reservations_unknown"),
    ] {
        let ran = without_slurm.run_line(&format!("{fit} {options}")).exits(0);
        assert!(ran.stdout.contains(caveat), "{}", ran.stdout);
    }

    // A client that can ask Slurm learns the partition's real lists, and its QOS.
    let client = restricted("users");
    let answer = client.home.run_line(&fit).exits(0).json();
    assert_eq!(answer["caveats"], serde_json::json!([]));
    let limits = client
        .home
        .run_line(&format!("--from {} limits", server.url()))
        .exits(0);
    assert!(limits.stdout.contains("gpu-part"), "{}", limits.stdout);
}
