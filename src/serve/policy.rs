//! What `/policy?user=NAME` answers: the limits of the users that a client names.
//!
//! A client can claim to be anyone. So a snapshot has every user's limits only where Slurm would
//! show them to that client too.

use hyper::StatusCode;
use percent_encoding::percent_decode_str;

use super::http::{Reply, reply, text_reply};
use crate::model::{Job, Name, Policy, PolicyUser, Snapshot};

/// A client asks for its own user, and for the owner of a job that it explains.
const MOST_USERS: usize = 2;

const USAGE: &str = "name one or two users, as in /policy?user=ann";
const NOT_SERVED: &str = "no user's limits are served: the cluster has none, PrivateData hides them, or they are unknown";

/// `query` is the part of the address after `?`.
pub fn answer(snapshot: &Snapshot, query: &str) -> Reply {
    let Some(users) = users_in(query) else {
        return text_reply(StatusCode::BAD_REQUEST, USAGE);
    };
    let Some(everyones) = &snapshot.everyones_policy else {
        return text_reply(StatusCode::NOT_FOUND, NOT_SERVED);
    };
    match serde_json::to_vec(&policy_of(users, everyones, snapshot.known_jobs())) {
        Ok(json) => reply(StatusCode::OK, "application/json", json),
        Err(error) => text_reply(StatusCode::INTERNAL_SERVER_ERROR, &error.to_string()),
    }
}

fn policy_of(users: Vec<Name>, everyones: &Policy, jobs: &[Job]) -> Policy {
    let names: Vec<&str> = users.iter().map(Name::as_str).collect();
    let mut policy = everyones.for_users(&names);
    policy.drop_unused_accounts(jobs);
    // Every association is known, so a user who has none here has none at all.
    for name in users {
        if policy.user(&name).is_none() {
            policy.users.push(PolicyUser {
                name,
                default_account: None,
            });
        }
    }
    policy
}

fn users_in(query: &str) -> Option<Vec<Name>> {
    let mut users = Vec::new();
    for pair in query.split('&') {
        let name = percent_decode_str(pair.strip_prefix("user=")?)
            .decode_utf8()
            .ok()?;
        if name.is_empty() || users.len() == MOST_USERS {
            return None;
        }
        users.push(Name::from(name));
    }
    Some(users)
}
