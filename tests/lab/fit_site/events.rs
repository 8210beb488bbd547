//! What an administrator does to a site at random: reservations, and changes to the state of nodes.

use super::site::{Reserved, Site};
use crate::{
    fit_requests::Requests,
    support::{lab::Lab, wait_until, words},
};

/// Some nodes, and a partition that has them.
const GROUPS: [(&str, &str); 8] = [
    ("a100-[01-02]", "gpu"),
    ("a100-[01-04]", "gpu"),
    ("a100-03", "gpu"),
    ("h200-[01-02]", "gpu"),
    ("mixed-01,shard-01", "small-gpu"),
    ("cpu-[01-05]", "cpu"),
    ("cpu-[02-03]", "cpu"),
    ("cpu-04", "cpu"),
];

const NODES: [&str; 10] = [
    "a100-01", "a100-03", "a100-04", "h200-01", "h200-02", "mig-01", "cpu-01", "cpu-02", "cpu-03",
    "cpu-05",
];

/// None of these is close to the time limit of a request.
const LATER: [&str; 4] = [
    "now+25minutes",
    "now+100minutes",
    "now+400minutes",
    "now+1000minutes",
];

/// Makes up to four reservations. Slurm refuses those that collide.
pub fn reserve(lab: &Lab, site: &mut Site, dice: &mut Requests) {
    let mut group = dice.one_of(&GROUPS);
    for number in 0..dice.one_of(&[0, 0, 1, 2, 3, 4]) {
        let flag = dice.one_of(&[
            "",
            "",
            "",
            "MAINT",
            "OVERLAP",
            "TIME_FLOAT",
            "MAGNETIC",
            "FLEX",
            "DAILY",
            "WEEKLY",
        ]);
        if !matches!(flag, "MAINT" | "OVERLAP") || dice.chance(30) {
            group = dice.one_of(&GROUPS);
        }
        let (nodes, partition) = group;
        let user = dice.one_of(&["bin", "bin", "daemon"]);
        let is_later = flag == "TIME_FLOAT" || dice.chance(30);
        let is_of_cores =
            flag.is_empty() && site.node_setup.select_type != "linear" && dice.chance(60);
        // Nothing shows a hidden reservation that has not begun, or how many cores it has.
        if site.hides_reservations && user != "bin" && (is_later || is_of_cores) {
            continue;
        }
        let start = if is_later { dice.one_of(&LATER) } else { "now" };
        let mut command = format!(
            "scontrol create reservation ReservationName=r{number} Users={user} Nodes={nodes} \
             StartTime={start} Duration=600"
        );
        if !flag.is_empty() {
            command += &format!(" Flags={flag}");
        }
        if is_of_cores {
            command += &format!(" CoreCnt={}", dice.one_of(&[8, 20, 40]));
        }
        if !lab.attempt(&words(&command)).succeeded() {
            continue;
        }
        site.reservations.push(Reserved { number, partition });
        site.needs_sbatch |= flag == "MAGNETIC";
        if site.hides_reservations && !is_later {
            await_state(lab, nodes, "RESERVED");
        }
    }
}

/// Puts up to three nodes in another state.
pub fn change_nodes(lab: &Lab, site: &mut Site, dice: &mut Requests) {
    let mut nodes = NODES;
    dice.random.shuffle(&mut nodes);
    for node in &nodes[..dice.one_of(&[0, 1, 2, 3])] {
        let update =
            |change: &str| lab.slurm_line(&format!("scontrol update NodeName={node} {change}"));
        match dice.random.u32(..10) {
            0..2 => _ = update("State=DRAIN Reason=test"),
            2 => _ = update("State=DOWN Reason=test"),
            3 => _ = update("State=FAIL Reason=test"),
            4 => {
                update("State=POWER_DOWN");
                await_state(lab, node, "POWERED_DOWN");
                site.needs_sbatch = true;
            }
            5..7 if node.starts_with("a100") => _ = update("ActiveFeatures=amd"),
            _ => request_reboot(lab, node, dice.one_of(&["", "", "ASAP"])),
        }
    }
}

/// Asks for a reboot of `node`, which a small job of root's keeps from happening.
fn request_reboot(lab: &Lab, node: &str, haste: &str) {
    let partition = match &node[..3] {
        "cpu" => "cpu",
        "mig" => "small-gpu",
        _ => "gpu",
    };
    let salloc = format!("salloc --immediate --no-shell -p {partition} -w {node} --mem=100 -t 20");
    if lab.attempt(&words(&salloc)).succeeded() {
        lab.slurm_line(&format!("scontrol reboot {haste} {node}"));
    }
}

fn await_state(lab: &Lab, nodes: &str, flag: &str) {
    wait_until(&format!("{nodes} to be {flag}"), || {
        lab.slurm_line(&format!("scontrol -o show node {nodes}"))
            .contains(flag)
    });
}
