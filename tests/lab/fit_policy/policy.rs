//! A site's whole policy, drawn at random: lines for slurm.conf and commands for sacctmgr.

use super::{dice::Dice, limits};

pub const USERS: [&str; 6] = ["daemon", "bin", "games", "man", "lp", "news"];
/// The accounts that have users. Each is the default of two of `USERS`, in that order.
pub const GROUPS: [&str; 3] = ["vision", "nlp", "teaching"];
/// The QOS that jobs ask for. Each may preempt only those before it. `normal` stays as Slurm made it.
pub const JOB_QOS: [&str; 5] = ["scavenger", "normal", "long", "regular", "urgent"];
const PARTITION_QOS: [&str; 2] = ["shared-cap", "own-cap"];

/// Each partition's name and nodes.
const PARTITIONS: [(&str, &str); 6] = [
    ("gpu", "a100-[01-04],h200-[01-02] Default=YES"),
    ("gpu-short", "a100-[01-04],h200-[01-02]"),
    ("owned", "a100-04,h200-02"),
    ("spare", "a100-[03-04],h200-[01-02],cpu-[01-03]"),
    ("cpu", "cpu-[01-03]"),
    ("small-gpu", "mixed-01,mig-01"),
];

/// A user's association with an account.
#[derive(Clone)]
pub struct Membership {
    pub user: &'static str,
    pub account: &'static str,
    pub qos: Vec<&'static str>,
}

#[derive(Clone, Copy, PartialEq)]
enum Preemption {
    Off,
    ByQos,
    ByPartition,
}

pub struct Policy {
    pub conf: Vec<String>,
    pub sacctmgr: Vec<String>,
    /// A user's first is their default.
    pub memberships: Vec<Membership>,
    /// Slurm's release, such as 2205. Settings that it lacks are drawn and left out.
    release: u32,
    preemption: Preemption,
    /// The modes that a QOS or partition may have.
    preempt_modes: &'static [&'static str],
    suspends: bool,
}

impl Policy {
    pub fn draw(dice: &mut Dice, release: u32) -> Self {
        use Preemption::{ByPartition, ByQos, Off};
        let preemption = dice.one_of(&[Off, Off, ByQos, ByQos, ByQos, ByPartition, ByPartition]);
        let suspends = preemption != Off && dice.chance(15);
        let mut policy = Self {
            conf: Vec::new(),
            sacctmgr: Vec::new(),
            memberships: Vec::new(),
            release,
            preemption,
            preempt_modes: if suspends {
                &["suspend", "suspend", "requeue"]
            } else {
                &["requeue", "cancel"]
            },
            suspends,
        };
        policy.draw_enforcement(dice);
        policy.draw_priority(dice);
        policy.draw_preemption(dice);
        policy.draw_backfill(dice);
        policy.draw_partitions(dice);
        policy.draw_qos(dice);
        policy.draw_accounts(dice);
        policy.draw_users(dice);
        policy
    }

    /// The sacctmgr commands that remove what `self.sacctmgr` adds.
    pub fn removal(&self) -> Vec<String> {
        let own_qos: Vec<&str> = own_qos().collect();
        vec![
            format!("delete user {}", USERS.join(",")),
            format!("delete account {}", GROUPS.join(",")),
            "delete account imaging".into(),
            "delete account science".into(),
            format!("delete qos {}", own_qos.join(",")),
        ]
    }

    fn draw_enforcement(&mut self, dice: &mut Dice) {
        let enforced = match dice.between(1..=96) {
            1..=42 => "associations,limits,qos,safe",
            43..=80 => "associations,limits,qos",
            81..=90 => "limits",
            _ => "associations,qos",
        };
        if dice.chance(96) {
            self.conf
                .push(format!("AccountingStorageEnforce={enforced}"));
        }
        let part_limits = dice.one_of(&["NO", "NO", "ALL", "ANY"]);
        self.conf.extend([
            format!("EnforcePartLimits={part_limits}"),
            format!(
                "Licenses=matlab:{},ansys:{}",
                dice.between(2..=6),
                dice.between(1..=10)
            ),
        ]);
    }

