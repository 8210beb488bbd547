//! Gives a [`Site`] a policy. The viewer is in account `vision`, under `science`, with QOS `normal`.

use super::site::{Site, VIEWER};
use crate::model::{
    Association, GroupLimits, Job, Multifactor, Name, Policy, PolicyUser, PreemptType, Preemption,
    Qos, QosRules, QosUsage, SchedulerParameters, Tres, Usage,
};

pub fn tres(list: &str) -> Tres {
    Tres::parse(list)
}

fn account(name: &str, parent: Option<&str>) -> Association {
    Association {
        account: name.into(),
        parent: parent.map(Name::from),
        usage: Some(Usage::default()),
        ..Association::default()
    }
}

fn qos(name: &str) -> Qos {
    let usage = QosUsage {
        total: Usage::default(),
        by_user: [(VIEWER.into(), Usage::default())].into(),
        by_account: [("vision".into(), Usage::default())].into(),
    };
    Qos {
        name: name.into(),
        rules: Some(QosRules::default()),
        per_user: Some(GroupLimits::default()),
        per_account: Some(GroupLimits::default()),
        usage: Some(usage),
        ..Qos::default()
    }
}

/// `job` as the job of `user` in account `vision`.
pub fn owned(user: &str, qos: &str, job: Job) -> Job {
    let tres = format!("cpu={},node=1,gres/gpu={}", job.cpus, job.gpus());
    Job {
        user: user.into(),
        account: Some("vision".into()),
        qos: Some(qos.into()),
        tres: Some(tres.into()),
        ..job
    }
}

impl Site {
    /// Idle nodes under a policy that as yet limits nothing.
    pub fn campus(node_count: usize) -> Self {
        let mut site = Self::with_nodes(node_count);
        let own = Association {
            user: Some(VIEWER.into()),
            qos: Some(vec!["normal".into(), "scavenger".into()]),
            default_qos: Some("normal".into()),
            fair_share: Some(0.5),
            ..account("vision", Some("vision"))
        };
        site.snapshot.policy = Some(Policy {
            users: vec![PolicyUser {
                name: VIEWER.into(),
                default_account: Some("vision".into()),
            }],
            associations: vec![
                account("root", None),
                account("science", Some("root")),
                account("vision", Some("science")),
                own,
            ],
            account_parents: [
                ("vision".into(), "science".into()),
                ("science".into(), "root".into()),
            ]
            .into(),
            qos: Some(
                ["normal", "scavenger", "of-partition", "staff"]
                    .map(qos)
                    .into(),
            ),
            licenses: Some(Vec::new()),
            ..Policy::default()
        });
        site.snapshot.partitions[0].qos = Some("of-partition".into());
        site.settings().enforces = ["associations", "limits", "qos"].map(Name::from).into();
        site
    }

    pub fn policy(&mut self) -> &mut Policy {
        self.snapshot.policy.as_mut().unwrap()
    }

    pub fn account(&mut self, name: &str) -> &mut Association {
        self.policy()
            .associations
            .iter_mut()
            .find(|row| row.account == name)
            .unwrap()
    }

    pub fn own_association(&mut self) -> &mut Association {
        self.policy().associations.last_mut().unwrap()
    }

    pub fn qos(&mut self, name: &str) -> &mut Qos {
        self.policy()
            .qos
            .iter_mut()
            .flatten()
            .find(|qos| qos.name == name)
            .unwrap()
    }

    pub fn qos_rules(&mut self, name: &str) -> &mut QosRules {
        self.qos(name).rules.as_mut().unwrap()
    }

    pub fn parameters(&mut self) -> &mut SchedulerParameters {
        self.settings().scheduler_parameters.get_or_insert_default()
    }

    /// Runs a job in account `vision`, and counts its GPUs against that account and `science`.
    pub fn run_in_account(&mut self, node: &str, job: Job) -> u32 {
        for name in ["vision", "science"] {
            let usage = self.account(name).usage.as_mut().unwrap();
            usage.tres.add(Tres::GPU, job.gpus());
            usage.jobs += 1;
        }
        self.run(node, job)
    }

    /// Lets QOS `normal` preempt QOS `scavenger`.
    pub fn preempt_by_qos(&mut self, mode: &str) {
        self.settings().preempt_mode = Some(mode.into());
        self.settings().preemption = Some(Preemption {
            kind: PreemptType::Qos,
            ..Preemption::default()
        });
        self.qos_rules("normal").preempts = vec!["scavenger".into()];
    }

    /// Makes fair share the only factor, so that a new job of the viewer has priority 5,000.
    pub fn prioritize_by_fair_share(&mut self) {
        self.settings().priority_type = Some("priority/multifactor".into());
        self.settings().multifactor = Some(Multifactor {
            fair_share_weight: 10_000,
            ..Multifactor::default()
        });
    }
}
