//! Rewrites `scontrol show assoc_mgr` without names.

use std::collections::HashMap;

use smol_str::format_smolstr;

use super::records::{ASSOCIATIONS_HEADING, Numbered, QOS_HEADING, Sections, TITLE, USERS_HEADING};
use crate::{
    model::{Name, Pseudonyms},
    slurm::{fields::Fields, values},
};

struct Hider<'a> {
    names: &'a mut Pseudonyms,
    /// A uid names a person as well as a name does.
    uids: HashMap<Name, usize>,
}

/// Keeps only the fields that are known to be harmless or that are rewritten.
pub fn hide_names(text: &str, names: &mut Pseudonyms) -> String {
    let Ok(sections) = Sections::of(text) else {
        return String::new();
    };
    let mut hider = Hider {
        names,
        uids: HashMap::new(),
    };
    let mut lines = vec![TITLE.to_owned(), USERS_HEADING.to_owned()];
    for user in sections.users() {
        lines.push(hider.record(&user));
    }
    lines.push(ASSOCIATIONS_HEADING.into());
    for association in sections.associations() {
        lines.push(hider.record(&association));
    }
    lines.push(QOS_HEADING.into());
    for qos in sections.qos() {
        let mut words = vec![hider.record(&qos.fields), "Account Limits=".into()];
        for entry in qos.accounts() {
            let account = hider.names.group(entry.key);
            words.push(format!("{account}={{{}", hider.record(&entry.fields())));
        }
        words.push("User Limits=".into());
        for entry in qos.users() {
            let user = hider.user(entry.key);
            words.push(format!("{user}={{{}", hider.record(&entry.fields())));
        }
        lines.push(words.join(" "));
    }
    lines.join("\n") + "\n"
}

impl Hider<'_> {
    fn record(&mut self, fields: &Fields) -> String {
        let mut words = Vec::new();
        for (key, value) in fields.all() {
            if let Some(value) = self.value(key, value) {
                words.push(format!("{key}={value}"));
            }
        }
        words.join(" ")
    }

    fn value(&mut self, key: &str, value: &str) -> Option<Name> {
        let is_limit = ["Grp", "Max", "Min"]
            .iter()
            .any(|start| key.starts_with(start));
        Some(match key {
            _ if values::present(value).is_none() => value.into(),
            "UserName" => self.user(value),
            "Account" | "DefAccount" | "ParentAccount" | "QOS" => {
                self.names.group(Numbered::of(value).name)
            }
            "ClusterName" | "Partition" | "Priority" | "PreemptMode" | "DefAssoc" => value.into(),
            "SharesRaw/Norm/Level/Factor" => value.into(),
            _ if is_limit => self.names.tres_list(value),
            _ => return None,
        })
    }

    /// `ann(1001)`, or a bare uid.
    fn user(&mut self, value: &str) -> Name {
        let user = Numbered::of(value);
        let next = self.uids.len() + 1;
        let uid = *self
            .uids
            .entry(user.number.unwrap_or(value).into())
            .or_insert(next);
        match user.number {
            Some(_) => format_smolstr!("{}({uid})", self.names.user(user.name)),
            None => format_smolstr!("{uid}"),
        }
    }
}