    fn draw_priority(&mut self, dice: &mut Dice) {
        if dice.chance(15) {
            self.conf.push("PriorityType=priority/basic".into());
            return;
        }
        self.conf.extend([
            "PriorityType=priority/multifactor".into(),
            "PriorityCalcPeriod=1".into(),
            format!("PriorityMaxAge={}", dice.one_of(&["7-0", "1-0", "2:00:00"])),
            format!("PriorityFavorSmall={}", dice.one_of(&["NO", "NO", "YES"])),
        ]);
        for factor in ["Age", "Assoc", "Fairshare", "JobSize", "Partition", "QOS"] {
            let weight = dice.one_of(&[0, 500, 1000, 5000, 10_000, 100_000]);
            self.conf.push(format!("PriorityWeight{factor}={weight}"));
        }
        if dice.chance(30) {
            let weights = dice.one_of(&["GRES/gpu=10000", "CPU=1000,Mem=2000,GRES/gpu=4000"]);
            self.conf.push(format!("PriorityWeightTRES={weights}"));
        }
        let flags = some_of(
            dice,
            &[
                ("NO_FAIR_TREE", 15),
                ("SMALL_RELATIVE_TO_TIME", 10),
                ("MAX_TRES", 20),
                ("NO_NORMAL_PART", 8),
                ("NO_NORMAL_QOS", 8),
                ("NO_NORMAL_ASSOC", 8),
                ("ACCRUE_ALWAYS", 10),
            ],
        );
        if !flags.is_empty() {
            self.conf.push(format!("PriorityFlags={}", flags.join(",")));
        }
    }

    fn draw_preemption(&mut self, dice: &mut Dice) {
        let plugin = match self.preemption {
            Preemption::Off => return,
            Preemption::ByQos => "qos",
            Preemption::ByPartition => "partition_prio",
        };
        let mode = if self.suspends {
            "suspend,gang"
        } else {
            dice.one_of(self.preempt_modes)
        };
        self.conf.push(format!("PreemptType=preempt/{plugin}"));
        self.conf.push(format!("PreemptMode={mode}"));
        if dice.chance(15) {
            self.conf.push(exempt_time(dice));
        }
        let parameters = some_of(
            dice,
            &[
                ("youngest_first", 15),
                ("reclaim_licenses", 15),
                ("min_exempt_priority=8000", 10),
            ],
        );
        if self.release >= 2302 && !parameters.is_empty() {
            self.conf
                .push(format!("PreemptParameters={}", parameters.join(",")));
        }
    }

    fn draw_backfill(&mut self, dice: &mut Dice) {
        let mut parameters = vec![
            "batch_sched_delay=0,sched_interval=1,bf_interval=1".to_owned(),
            format!("bf_window={}", dice.one_of(&[360, 1440, 1440, 2880, 10080])),
            format!("bf_resolution={}", dice.one_of(&[60, 60, 60, 300, 600])),
        ];
        let per_owner = dice.one_of(&["bf_max_job_user", "bf_max_job_user", "bf_max_job_assoc"]);
        for (name, percent, values) in [
            (per_owner, 20, 1..=5),
            ("bf_max_job_part", 10, 3..=10),
            ("bf_max_job_user_part", 8, 1..=3),
            ("bf_max_job_test", 6, 10..=20),
            ("bf_job_part_count_reserve", 10, 1..=3),
            ("bf_min_age_reserve", 8, 1800..=7200),
            ("bf_min_prio_reserve", 10, 1000..=30_000),
        ] {
            if dice.chance(percent) {
                parameters.push(format!("{name}={}", dice.between(values)));
            }
        }
        parameters.extend(some_of(
            dice,
            &[
                ("bf_continue", 50),
                ("bf_one_resv_per_job", 10),
                ("bf_licenses", 15),
                ("assoc_limit_stop", 15),
            ],
        ));
        self.conf
            .push(format!("SchedulerParameters={}", parameters.join(",")));
    }

