//! `slurmfrag limits`.

use serde_json::{Value, json};

use super::campus::{CAPTURES, Saved};
use crate::support::{Home, fake::Query, in_project};

fn limits(saved: &Saved, options: &[&str]) -> Value {
    let arguments = [&["--from", "saved", "limits"], options].concat();
    saved.home.json(&arguments)
}

fn row<'a>(limits: &'a Value, name: &str, limit: &str) -> Option<&'a Value> {
    let mut rows = limits["limits"].as_array().unwrap().iter();
    rows.find(|row| row["name"] == name && row["limit"] == limit)
}

#[test]
fn each_limit_is_listed_with_its_use() {
    for capture in CAPTURES {
        let limits = limits(&Saved::copy_of(capture), &[]);
        let vision = row(&limits, "vision", "GrpTRES").unwrap();
        assert_eq!(vision["scope"], "account");
        assert_eq!(vision["resource"], "gres/gpu");
        let figures = [&vision["max"], &vision["used"], &vision["left"]];
        assert_eq!(figures, [14, 11, 3]);
        let teaching = row(&limits, "teaching", "MaxTRES").unwrap();
        assert_eq!(teaching["used"], Value::Null);
        assert_eq!(
            row(&limits, "matlab", "Licenses").unwrap()["scope"],
            "license"
        );
        assert_eq!(limits["accounts"][0]["name"], "vision");
        assert_eq!(limits["accounts"][0]["is_default"], true);
        assert_eq!(limits["partial"], false);
    }
}

#[test]
fn the_page_has_accounts_and_both_kinds_of_limit() {
    let saved = Saved::copy_of(CAPTURES[0]);
    let ran = saved.home.run(&["--from", "saved", "limits"]);
    insta::assert_snapshot!("limits", ran.exits(0).stdout);
}

#[test]
fn an_account_or_a_partition_narrows_the_list() {
    let saved = Saved::copy_of(CAPTURES[0]);
    let teaching = limits(&saved, &["-A", "Teaching"]);
    assert_eq!(teaching["accounts"].as_array().unwrap().len(), 1);
    assert_eq!(row(&teaching, "vision", "GrpTRES"), None);
    let cpu = limits(&saved, &["-p", "cpu"]);
    assert_eq!(cpu["accounts"][0]["partitions"], json!(["cpu"]));
}

#[test]
fn an_account_of_someone_else_is_refused() {
    let saved = Saved::copy_of(CAPTURES[0]);
    let ran = saved
        .home
        .run(&["--from", "saved", "limits", "-A", "physics"]);
    assert!(ran.exits(2).stderr.contains("you have no account physics"));
}

#[test]
fn limits_that_cannot_be_read_are_unknown_and_not_absent() {
    let saved = Saved::copy_of(CAPTURES[0]);
    saved.remove(Query::Usage);
    saved.remove(Query::Accounts);
    assert_eq!(limits(&saved, &[])["partial"], true);
    let ran = saved.home.run(&["--from", "saved", "limits"]);
    assert!(ran.exits(0).stdout.contains("unknown"));
}

#[test]
fn a_cluster_without_limits_says_so() {
    let capture = in_project("tests/fixtures/version-1/capture");
    let ran = Home::new().run(&["--from", capture.to_str().unwrap(), "limits"]);
    let expected = "This cluster enforces no limits on accounts or QOS.\n";
    assert_eq!(ran.exits(0).stdout, expected);
}
