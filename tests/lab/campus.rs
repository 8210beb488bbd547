//! Known requests on the campus lab, which has limits, priorities, preemption and licenses.

use serde_json::{Value, json};

use crate::{
    support::{assert_has, lab::Lab},
    user::User,
};

/// What every request also asks for.
const SIZE: &str = "-c 16 --mem=100G";

struct Row {
    user: &'static str,
    options: &'static str,
    verdict: &'static str,
    reason: Option<&'static str>,
    account: &'static str,
    qos: &'static str,
    preempts: &'static [&'static str],
}

const STARTS: Row = Row {
    user: "bin",
    options: "--gres=gpu:3 -t 60",
    verdict: "now",
    reason: None,
    account: "vision",
    qos: "normal",
    preempts: &[],
};

/// The last one changes the cluster for good when it is submitted.
const ROWS: [Row; 7] = [
    STARTS,
    Row {
        options: "--gres=gpu:4 -t 60",
        verdict: "later",
        reason: Some("AssocGrpGRES"),
        ..STARTS
    },
    Row {
        options: "-A teaching --gres=gpu:4 -t 60",
        verdict: "never",
        reason: Some("AssocMaxGRESPerJob"),
        account: "teaching",
        ..STARTS
    },
    Row {
        user: "games",
        options: "--gres=gpu:h200:2 -t 60",
        verdict: "later",
        reason: Some("QOSMaxGRESPerUser"),
        account: "nlp",
        ..STARTS
    },
    Row {
        user: "games",
        options: "--qos=long --gres=gpu:1 -t 5-0",
        account: "nlp",
        qos: "long",
        ..STARTS
    },
    Row {
        user: "news",
        options: "-p cpu -L matlab:2 -t 60",
        verdict: "later",
        reason: Some("Licenses"),
        account: "teaching",
        ..STARTS
    },
    Row {
        user: "man",
        options: "--gres=gpu:8 -t 60",
        account: "nlp",
        preempts: &["4"],
        ..STARTS
    },
];

fn fit(user: &User, source: &str, options: &str) -> Value {
    user.slurmfrag(&format!("fit {source} --json {SIZE} {options}"))
        .json()
}

fn values(answer: &Value, keys: &[&str]) -> Value {
    keys.iter().map(|key| answer[key].clone()).collect()
}

#[test]
fn each_request_gets_the_answer_that_slurm_then_gives() {
    let lab = Lab::up(&["campus"]);
    for row in ROWS {
        let user = User::of(&lab, row.user);
        let answer = fit(&user, "", row.options);
        assert_eq!(
            values(
                &answer,
                &["verdict", "reason", "account", "qos", "preempts"]
            ),
            json!([row.verdict, row.reason, row.account, row.qos, row.preempts]),
            "{}: {answer:#}",
            row.options
        );

        let submitted = user.sbatch(&format!("{SIZE} {}", row.options)).exits(0);
        let job = submitted.stdout.trim();
        match row.reason {
            Some(reason) => lab.await_job(job, "Reason", reason),
            None => lab.await_job(job, "State", "RUNNING"),
        }
        lab.await_job(job, "Account", row.account);
        lab.await_job(job, "QOS", row.qos);
        for victim in row.preempts {
            lab.await_job(victim, "State", "PENDING");
        }
        lab.slurm(&["scancel", job]);
        lab.await_job(job, "State", "CANCELLED");
    }
}

#[test]
fn an_anonymized_capture_gives_the_same_answers() {
    let lab = Lab::up(&["campus"]);
    for row in ROWS {
        let user = User::of(&lab, row.user);
        user.slurmfrag("capture --anonymize hidden").exits(0);
        // Partitions keep their names, and one is called `nlp-owned`.
        let names = "vision|nlp(?!-owned)|teaching|science|games|daemon|news";
        let found = user.run("grep", &["-rwP", names, "hidden"]);
        assert_eq!(found.stdout, "");

        let answer = fit(&user, "--from hidden", row.options);
        // The capture knows each account, QOS and license by another name.
        let naming_options = ["-A ", "--qos", "-L "];
        if naming_options
            .iter()
            .any(|option| row.options.contains(option))
        {
            assert_has(&answer["summary"].to_string(), &["names were replaced"]);
            continue;
        }
        assert_eq!(
            values(&answer, &["verdict", "reason", "preempts"]),
            json!([row.verdict, row.reason, row.preempts]),
            "{}: {answer:#}",
            row.options
        );
    }
}

#[test]
fn the_fix_for_a_job_over_its_accounts_limit_starts_it() {
    let lab = Lab::up(&["campus"]);
    let owner = User::of(&lab, "daemon");
    let answer = owner.slurmfrag("why --json 10").exits(0).json();
    assert_eq!(answer["reason"], "AssocGrpGRES");
    let asks_for_three = |fix: &&Value| fix["command"].as_str().unwrap().ends_with("gpu:3");
    let fixes = answer["fixes"].as_array().unwrap();
    let fix = fixes.iter().find(asks_for_three);
    let fix = fix.unwrap_or_else(|| panic!("no fix with 3 GPUs in {answer:#}"));
    assert_eq!(fix["starts_now"], true);
    owner.paste(fix["command"].as_str().unwrap()).exits(0);
    lab.await_job("10", "State", "RUNNING");
}