    fn draw_partitions(&mut self, dice: &mut Dice) {
        for (name, nodes) in PARTITIONS {
            let mut line = vec![format!("PartitionName={name} Nodes={nodes}")];
            let max_time = match name {
                "gpu-short" => dice.one_of(&[240, 480]),
                _ => dice.one_of(&[1440, 2880, 2880, 10080]),
            };
            line.push(format!("MaxTime={max_time}"));
            if dice.chance(50) {
                line.push(format!("DefaultTime={}", dice.between(30..=240)));
            }
            let tier = match name {
                "owned" => dice.one_of(&[5, 10, 10]),
                "spare" => dice.one_of(&[1, 1, 5]),
                _ => dice.one_of(&[5, 5, 5, 7]),
            };
            line.push(format!("PriorityTier={tier}"));
            line.push(format!("PriorityJobFactor={}", dice.one_of(&[1, 1, 5, 20])));
            if dice.chance(35) {
                line.push(format!("QOS={}", dice.one_of(&PARTITION_QOS)));
            }
            if name == "owned" && dice.chance(60) {
                line.push(format!(
                    "AllowAccounts={}",
                    dice.one_of(&["nlp", "vision,nlp", "science"])
                ));
            } else if dice.chance(5) {
                line.push("DenyAccounts=teaching".into());
            }
            if dice.chance(10) {
                let list = dice.one_of(&["AllowQos=normal,regular,urgent", "DenyQos=long"]);
                line.push(list.into());
            }
            if dice.chance(15) {
                line.push(
                    dice.one_of(&["MaxNodes=1", "MaxNodes=2", "MaxNodes=2", "MinNodes=2"])
                        .into(),
                );
            }
            if dice.chance(40) {
                let weights = dice.one_of(&["CPU=1,Mem=0.125G,GRES/gpu=16", "CPU=0.5,GRES/gpu=25"]);
                line.push(format!("TRESBillingWeights={weights}"));
            }
            if self.preemption == Preemption::ByPartition {
                if dice.chance(25) {
                    line.push("PreemptMode=off".into());
                } else if dice.chance(50) {
                    line.push(format!("PreemptMode={}", dice.one_of(self.preempt_modes)));
                }
                if dice.chance(12) {
                    line.push("GraceTime=3".into());
                }
            }
            // Slurm's manual asks for this where jobs are suspended.
            if self.suspends {
                line.push("OverSubscribe=FORCE:1".into());
            }
            self.conf.push(line.join(" "));
        }
    }

    fn draw_qos(&mut self, dice: &mut Dice) {
        for name in own_qos() {
            let mut settings = limits::of_qos(dice, self.release);
            settings.push(format!("Priority={}", dice.one_of(&[0, 10, 50, 100])));
            let mut flags = some_of(
                dice,
                &[
                    ("DenyOnLimit", 20),
                    ("OverPartQOS", 20),
                    ("PartitionTimeLimit", 20),
                    ("PartitionMaxNodes", 15),
                    ("PartitionMinNodes", 10),
                    ("NoReserve", 10),
                    ("UsageFactorSafe", 15),
                    ("NoDecay", 5),
                    ("RequiresReservation", 1),
                ],
            );
            if dice.chance(2) {
                flags.push("EnforceUsageThreshold".into());
                settings.push("UsageThreshold=0.5".into());
            }
            if dice.chance(4) && self.release >= 2311 && JOB_QOS.contains(&name) {
                flags.push("Relative".into());
                settings.retain(|setting| !setting.contains("TRES"));
                settings.push("GrpTRES=gres/gpu=40 MaxTRESPerUser=cpu=10".into());
            }
            if !flags.is_empty() {
                settings.push(format!("Flags={}", flags.join(",")));
            }
            if dice.chance(20) {
                settings.push(format!("UsageFactor={}", dice.one_of(&["0", "0.5", "2"])));
            }
            if dice.chance(8) {
                settings.push(format!("LimitFactor={}", dice.one_of(&["0.5", "2"])));
            }
            if dice.chance(4) {
                settings.push(format!("MinPrioThresh={}", dice.between(1000..=30_000)));
            }
            if self.preemption == Preemption::ByQos {
                settings.extend(self.qos_preemption(dice, name));
            }
            self.sacctmgr
                .push(format!("add qos {name} {}", settings.join(" ")));
        }
    }

