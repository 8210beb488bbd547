//! The campus cluster as its user `bin` captured it.

use std::fs;

use serde_json::Value;
use slurmfrag::model::{Association, Policy, Tres, Usage};

use crate::support::{
    Home,
    fake::{Fake, Query},
    in_project,
};

pub const CAPTURES: [&str; 2] = ["tests/fixtures/campus-22.05", "tests/fixtures/campus-26.05"];

/// The user who runs the tests.
pub fn me() -> String {
    let name = uzers::get_current_username().unwrap();
    name.into_string().unwrap()
}

/// Stand-ins for the cluster's commands, with the user who runs the tests in the place of `bin`.
pub fn campus() -> Fake {
    let fake = Fake::serving(&in_project(CAPTURES[0]));
    for query in [Query::Queue, Query::Accounts, Query::Usage, Query::Shares] {
        fake.edit(query, "bin", &me());
    }
    fake.answer(
        Query::DatabaseConfig,
        "SlurmDBD configuration:\nPrivateData = none\n",
    );
    fake
}

/// A copy of a capture, in the folder `saved` of a new home.
pub struct Saved {
    pub home: Home,
}

impl Saved {
    pub fn copy_of(capture: &str) -> Self {
        let home = Home::new();
        for file in fs::read_dir(in_project(capture)).unwrap() {
            let file = file.unwrap();
            let name = format!("saved/{}", file.file_name().to_str().unwrap());
            home.write(&name, fs::read(file.path()).unwrap());
        }
        Self { home }
    }

    #[track_caller]
    pub fn rewrite(&self, query: Query, change: impl Fn(&str) -> String) {
        let name = format!("saved/{}.txt", query.name());
        let text = fs::read_to_string(self.home.path().join(&name)).unwrap();
        assert_ne!(change(&text), text);
        self.home.write(&name, change(&text));
    }

    #[track_caller]
    pub fn edit(&self, query: Query, old: &str, new: &str) {
        self.rewrite(query, |text| text.replace(old, new));
    }

    pub fn remove(&self, query: Query) {
        fs::remove_file(self.home.path().join(format!("saved/{}.txt", query.name()))).unwrap();
    }

    #[track_caller]
    pub fn document(&self) -> Value {
        self.home.json(&["--from", "saved"])
    }

    #[track_caller]
    pub fn policy(&self) -> Policy {
        policy_in(&self.document())
    }
}

#[track_caller]
pub fn policy_in(document: &Value) -> Policy {
    serde_json::from_value(document["policy"].clone()).unwrap()
}

#[track_caller]
pub fn gpus(usage: Option<&Usage>) -> u64 {
    usage.unwrap().tres.amount(Tres::GPU)
}

#[track_caller]
pub fn row<'a>(policy: &'a Policy, user: &str, account: &str) -> &'a Association {
    policy.association(user, account, "gpu").unwrap()
}
