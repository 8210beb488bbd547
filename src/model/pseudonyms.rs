//! Stand-ins for the names of users, accounts and jobs.

use std::collections::HashMap;

use smol_str::{StrExt, format_smolstr};

use super::Name;

/// Gives each name a numbered stand-in, the same one every time. Nothing of the name is in it.
#[derive(Debug, Default)]
pub struct Pseudonyms {
    users: HashMap<Name, Name>,
    groups: HashMap<Name, Name>,
    jobs: HashMap<Name, Name>,
    reservations: HashMap<Name, Name>,
    licenses: HashMap<Name, Name>,
}

fn stand_in(known: &mut HashMap<Name, Name>, kind: &str, name: &str) -> Name {
    let next = known.len() + 1;
    known
        .entry(name.into())
        .or_insert_with(|| format_smolstr!("{kind}{next}"))
        .clone()
}

/// System accounts keep their names: they name no person, and access rules and RPC figures depend on them.
fn is_system(name: &str) -> bool {
    matches!(name, "root" | "slurm")
}

impl Pseudonyms {
    pub fn user(&mut self, name: &str) -> Name {
        if is_system(name) {
            name.into()
        } else {
            stand_in(&mut self.users, "user", name)
        }
    }

    /// A stand-in for any user, root too.
    pub fn any_user(&mut self, name: &str) -> Name {
        stand_in(&mut self.users, "user", name)
    }

    /// For accounts, groups, QOS and MCS labels, which sites often name alike. Slurm ignores the
    /// case of accounts and QOS, and falls back on the QOS `normal` by its name.
    pub fn group(&mut self, name: &str) -> Name {
        let name = name.to_lowercase_smolstr();
        if is_system(&name) || name == "normal" {
            name
        } else {
            stand_in(&mut self.groups, "group", &name)
        }
    }

    pub fn license(&mut self, name: &str) -> Name {
        stand_in(&mut self.licenses, "license", &name.to_lowercase())
    }

    /// A list such as `matlab:2,ansys` or `a|b`, with each license replaced.
    pub fn license_list(&mut self, list: &str) -> Name {
        const SEPARATORS: [char; 3] = [',', ';', '|'];
        let mut replaced = String::new();
        for entry in list.split_inclusive(SEPARATORS) {
            let ends_name = |c| SEPARATORS.contains(&c) || matches!(c, ':' | '*' | '=');
            let (name, rest) = entry.split_at(entry.find(ends_name).unwrap_or(entry.len()));
            replaced.push_str(&self.license(name));
            replaced.push_str(rest);
        }
        replaced.into()
    }

    /// A list of TRES, with or without amounts, in which each license is replaced.
    pub fn tres_list(&mut self, list: &str) -> Name {
        let mut entries = Vec::new();
        for entry in list.split(',') {
            entries.push(match entry.split_once('/') {
                Some((kind, license)) if kind.eq_ignore_ascii_case("license") => {
                    format_smolstr!("{kind}/{}", self.license_list(license))
                }
                _ => entry.into(),
            });
        }
        entries.join(",").into()
    }

    pub fn job(&mut self, name: &str) -> Name {
        stand_in(&mut self.jobs, "job", name)
    }

    /// Slurm names a reservation after its first user or account, unless it is given a name.
    pub fn reservation(&mut self, name: &str) -> Name {
        stand_in(&mut self.reservations, "reservation", name)
    }

    /// A comma-separated `list` with each name replaced. A leading `-`, which shuts a name out of a
    /// reservation, is kept.
    pub fn list(&mut self, list: &str, replace: fn(&mut Self, &str) -> Name) -> Name {
        if list.is_empty() {
            return Name::default();
        }
        let mut replaced = Vec::new();
        for entry in list.split(',') {
            replaced.push(match entry.strip_prefix('-') {
                Some(name) => format_smolstr!("-{}", replace(self, name)),
                None => replace(self, entry),
            });
        }
        replaced.join(",").into()
    }
}