    fn qos_preemption(&self, dice: &mut Dice, name: &str) -> Vec<String> {
        let mut settings = Vec::new();
        let rank = JOB_QOS.iter().position(|known| *known == name).unwrap_or(0);
        let mut victims = Vec::new();
        for victim in &JOB_QOS[..rank] {
            if dice.chance(if *victim == "scavenger" { 90 } else { 45 }) {
                victims.push(*victim);
            }
        }
        if !victims.is_empty() {
            settings.push(format!("Preempt={}", victims.join(",")));
        }
        if dice.chance(40) {
            let within = if dice.chance(20) { ",within" } else { "" };
            let mode = dice.one_of(self.preempt_modes);
            settings.push(format!("PreemptMode={mode}{within}"));
        }
        if dice.chance(12) {
            settings.push("GraceTime=3".into());
        }
        if dice.chance(15) {
            settings.push(exempt_time(dice));
        }
        settings
    }

    fn draw_accounts(&mut self, dice: &mut Dice) {
        let above_vision = dice.one_of(&["science", "imaging"]);
        for (name, parent) in [
            ("science", "root"),
            ("imaging", "science"),
            ("vision", above_vision),
            ("nlp", "science"),
            ("teaching", "root"),
        ] {
            let mut settings = limits::of_association(dice);
            settings.push(format!("Fairshare={}", dice.between(1..=100)));
            if dice.chance(30) {
                settings.push(format!("Priority={}", dice.between(1..=20)));
            }
            self.sacctmgr.push(format!(
                "add account {name} Parent={parent} {}",
                settings.join(" ")
            ));
        }
    }

    fn draw_users(&mut self, dice: &mut Dice) {
        for (place, user) in USERS.into_iter().enumerate() {
            let default = GROUPS[place / 2];
            let first = self.add_user(dice, user, default, &format!("DefaultAccount={default}"));
            self.memberships.push(first);
            let other = dice.one_of(&GROUPS);
            if other != default && dice.chance(60) {
                let second = self.add_user(dice, user, other, &format!("DefaultAccount={default}"));
                self.memberships.push(second);
            }
            if dice.chance(10) {
                let partition = dice.one_of(&["gpu", "gpu-short", "cpu"]);
                self.add_user(dice, user, default, &format!("Partition={partition}"));
            }
        }
    }

    fn add_user(
        &mut self,
        dice: &mut Dice,
        user: &'static str,
        account: &'static str,
        more: &str,
    ) -> Membership {
        let default = dice.one_of(&["regular", "regular", "regular", "normal", "long"]);
        let mut qos = Vec::new();
        for name in JOB_QOS {
            if dice.chance(70) || name == default {
                qos.push(name);
            }
        }
        let mut settings = vec![format!("QOS={}", qos.join(","))];
        if default != "normal" {
            settings.push(format!("DefaultQOS={default}"));
        }
        if dice.chance(40) {
            settings.extend(limits::of_association(dice));
        }
        self.sacctmgr.push(format!(
            "add user {user} Account={account} {more} {}",
            settings.join(" ")
        ));
        Membership { user, account, qos }
    }
}

/// The QOS that a policy adds.
fn own_qos() -> impl Iterator<Item = &'static str> {
    let all = JOB_QOS.into_iter().chain(PARTITION_QOS);
    all.filter(|name| *name != "normal")
}

pub const BRIEF_EXEMPT_TIME: &str = "PreemptExemptTime=00:00:20";

/// Either it outlasts the trial, or the older jobs outlive it.
fn exempt_time(dice: &mut Dice) -> String {
    let times = [BRIEF_EXEMPT_TIME, "PreemptExemptTime=00:30:00"];
    dice.one_of(&times).to_string()
}

/// Each word with its chance in percent.
fn some_of(dice: &mut Dice, words: &[(&str, u32)]) -> Vec<String> {
    let mut chosen = Vec::new();
    for (word, percent) in words {
        if dice.chance(*percent) {
            chosen.push((*word).to_owned());
        }
    }
    chosen
}
