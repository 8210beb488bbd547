//! Which of the policy's queries run, with what filters, and how their answers are kept current.

use serde_json::Value;
use slurmfrag::model::Policy;

use super::campus::{campus, gpus, me, policy_in};
use crate::support::{
    BINARY, assert_has, eventually,
    fake::{Fake, Fault, Query},
    server::Server,
};

fn asked(fake: &Fake) -> Vec<Query> {
    let was_called = |query: &Query| !fake.calls(*query).is_empty();
    Query::POLICY.into_iter().filter(was_called).collect()
}

fn arguments(fake: &Fake, query: Query) -> Vec<String> {
    fake.calls(query)
        .into_iter()
        .map(|call| call.arguments)
        .collect()
}

#[test]
fn a_cluster_without_a_policy_is_not_asked_for_one() {
    let fake = Fake::new();
    fake.edit(
        Query::Config,
        "accounting_storage/none",
        "accounting_storage/slurmdbd",
    );
    assert_eq!(fake.home.document()["policy"], Value::Null);
    assert_eq!(asked(&fake), []);
}

#[test]
fn commands_that_show_no_limits_do_not_ask_for_them() {
    let fake = campus();
    fake.edit(Query::Partitions, "AllowAccounts=nlp", "AllowAccounts=ALL");
    for command in ["jobs", "sched", "metrics"] {
        fake.home.run(&[command]).exits(0);
    }
    assert_eq!(asked(&fake), []);
}

#[test]
fn the_controller_is_asked_only_about_the_user_and_the_accounts_above_theirs() {
    let fake = campus();
    fake.home.document();
    let me = me();
    let filter = format!("-o show assoc_mgr users={me} accounts=root,science,teaching,vision");
    assert_eq!(arguments(&fake, Query::Usage), [filter]);
    assert_has(
        &arguments(&fake, Query::Shares)[0],
        &[&format!(
            "--users={me} --accounts=root,science,teaching,vision"
        )],
    );
    assert_has(
        &arguments(&fake, Query::Accounts)[0],
        &[&format!("users= users={me} clusters=lab")],
    );
    assert!(fake.calls(Query::Priorities).is_empty());
}

#[test]
fn why_asks_about_the_jobs_owner_too() {
    let fake = campus();
    fake.home.run(&["why", "11"]).exits(0);
    for query in [Query::Accounts, Query::Usage] {
        assert_has(
            &arguments(&fake, query)[0],
            &[&format!("users={},games", me())],
        );
    }
}

#[test]
fn sacctmgr_is_asked_only_for_the_columns_that_its_release_has() {
    for (version, last_column) in [
        ("20.11.9", "MaxTRESPA"),
        ("21.08.8", "LimitFactor"),
        ("24.05.1", "MaxTRESRunMinsPA"),
    ] {
        let fake = campus();
        fake.edit(Query::Config, "22.05.8", version);
        fake.home.document();
        assert!(
            arguments(&fake, Query::Qos)[0].ends_with(last_column),
            "{version}"
        );
    }
}

/// A server that asks for its own user's limits alone, and polls as often as it may.
fn polling(fake: &Fake) -> Server {
    fake.fail(Query::DatabaseConfig, Fault::Down);
    Server::start(fake.home.command(BINARY, &["serve", "--interval", "1"]))
}

#[test]
fn without_slurmdbd_every_account_is_listed_only_once() {
    let fake = campus();
    fake.fail(Query::Accounts, Fault::Down);
    let _server = polling(&fake);
    let calls = eventually("a second read of the use", || {
        Some(arguments(&fake, Query::Usage)).filter(|calls| calls.len() >= 2)
    });
    assert!(calls[0].ends_with(&format!("users={}", me())));
    assert!(calls[1].ends_with("accounts=root,science,teaching,vision"));
}

#[tokio::test]
async fn use_follows_the_queue_between_reads() {
    use slurmfrag::{
        config::Config,
        source::{Need, Source},
    };

    let fake = campus();
    let config = Config {
        slurm_bin_dir: Some(fake.home.path().join("bin")),
        ..Config::default()
    };
    let mut source = Source::open(config.into()).await.unwrap();
    let mut poll = async || source.poll(Need::Policy).await.unwrap().policy.unwrap();
    let vision = |policy: &Policy| policy.account("vision").unwrap().usage.clone().unwrap();
    let first = poll().await;
    assert_eq!(poll().await, first);

    // Every job that ran has ended, and daemon's job for 4 GPUs has started.
    fake.edit(Query::Queue, "RUNNING", "COMPLETING");
    fake.edit(Query::Queue, "PENDING\x1fAssocGrpGRES", "RUNNING\x1fNone");
    let later = poll().await;
    assert_eq!(fake.calls(Query::Usage).len(), 1);
    assert_eq!(gpus(Some(&vision(&first))), 11);
    assert_eq!(gpus(Some(&vision(&later))), 4);
    assert_eq!([vision(&later).jobs, vision(&later).submitted_jobs], [1, 1]);
    assert_eq!(gpus(later.account("science").unwrap().usage.as_ref()), 4);
    for qos in ["normal", "gpu-part"] {
        assert_eq!(gpus(later.qos(qos).unwrap().total_usage()), 4);
        assert_eq!(gpus(later.qos(qos).unwrap().usage_by_user(&me())), 0);
    }
    assert_eq!(later.license("matlab").unwrap().free, 4);
    assert_eq!(later.usage_read_at, first.usage_read_at);
}

#[test]
fn each_query_that_fails_leaves_the_others_answers() {
    for query in [
        Query::Accounts,
        Query::Qos,
        Query::Usage,
        Query::Shares,
        Query::Licenses,
    ] {
        let fake = campus();
        fake.fail(query, Fault::Denied);
        let ran = fake.home.run(&["--json"]).exits(0);
        assert_has(&ran.stderr, &[&format!("{} unknown", query.name())]);
        let policy = policy_in(&ran.json());
        let vision = policy.account("vision").unwrap();
        assert_eq!(vision.group.tres.amount("gres/gpu"), 14);
        assert_eq!(vision.usage.is_none(), query == Query::Usage);
        assert_eq!(policy.licenses.is_none(), query == Query::Licenses);
    }
}
