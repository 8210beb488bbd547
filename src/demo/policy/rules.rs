//! What the demo's administrators have set. Its jobs keep within these limits.

use crate::demo::cluster::USER;

/// A limit that is `None` is not set.
#[derive(Clone, Copy)]
pub struct Limits {
    /// For all jobs together.
    pub group_gpus: Option<u32>,
    pub jobs_per_user: Option<u32>,
    pub gpus_per_user: Option<u32>,
    pub gpus_per_job: Option<u32>,
    pub minutes_per_job: Option<u32>,
}

const UNLIMITED: Limits = Limits {
    group_gpus: None,
    jobs_per_user: None,
    gpus_per_user: None,
    gpus_per_job: None,
    minutes_per_job: None,
};

pub struct Account {
    pub name: &'static str,
    /// Empty for `root`.
    pub parent: &'static str,
    /// Each user with their fair-share factor. A user's first account is their default.
    pub users: &'static [(&'static str, f64)],
    pub qos: &'static str,
    pub limits: Limits,
}

const RESEARCH: Account = Account {
    name: "",
    parent: "science",
    users: &[],
    qos: "debug,long,normal,scavenger",
    limits: UNLIMITED,
};

const fn at_most_gpus(gpus: u32) -> Limits {
    Limits {
        group_gpus: Some(gpus),
        ..UNLIMITED
    }
}

pub const ACCOUNTS: [Account; 9] = [
    Account {
        name: "root",
        parent: "",
        ..RESEARCH
    },
    Account {
        name: "ai",
        parent: "root",
        limits: at_most_gpus(160),
        ..RESEARCH
    },
    Account {
        name: "nlp",
        parent: "ai",
        users: &[(USER, 0.230769), ("koala", 0.307692), ("otter", 0.153846)],
        limits: at_most_gpus(88),
        ..RESEARCH
    },
    Account {
        name: "vision",
        parent: "ai",
        users: &[
            ("badger", 0.461538),
            ("gecko", 0.538462),
            ("heron", 0.384615),
        ],
        limits: at_most_gpus(96),
        ..RESEARCH
    },
    Account {
        name: "science",
        parent: "root",
        ..RESEARCH
    },
    Account {
        name: "genomics",
        users: &[
            ("lynx", 0.615385),
            ("tapir", 0.692308),
            ("walrus", 0.653846),
        ],
        ..RESEARCH
    },
    Account {
        name: "climate",
        users: &[("ibex", 0.730769), ("puffin", 0.769231)],
        ..RESEARCH
    },
    Account {
        name: "chemistry",
        users: &[("marten", 0.846154), ("wombat", 0.923077)],
        ..RESEARCH
    },
    Account {
        name: "teaching",
        parent: "root",
        users: &[(USER, 1.0)],
        qos: "debug,normal",
        limits: Limits {
            jobs_per_user: Some(2),
            gpus_per_job: Some(2),
            minutes_per_job: Some(8 * 60),
            ..UNLIMITED
        },
    },
];

impl Account {
    /// Whether jobs in the account called `name` count against this one.
    pub fn contains(&self, name: &str) -> bool {
        let account = ACCOUNTS.iter().find(|account| account.name == name);
        account.is_some_and(|account| name == self.name || self.contains(account.parent))
    }

    pub fn is_default_of(&self, user: &str) -> bool {
        let has_user = |account: &&Account| account.users.iter().any(|member| member.0 == user);
        ACCOUNTS
            .iter()
            .find(has_user)
            .is_some_and(|first| first.name == self.name)
    }
}

pub struct Qos {
    pub name: &'static str,
    pub priority: u32,
    pub flags: &'static str,
    pub preempts: &'static str,
    pub usage_factor: u32,
    pub limits: Limits,
}

const NORMAL: Qos = Qos {
    name: "normal",
    priority: 20,
    flags: "",
    preempts: "scavenger",
    usage_factor: 1,
    limits: Limits {
        gpus_per_user: Some(64),
        minutes_per_job: Some(2 * 24 * 60),
        ..UNLIMITED
    },
};

pub const QOS: [Qos; 4] = [
    NORMAL,
    Qos {
        name: "debug",
        priority: 100,
        flags: "DenyOnLimit",
        limits: Limits {
            jobs_per_user: Some(1),
            gpus_per_job: Some(2),
            minutes_per_job: Some(30),
            ..UNLIMITED
        },
        ..NORMAL
    },
    Qos {
        name: "long",
        priority: 10,
        limits: Limits {
            gpus_per_user: Some(24),
            ..UNLIMITED
        },
        ..NORMAL
    },
    Qos {
        name: "scavenger",
        priority: 0,
        preempts: "",
        usage_factor: 0,
        limits: UNLIMITED,
        ..NORMAL
    },
];

/// A limit as sacctmgr prints it, and the controller one that has no use.
pub fn count(limit: Option<u32>) -> String {
    limit.map(|limit| limit.to_string()).unwrap_or_default()
}

pub fn gpus(limit: Option<u32>) -> String {
    limit
        .map(|gpus| format!("gres/gpu={gpus}"))
        .unwrap_or_default()
}
