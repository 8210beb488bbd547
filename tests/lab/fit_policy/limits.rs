//! Random limits for associations and QOS, as sacctmgr's settings.

use super::dice::Dice;

/// How a limit's value is drawn. A size is a number of GPUs, or a like share of another resource.
#[derive(Clone, Copy)]
enum Value {
    Count(u32, u32),
    Tres(u32, u32),
    /// A size that is held for some hours.
    TresMinutes(u32, u32),
}

use Value::{Count, Tres, TresMinutes};

struct Limit {
    name: &'static str,
    /// In how many of 100 records it is set.
    percent: u32,
    value: Value,
}

const fn limit(name: &'static str, percent: u32, value: Value) -> Limit {
    Limit {
        name,
        percent,
        value,
    }
}

/// Both associations and QOS have these.
const COMMON: &[Limit] = &[
    limit("GrpTRES", 22, Tres(10, 36)),
    limit("GrpTRESMins", 4, TresMinutes(30, 90)),
    limit("GrpTRESRunMins", 5, TresMinutes(12, 40)),
    limit("GrpJobs", 5, Count(4, 14)),
    limit("GrpSubmitJobs", 3, Count(10, 30)),
    limit("GrpWall", 2, Count(1500, 9000)),
    limit("MaxTRESPerJob", 7, Tres(4, 12)),
    limit("MaxTRESPerNode", 3, Tres(4, 7)),
    limit("MaxTRESMinsPerJob", 3, TresMinutes(4, 12)),
    limit("MaxWall", 7, Count(360, 2000)),
];

const ASSOCIATION: &[Limit] = &[
    limit("MaxJobs", 7, Count(2, 7)),
    limit("MaxSubmitJobs", 4, Count(6, 14)),
];

const QOS: &[Limit] = &[
    limit("MaxTRESPerUser", 25, Tres(4, 16)),
    limit("MaxTRESPerAccount", 10, Tres(8, 24)),
    limit("MaxJobsPerUser", 10, Count(1, 5)),
    limit("MaxJobsPerAccount", 6, Count(2, 8)),
    limit("MaxSubmitJobsPerUser", 6, Count(3, 10)),
    limit("MaxSubmitJobsPerAccount", 4, Count(6, 16)),
    limit("MinTRESPerJob", 4, Tres(1, 1)),
];

const QOS_FROM_24_05: &[Limit] = &[
    limit("MaxTRESRunMinsPerUser", 5, TresMinutes(6, 20)),
    limit("MaxTRESRunMinsPerAccount", 4, TresMinutes(10, 30)),
];

pub fn of_association(dice: &mut Dice) -> Vec<String> {
    [draw(dice, COMMON), draw(dice, ASSOCIATION)].concat()
}

pub fn of_qos(dice: &mut Dice, release: u32) -> Vec<String> {
    let mut settings = [draw(dice, COMMON), draw(dice, QOS)].concat();
    let newer = draw(dice, QOS_FROM_24_05);
    if release >= 2405 {
        settings.extend(newer);
    }
    settings
}

fn draw(dice: &mut Dice, limits: &[Limit]) -> Vec<String> {
    let mut settings = Vec::new();
    for limit in limits {
        if !dice.chance(limit.percent) {
            continue;
        }
        let value = match limit.value {
            Count(least, most) => dice.between(least..=most).to_string(),
            Tres(least, most) => {
                let size = dice.between(least..=most);
                amounts(dice, size, 1)
            }
            TresMinutes(least, most) => {
                let size = dice.between(least..=most);
                let minutes = dice.between(300..=900);
                amounts(dice, size, minutes)
            }
        };
        settings.push(format!("{}={value}", limit.name));
    }
    settings
}

/// One or two resources, such as `gres/gpu=8,cpu=128`.
fn amounts(dice: &mut Dice, size: u32, minutes: u32) -> String {
    let gpus = ("gres/gpu", size);
    let cpus = ("cpu", size * if size == 1 { 4 } else { 16 });
    let resources = [
        gpus,
        gpus,
        gpus,
        gpus,
        cpus,
        cpus,
        ("gres/gpu:a100", size.div_ceil(2)),
        ("gres/gpu:h200", size.div_ceil(3)),
        ("mem", size * if size == 1 { 8_000 } else { 100_000 }),
        ("node", size.div_ceil(4)),
        ("billing", size * if size == 1 { 4 } else { 30 }),
        ("license/matlab", size.div_ceil(8)),
    ];
    let mut chosen = vec![dice.one_of(&resources)];
    if dice.chance(25) {
        chosen.push(dice.one_of(&resources));
        chosen.dedup();
    }
    let chosen: Vec<String> = chosen
        .iter()
        .map(|(name, amount)| format!("{name}={}", u64::from(*amount) * u64::from(minutes)))
        .collect();
    chosen.join(",")
}
