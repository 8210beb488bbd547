//! Random requests by the users of a policy. Most suit the hardware, so that the policy decides.

use super::{
    dice::Dice,
    policy::{GROUPS, JOB_QOS, Policy, USERS},
};

#[derive(Clone)]
pub struct Request {
    pub user: &'static str,
    /// The options for one job, or for one task of the array.
    pub task: String,
    pub array: Option<&'static str>,
}

impl Request {
    pub fn draw(dice: &mut Dice, policy: &Policy) -> Self {
        let user = dice.one_of(&USERS);
        let partition = match dice.between(1..=100) {
            1..=25 => "",
            26..=42 => "gpu",
            43..=52 => "gpu-short",
            53..=62 => "owned",
            63..=76 => "spare",
            77..=88 => "cpu",
            89..=93 => "small-gpu",
            _ => dice.one_of(&["gpu,spare", "owned,gpu", "gpu-short,gpu"]),
        };
        let mut options = Vec::new();
        if !partition.is_empty() {
            options.push(format!("-p {partition}"));
        }
        options.extend(account_and_qos(dice, policy, user));
        options.extend(resources(dice, partition));
        if dice.chance(92) {
            // Limits of any length keep the jobs' ends apart, as their ages do on a real cluster.
            let longest = match partition {
                "gpu-short" => 260,
                _ => dice.one_of(&[60, 240, 240, 720, 720, 1440, 3200]),
            };
            options.push(format!("-t {}", dice.between(15..=longest)));
        }
        if dice.chance(12) {
            let licenses = ["matlab", "matlab:2", "matlab:3", "ansys:2", "matlab,ansys"];
            options.push(format!("-L {}", dice.one_of(&licenses)));
        }
        if dice.chance(3) {
            options.push(format!("--nice={}", dice.one_of(&[100, 5000])));
        }
        let array = dice.one_of(&["1-2", "1-4", "0-7", "1-9%2"]);
        Self {
            user,
            task: options.join(" "),
            array: dice.chance(10).then_some(array),
        }
    }

    pub fn options(&self) -> String {
        match self.array {
            Some(tasks) => format!("{} --array={tasks}", self.task),
            None => self.task.clone(),
        }
    }
}

/// Mostly ones that the user may use.
fn account_and_qos(dice: &mut Dice, policy: &Policy, user: &str) -> Vec<String> {
    let mut own = policy.memberships.clone();
    own.retain(|membership| membership.user == user);
    let mut membership = own[0].clone();
    let mut options = Vec::new();
    if dice.chance(2) {
        options.push(format!("-A {}", dice.one_of(&GROUPS)));
    } else if dice.chance(35) {
        membership = dice.one_of(&own);
        options.push(format!("-A {}", membership.account));
    }
    if dice.chance(3) {
        options.push(format!("--qos={}", dice.one_of(&JOB_QOS)));
    } else if dice.chance(55) {
        options.push(format!("--qos={}", dice.one_of(&membership.qos)));
    }
    options
}

fn resources(dice: &mut Dice, partition: &str) -> Vec<String> {
    let mut options = Vec::new();
    let is_small = partition == "small-gpu";
    let nodes = match dice.between(1..=100) {
        1..=10 if !is_small => 2,
        11..=12 if !is_small => 3,
        _ => 1,
    };
    if nodes > 1 || dice.chance(20) {
        options.push(format!("-N {nodes}"));
    }
    let has_tasks = dice.chance(15);
    if has_tasks {
        options.push(format!("--ntasks-per-node={}", dice.one_of(&[2, 4])));
    }
    let has_gpus = match partition {
        "cpu" => false,
        "spare" => dice.chance(70),
        _ => dice.chance(94),
    };
    if has_gpus {
        options.push(gpus(dice, is_small, nodes));
    }
    let cpus: &[u32] = if has_tasks || is_small {
        &[1, 2, 4, 8]
    } else if has_gpus {
        &[1, 2, 4, 8, 8, 12, 16, 16, 32, 48]
    } else {
        &[4, 8, 16, 24, 32, 48, 60]
    };
    options.push(format!("-c {}", dice.one_of(cpus)));
    let memory: &[&str] = if has_gpus && !is_small {
        &["16G", "50000", "100G", "200G", "400G"]
    } else {
        &["4G", "16G", "50000", "120G"]
    };
    match dice.between(1..=100) {
        1..=55 => options.push(format!("--mem={}", dice.one_of(memory))),
        56..=70 => options.push(format!("--mem-per-cpu={}", dice.one_of(&["1G", "4000"]))),
        71..=76 if has_gpus => options.push("--mem-per-gpu=40G".into()),
        _ => {}
    }
    if dice.chance(4) {
        options.push("--exclusive".into());
    }
    options
}

fn gpus(dice: &mut Dice, is_small: bool, nodes: u32) -> String {
    let (models, counts): (&[&str], &[u32]) = if is_small {
        (&["v100:", "t4:", "a100_1g.10gb:"], &[1, 1, 2])
    } else {
        (&["a100:", "h200:"], &[1, 1, 1, 2, 2, 3, 4, 4, 6, 8])
    };
    let model = if dice.chance(25) {
        dice.one_of(models)
    } else {
        ""
    };
    let count = dice.one_of(counts);
    match dice.between(1..=100) {
        1..=65 => format!("--gres=gpu:{model}{count}"),
        66..=80 => format!("--gpus-per-node={model}{count}"),
        _ => format!("--gpus={model}{}", count * nodes),
    }
}
