//! The simulated cluster as a source. Its output is parsed as Slurm's would be.

use std::sync::Arc;

use super::{assemble::Assembler, need::Need};
use crate::{
    config::Config,
    demo,
    model::{Origin, Query, Snapshot, Time, Viewer, Zone},
    slurm::queries::Context,
};

/// The demo cluster as it is, was or will be at `time`.
pub fn demo_at(time: Time, config: &Config) -> Snapshot {
    poll(time, Need::Everything, config)
}

/// The demo cluster at `time`, with the limits that `need` asks for.
pub fn poll(time: Time, need: Need, config: &Config) -> Snapshot {
    let mut assembler = begin(time, Arc::new(config.clone()));
    assembler.context.audience = need.audience();
    ask_all(&mut assembler);
    let mut snapshot = assembler.finish();
    config.impose(&mut snapshot.rules);
    snapshot
}

/// Asks every query, and keeps what each printed.
pub fn record(time: Time, config: Arc<Config>) -> Assembler {
    let mut assembler = begin(time, config);
    assembler.keep_texts();
    ask_all(&mut assembler);
    assembler
}

fn begin(time: Time, config: Arc<Config>) -> Assembler {
    let viewer = Viewer {
        user: demo::USER.into(),
        groups: Some(vec![demo::USER.into()]),
        ..Viewer::default()
    };
    let context = Context::new(config, demo::queue_format());
    let start = Snapshot {
        taken: time,
        zone: Zone::local(),
        origin: Origin::Demo,
        viewer: Some(viewer),
        ..Snapshot::default()
    };
    Assembler::new(context, start)
}

fn ask_all(assembler: &mut Assembler) {
    let time = assembler.snapshot.taken;
    for query in Query::ALL {
        if assembler.command(query).is_none() {
            continue;
        }
        match assembler.read(query, &demo::output(query, time)) {
            Ok(skipped) => assembler.record_success(query, time, skipped),
            Err(error) => assembler.record_failure(query, time, error.to_string()),
        }
    }
}
