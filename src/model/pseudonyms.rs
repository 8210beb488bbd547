//! Stand-ins for the names of users, accounts and jobs.

use std::collections::HashMap;

use smol_str::format_smolstr;

use super::{Name, Snapshot};

/// Gives each name a numbered stand-in, the same one every time. Nothing of the name is in it.
#[derive(Debug, Default)]
pub struct Pseudonyms {
    users: HashMap<Name, Name>,
    groups: HashMap<Name, Name>,
    jobs: HashMap<Name, Name>,
    reservations: HashMap<Name, Name>,
}

fn stand_in(known: &mut HashMap<Name, Name>, kind: &str, name: &str) -> Name {
    let next = known.len() + 1;
    known
        .entry(name.into())
        .or_insert_with(|| format_smolstr!("{kind}{next}"))
        .clone()
}

/// These name no person, and access rules and RPC figures depend on them.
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

    /// For accounts, groups, QOS and MCS labels, which sites often name alike.
    pub fn group(&mut self, name: &str) -> Name {
        if is_system(name) {
            name.into()
        } else {
            stand_in(&mut self.groups, "group", name)
        }
    }

    pub fn job(&mut self, name: &str) -> Name {
        stand_in(&mut self.jobs, "job", name)
    }

    /// Slurm names a reservation after its first user or account, unless it is given a name.
    /// A job may list several.
    pub fn reservation(&mut self, list: &str) -> Name {
        let names = list
            .split(',')
            .map(|name| stand_in(&mut self.reservations, "reservation", name));
        names.collect::<Vec<_>>().join(",").into()
    }

    /// `text` with every word replaced that is the name of a user or account seen so far.
    pub fn prose(&self, text: &str) -> String {
        let in_word = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-' | '.');
        let mut replaced = String::with_capacity(text.len());
        for piece in text.split_inclusive(|c| !in_word(c)) {
            let word = piece.trim_end_matches(|c: char| !c.is_alphanumeric());
            let known = self.users.get(word).or_else(|| self.groups.get(word));
            replaced.push_str(known.map_or(word, Name::as_str));
            replaced.push_str(&piece[word.len()..]);
        }
        replaced
    }

    /// Replaces a name in a reservation's list, where a leading `-` shuts it out.
    pub fn listed(&mut self, name: &str, replace: fn(&mut Self, &str) -> Name) -> Name {
        match name.strip_prefix('-') {
            Some(name) => format_smolstr!("-{}", replace(self, name)),
            None => replace(self, name),
        }
    }

    /// Takes every job's and user's name out of `snapshot`, root's too.
    pub fn apply(&mut self, snapshot: &mut Snapshot) {
        snapshot.anonymized = true;
        snapshot.viewer = None;
        for job in snapshot.jobs.iter_mut().flatten() {
            job.name = self.job(&job.name);
            job.user = stand_in(&mut self.users, "user", &job.user);
            for name in job.account.iter_mut().chain(&mut job.qos) {
                *name = self.group(name);
            }
            job.reservation = job
                .reservation
                .as_deref()
                .map(|list| self.reservation(list));
        }
        for reservation in snapshot.reservations.iter_mut().flatten() {
            reservation.name = self.reservation(&reservation.name);
        }
        for user in snapshot
            .scheduler
            .iter_mut()
            .flat_map(|scheduler| scheduler.rpc_users.drain(..))
        {
            self.user(&user.name);
        }
        for user in snapshot
            .reservations
            .iter_mut()
            .flatten()
            .flat_map(|reservation| reservation.users.drain(..))
        {
            self.listed(&user, Self::user);
        }
        for node in &mut snapshot.nodes {
            for name in node
                .owner
                .iter_mut()
                .chain(&mut node.reason_by)
                .chain(&mut node.mcs_label)
            {
                *name = stand_in(&mut self.users, "user", name);
            }
        }
        for reason in snapshot
            .nodes
            .iter_mut()
            .filter_map(|node| node.reason.as_mut())
        {
            *reason = self.prose(reason).into();
        }
        for status in snapshot.sources.values_mut() {
            status.skipped_records.clear();
        }
    }
}
