//! What the policy's outputs say, on the oldest and the newest release and with parts missing.

use serde_json::{Value, json};
use slurmfrag::model::{Policy, Tres};

use super::campus::{CAPTURES, Saved, gpus, policy_in, row};
use crate::support::{SMALL_CLUSTER, entries, fake::Query, named};

fn job(document: &Value, id: u32) -> &Value {
    entries(&document["jobs"])
        .iter()
        .find(|job| job["id"] == id)
        .unwrap()
}

#[test]
fn a_users_associations_come_with_the_accounts_above_them() {
    for capture in CAPTURES {
        let policy = Saved::copy_of(capture).policy();
        assert_eq!(policy.default_account("bin").unwrap(), "vision");
        let own = row(&policy, "bin", "vision");
        assert!(own.is_default);
        assert_eq!(own.default_qos.as_deref(), Some("normal"));
        assert_eq!(own.allows_qos("Scavenger"), Some(true));

        let lineage = policy.lineage(own);
        assert!(lineage.is_complete);
        let limits = lineage.rows.iter().map(|row| row.group.tres.get(Tres::GPU));
        assert_eq!(limits.collect::<Vec<_>>(), [None, Some(14), Some(44), None]);
        let held = lineage.rows.iter().map(|row| gpus(row.usage.as_ref()));
        assert_eq!(held.collect::<Vec<_>>(), [3, 11, 30, 32]);

        let teaching = row(&policy, "bin", "teaching");
        assert_eq!(teaching.allows_qos("long"), Some(false));
        assert_eq!(teaching.max_jobs, Some(2));
        assert_eq!(teaching.per_job.wall_minutes, Some(480));
        assert_eq!(teaching.per_job.tres, Tres::parse("gres/gpu=2"));

        assert!(policy.account("nlp").is_none() && policy.user("games").is_none());
        assert!(policy.is_within("nlp", "science") && !policy.is_within("nlp", "vision"));
    }
}

#[test]
fn every_qos_has_its_rules_its_limits_and_the_viewers_use() {
    for capture in CAPTURES {
        let policy = Saved::copy_of(capture).policy();
        assert_eq!(policy.max_qos_priority(), Some(100));
        let normal = policy.qos("NORMAL").unwrap();
        assert_eq!(normal.preempts("scavenger"), Some(true));
        assert_eq!(
            normal.per_user.as_ref().unwrap().tres,
            Tres::parse("gres/gpu=12")
        );
        assert_eq!(gpus(normal.total_usage()), 24);
        assert_eq!(gpus(normal.usage_by_user("bin")), 3);
        assert_eq!(gpus(normal.usage_by_account("vision")), 11);
        assert_eq!(normal.usage_by_user("games"), None);

        // Nobody has used this one, so only slurmdbd shows its limits per user.
        let debug = policy.qos("debug").unwrap();
        assert_eq!(debug.has_flag("DenyOnLimit"), Some(true));
        assert_eq!(debug.per_user.as_ref().unwrap().submitted_jobs, Some(2));
        assert_eq!(debug.per_job.wall_minutes, Some(30));
        assert_eq!(gpus(debug.usage_by_user("bin")), 0);

        let scavenger = policy.qos("scavenger").unwrap();
        assert_eq!(scavenger.rules.as_ref().unwrap().usage_factor, 0.0);
        let matlab = policy.license("matlab").unwrap();
        assert_eq!([matlab.total, matlab.used, matlab.free], [4, 3, 1]);
    }
}

