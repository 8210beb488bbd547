//! What keeps a job that waits for resources from starting, in words.

use super::{at_limit, words};
use crate::{
    analysis::why::{Cause, Spread, Supply},
    model::{Job, Snapshot},
};

/// The cause's name, which is also its value in JSON.
pub fn name(cause: &Cause) -> &'static str {
    match cause {
        Cause::Limit(_) => "limit",
        Cause::Shortage(_) => "shortage",
        Cause::Fragmentation(..) => "fragmentation",
        Cause::Reservation { .. } => "reservation",
        Cause::Queue => "queue",
    }
}

/// Such as `7 GPUs are usable, but no node has 6`, of the model that `job` asks for.
pub fn in_full(snapshot: &Snapshot, cause: &Cause, job: &Job) -> String {
    let (supply, sentence) = match cause {
        Cause::Limit(limit) => return at_limit::sentence(snapshot, limit),
        Cause::Queue => {
            return "there is room for it, but the scheduler has not given it its turn".into();
        }
        Cause::Reservation {
            name,
            node,
            in_seconds,
        } => {
            let wait = words::duration(*in_seconds);
            return format!(
                "there is room for it, but reservation {name} takes {node} in {wait}, before its time limit is over"
            );
        }
        Cause::Fragmentation(supply, spread)
            if supply.usable > 0 && supply.usable >= supply.needs =>
        {
            (supply, too_scattered(supply, spread, job))
        }
        Cause::Shortage(supply) | Cause::Fragmentation(supply, _) => (supply, too_few(supply, job)),
    };
    if supply.is_on_chosen_nodes {
        format!("on the nodes that it may use, {sentence}")
    } else {
        sentence
    }
}

/// Such as `no node has 6 usable GPUs`: the cause in some 30 characters, for a row of the queue.
pub fn in_brief(snapshot: &Snapshot, cause: &Cause, job: &Job) -> String {
    match cause {
        Cause::Limit(limit) => at_limit::in_brief(snapshot, limit),
        Cause::Queue => "has room, waits its turn".into(),
        Cause::Reservation { .. } => "would run into a reservation".into(),
        Cause::Fragmentation(supply, spread) if supply.usable >= supply.needs => {
            too_scattered_in_brief(spread, job)
        }
        Cause::Shortage(supply) | Cause::Fragmentation(supply, _) => {
            format!("needs {}, {} usable", supply.needs, supply.usable)
        }
    }
}

/// What the job is counted in.
fn unit(job: &Job) -> String {
    match job.gpu_model() {
        _ if job.gpus() == 0 => "CPU".into(),
        Some(model) => format!("{model} GPU"),
        None => "GPU".into(),
    }
}

fn are_usable(supply: &Supply, job: &Job) -> String {
    format!(
        "{} {} usable",
        words::count(supply.usable, &unit(job)),
        words::be(supply.usable)
    )
}

fn more_are_stranded(supply: &Supply) -> String {
    match supply.stranded {
        0 => String::new(),
        stranded => format!(" ({stranded} more {} stranded)", words::be(stranded)),
    }
}

fn too_few(supply: &Supply, job: &Job) -> String {
    if supply.usable > 0 {
        return format!(
            "it needs {}, and only {}{}",
            supply.needs,
            are_usable(supply, job),
            more_are_stranded(supply)
        );
    }
    match supply.stranded {
        0 => format!("no {} is usable", unit(job)),
        stranded => format!(
            "no {} is usable; {stranded} {} stranded",
            unit(job),
            words::be(stranded)
        ),
    }
}

fn too_scattered(supply: &Supply, spread: &Spread, job: &Job) -> String {
    let Spread {
        nodes_with_room,
        needs_nodes,
        needs_per_node,
        counts_suffice,
    } = *spread;
    if job.exclusive {
        return match nodes_with_room {
            0 => "it takes whole nodes, and none that suits it is empty".into(),
            some => format!(
                "it takes {needs_nodes} whole nodes, and only {some} that would do {} empty",
                words::be(some)
            ),
        };
    }
    let nodes_have = match nodes_with_room {
        0 => "no node has".into(),
        1 => format!("only 1 of the {needs_nodes} nodes it needs has"),
        some => format!("only {some} of the {needs_nodes} nodes it needs have"),
    };
    let the_rest = if counts_suffice {
        " with the rest of what it asks for"
    } else {
        ""
    };
    format!(
        "{}, but {nodes_have} {needs_per_node}{the_rest}{}",
        are_usable(supply, job),
        more_are_stranded(supply)
    )
}

fn too_scattered_in_brief(spread: &Spread, job: &Job) -> String {
    if spread.nodes_with_room > 0 {
        return format!(
            "room on {} of {} nodes",
            spread.nodes_with_room, spread.needs_nodes
        );
    }
    if job.exclusive {
        return "no empty node suits it".into();
    }
    if spread.counts_suffice {
        return "no node has room for it".into();
    }
    let unit = format!("usable {}", unit(job));
    format!("no node has {}", words::count(spread.needs_per_node, &unit))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{GPU, GresRequest, Per};

    fn supply(usable: u64, needs: u64) -> Supply {
        Supply {
            usable,
            stranded: 50,
            needs,
            is_on_chosen_nodes: false,
        }
    }

    fn in_pieces(needs_nodes: u64, needs_per_node: u64, nodes_with_room: u64) -> Cause {
        let spread = Spread {
            nodes_with_room,
            needs_nodes,
            needs_per_node,
            counts_suffice: false,
        };
        Cause::Fragmentation(supply(100, needs_nodes * needs_per_node), spread)
    }

    #[test]
    fn a_cause_in_brief_names_the_gpu_model() {
        let job = Job {
            gres: vec![GresRequest {
                name: GPU.into(),
                model: Some("h100".into()),
                count: 8,
                per: Per::Node,
            }],
            ..Job::default()
        };
        assert_eq!(
            in_brief(&Snapshot::default(), &in_pieces(1, 8, 0), &job),
            "no node has 8 usable h100 GPUs"
        );
    }

    #[test]
    fn a_cause_in_brief_tells_too_few_from_too_scattered() {
        for (cause, words) in [
            (in_pieces(1, 64, 0), "no node has 64 usable CPUs"),
            (in_pieces(3, 32, 2), "room on 2 of 3 nodes"),
            (in_pieces(2, 64, 0), "needs 128, 100 usable"),
            (Cause::Shortage(supply(10, 160)), "needs 160, 10 usable"),
        ] {
            assert_eq!(
                in_brief(&Snapshot::default(), &cause, &Job::default()),
                words
            );
        }
    }
}
