//! Many polls with random keys, sizes and faults. It fails unless the process ends as it began.

use std::{sync::Arc, thread, time::Duration};

use slurmfrag::{
    analysis::Failure,
    config::{Config, Theme},
    source::{Need, Source},
    tui::Event,
};

use crate::{
    probe::Process,
    rig::Rig,
    support::{
        eventually,
        fake::{Fake, Fault, Query},
        terminal::Terminal,
    },
};

const FAULTS: [Fault; 5] = [
    Fault::Down,
    Fault::Denied,
    Fault::Hangs,
    Fault::DiesHalfway,
    Fault::StopsMidLine,
];
/// Every key but those that quit or write a file.
const KEYS: &str = "12345jkjk\t\n\x1b\x1b/sSmfpthlgG?r-";

/// Memory in MB, file descriptors, threads and children.
type Reading = (f64, usize, usize, usize);

/// The least of each over a second, which leaves out what a poll holds only while it runs.
fn at_rest(process: Process, polls: usize) -> Reading {
    let read = |_| {
        thread::sleep(Duration::from_millis(100));
        (
            process.resident_mb(),
            process.descriptors(),
            process.threads(),
            process.children(),
        )
    };
    let least = (0..10)
        .map(read)
        .reduce(|a, b| (a.0.min(b.0), a.1.min(b.1), a.2.min(b.2), a.3.min(b.3)))
        .unwrap();
    println!(
        "{polls:>6} polls: {:.1} MB, {} descriptors, {} threads, {} children",
        least.0, least.1, least.2, least.3
    );
    least
}

fn assert_flat(readings: &[Reading]) {
    let (settled, last) = (readings[readings.len() / 2], readings[readings.len() - 1]);
    // Idle threads of the blocking pool come and go.
    assert!(
        last.0 < settled.0 * 1.1 && last.1 <= settled.1 && last.2 <= settled.2 + 2 && last.3 == 0,
        "it grew"
    );
}

/// One poll in ten has a fault. A flood is rarer, since it takes longest.
fn stir(fake: &Fake, random: &mut fastrand::Rng) {
    fake.recover();
    match random.u16(..1000) {
        ..100 => fake.fail(
            random.choice(Query::CORE).unwrap(),
            random.choice(FAULTS).unwrap(),
        ),
        100..103 => fake.fail(Query::Sdiag, Fault::Floods),
        _ => {}
    }
}

fn key(random: &mut fastrand::Rng) -> String {
    random
        .choice(KEYS.as_bytes())
        .map(|key| char::from(*key).into())
        .unwrap()
}

async fn in_process() {
    let (fake, mut random, mut readings) = (Fake::new(), fastrand::Rng::with_seed(1), Vec::new());
    let (slurm_bin_dir, timeout) = (
        Some(fake.home.path().join("bin")),
        Duration::from_millis(300),
    );
    let mut source = Source::open(Arc::new(Config {
        slurm_bin_dir,
        timeout,
        ..Config::default()
    }))
    .await
    .unwrap();
    let mut rig = Rig::empty(Theme::default(), None);
    for polls in 1..=10_000 {
        stir(&fake, &mut random);
        match source.poll(Need::Everything).await {
            Ok(snapshot) => _ = rig.poll(snapshot),
            Err(error) => {
                rig.feed.failure = Some(Failure {
                    cause: error.to_string(),
                    count: 1,
                });
                rig.send(Event::Feed(rig.feed.clone()));
            }
        }
        rig.resize(random.u16(1..220), random.u16(1..60))
            .press(&key(&mut random))
            .effects
            .clear();
        readings.extend((polls % 1000 == 0).then(|| at_rest(Process(std::process::id()), polls)));
    }
    assert_flat(&readings);
}

fn real_binary() {
    let (fake, mut random, mut readings) = (Fake::new(), fastrand::Rng::with_seed(2), Vec::new());
    let mut terminal = Terminal::open(&fake.home, &["--interval", "1", "--timeout", "0.5"]);
    for polls in 1..=300 {
        eventually("a poll", || {
            (fake.calls(Query::Nodes).len() >= polls).then_some(())
        });
        thread::sleep(Duration::from_millis(100));
        stir(&fake, &mut random);
        terminal.resize(random.u16(1..220), random.u16(1..60));
        (0..5).for_each(|_| _ = terminal.press(&key(&mut random).replace('\n', "\r")));
        readings.extend((polls % 50 == 0).then(|| at_rest(Process(terminal.pid()), polls)));
    }
    assert_flat(&readings);
    assert_eq!(terminal.press("\x03").exit_code(), 0);
}

pub fn run() {
    println!("in process");
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .max_blocking_threads(3)
        .build()
        .unwrap()
        .block_on(in_process());
    println!("the real binary");
    real_binary();
}