#[test]
fn settings_partitions_and_jobs_have_what_priority_and_billing_need() {
    for capture in CAPTURES {
        let document = Saved::copy_of(capture).document();
        let settings = &document["settings"];
        assert_eq!(settings["multifactor"]["fair_share_weight"], 10_000);
        assert_eq!(settings["multifactor"]["max_age_seconds"], 7 * 86_400);
        assert_eq!(settings["preemption"], json!({"kind": "qos"}));
        assert_eq!(settings["enforce_part_limits"], "all");
        assert_eq!(settings["kill_wait_seconds"], 30);
        assert_eq!(settings["max_array_size"], 100_001);

        let gpu = named(&document["partitions"], "gpu");
        assert_eq!(
            gpu["billing_weights"],
            json!({"cpu": 1.0, "gres/gpu": 16.0, "mem": 0.125 / 1024.0})
        );
        assert_eq!(gpu["tres"]["mem"], 7000 * 1024);
        assert_eq!(
            named(&document["partitions"], "gpu-short")["priority_job_factor"],
            10
        );

        let fitting = job(&document, 9);
        assert_eq!(fitting["extras"], json!({"licenses": "matlab:3"}));
        assert_eq!(fitting["eligible"], fitting["submitted"]);
        assert_eq!(fitting["requeue"], true);
        let held = Tres::parse(job(&document, 2)["tres"].as_str().unwrap());
        assert_eq!(held.get("gres/gpu:a100"), Some(3));
        assert_eq!(job(&document, 2)["extras"], Value::Null);
    }
}

#[test]
fn scheduler_and_preemption_parameters_are_read_under_their_old_and_new_names() {
    let expected =
        json!({"kind": "qos", "exempt_seconds": 90, "youngest_first": true, "reorder_count": 3});
    let old = Saved::copy_of(CAPTURES[0]);
    let parameters = "BF_max_job_user=5,bf_max_job_part=0,bf_licenses,preempt_youngest_first,preempt_reorder_count=3,";
    old.edit(Query::Config, "batch_sched_delay=0,", parameters);
    let new = Saved::copy_of(CAPTURES[1]);
    new.edit(
        Query::Config,
        "PreemptParameters       = (null)",
        "PreemptParameters = youngest_first,reorder_count=3",
    );
    for saved in [&old, &new] {
        saved.edit(
            Query::Config,
            "PreemptExemptTime       = 00:00:00",
            "PreemptExemptTime = 00:01:30",
        );
        assert_eq!(saved.document()["settings"]["preemption"], expected);
    }
    assert_eq!(
        old.document()["settings"]["scheduler_parameters"],
        json!({"bf_max_job_user": 5, "bf_licenses": true})
    );
}

#[test]
fn without_slurmdbd_the_limits_are_known_and_the_rules_are_not() {
    let saved = Saved::copy_of(CAPTURES[0]);
    saved.remove(Query::Accounts);
    saved.remove(Query::Qos);
    let policy = saved.policy();
    let own = row(&policy, "bin", "vision");
    assert_eq!(own.allows_qos("normal"), None);
    assert_eq!(
        policy.lineage(own).rows[1].group.tres.get(Tres::GPU),
        Some(14)
    );
    let normal = policy.qos("normal").unwrap();
    assert_eq!(normal.preempts("scavenger"), None);
    assert_eq!(
        normal.per_user.as_ref().unwrap().tres.get(Tres::GPU),
        Some(12)
    );
    assert_eq!(policy.qos("debug").unwrap().per_user, None);
}

fn without_account_rows(text: &str) -> String {
    let kept = text.lines().filter(|line| !line.contains(" UserName= "));
    kept.collect::<Vec<_>>().join("\n")
}

#[test]
fn an_account_that_private_data_hides_has_its_limits_and_an_unknown_use() {
    let saved = Saved::copy_of(CAPTURES[1]);
    saved.rewrite(Query::Usage, without_account_rows);
    let policy = saved.policy();
    assert_eq!(gpus(row(&policy, "bin", "vision").usage.as_ref()), 3);
    let vision = policy.account("vision").unwrap();
    assert_eq!(vision.group.tres.get(Tres::GPU), Some(14));
    assert_eq!(vision.usage, None);

    saved.remove(Query::Accounts);
    let document = saved.document();
    let policy = policy_in(&document);
    assert!(!policy.lineage(row(&policy, "bin", "vision")).is_complete);
    assert_eq!(document["viewer"]["accounts"], Value::Null);
}

#[test]
fn use_is_unknown_where_limits_are_not_enforced() {
    let saved = Saved::copy_of(CAPTURES[0]);
    saved.edit(
        Query::Config,
        "associations,limits,qos,safe",
        "associations",
    );
    let policy = saved.policy();
    assert_eq!(policy.account("vision").unwrap().usage, None);
    assert_eq!(policy.qos("normal").unwrap().usage, None);
}

#[test]
fn slurm_20_11_has_no_limit_factor_and_no_total_of_a_partition() {
    let saved = Saved::copy_of(CAPTURES[0]);
    let whole = saved.policy();
    saved.edit(Query::Qos, "|\n", "\n");
    saved.edit(Query::Partitions, " TRES=", " Unknown=");
    let document = saved.document();
    assert_eq!(policy_in(&document), whole);
    assert_eq!(named(&document["partitions"], "gpu")["tres"], Value::Null);
}

#[test]
fn the_controllers_records_read_the_same_on_several_lines() {
    for capture in CAPTURES {
        let saved = Saved::copy_of(capture);
        let on_one_line = saved.policy();
        saved.rewrite(Query::Usage, |text| {
            let text = text
                .replace("Limits= ", "Limits\n      ")
                .replace("={", "\n        ");
            text.replace("} ", "\n      ")
                .replace(" Grp", "\n    Grp")
                .replace('\n', "\r\n")
        });
        assert_eq!(saved.policy(), on_one_line);
    }
}

#[test]
fn a_record_that_is_cut_short_does_not_pass_for_one_without_limits() {
    let saved = Saved::copy_of(CAPTURES[0]);
    saved.remove(Query::Accounts);
    saved.rewrite(Query::Usage, |text| {
        let start = text.find("Account=teaching UserName=bin").unwrap();
        text[..start + 200].to_owned()
    });
    let document = saved.document();
    assert_eq!(document["sources"]["usage"]["skipped"], 1);
    assert!(policy_in(&document).user("bin").is_none());
}

#[test]
fn percentages_of_a_relative_qos_are_not_taken_for_amounts() {
    let saved = Saved::copy_of(CAPTURES[1]);
    saved.edit(Query::Qos, "normal|20||", "normal|20|Relative|");
    let per_user = |policy: Policy| policy.qos("normal").unwrap().per_user.clone();
    assert_eq!(
        per_user(saved.policy()).unwrap().tres.get(Tres::GPU),
        Some(12)
    );
    saved.remove(Query::Usage);
    assert_eq!(per_user(saved.policy()), None);
}

#[test]
fn the_largest_association_priority_is_known_only_if_all_are_listed() {
    let saved = Saved::copy_of(CAPTURES[0]);
    saved
        .home
        .write("saved/priorities.txt", "|\nroot|\n|40\nbin|5\n");
    assert_eq!(saved.policy().max_association_priority, Some(40));
    saved.edit(Query::Priorities, "root|\n", "");
    assert_eq!(saved.policy().max_association_priority, None);
}

#[test]
fn a_capture_from_before_limits_were_read_has_them_unknown() {
    let document = Saved::copy_of(SMALL_CLUSTER).document();
    assert_eq!(document["policy"], Value::Null);
    assert_eq!(job(&document, 1)["requeue"], Value::Null);
    assert_eq!(document["sources"]["usage"], Value::Null);
}

#[test]
fn fair_share_has_six_decimals_unless_the_rounded_one_has_moved_since() {
    let saved = Saved::copy_of(CAPTURES[0]);
    let fair_share = || row(&saved.policy(), "bin", "teaching").fair_share;
    assert_eq!(fair_share(), Some(0.875));
    saved.edit(Query::Usage, "/0.88 ", "/0.75 ");
    assert_eq!(fair_share(), Some(0.75));
    saved.remove(Query::Shares);
    saved.edit(
        Query::Config,
        "PriorityFlags           =",
        "PriorityFlags = NO_FAIR_TREE",
    );
    assert_eq!(fair_share(), None);
}
