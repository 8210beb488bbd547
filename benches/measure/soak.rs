//! Many polls with random keys, clicks, sizes and faults. The run fails if the process keeps growing.

use std::{process, sync::Arc, thread, time::Duration};

use fastrand::Rng;
use slurmfrag::{
    analysis::Failure,
    config::{Config, Theme},
    source::{Need, Source},
    tui::{Event, Pointer},
};

use crate::{
    probe::Process,
    rig::Rig,
    support::{
        fake::{Fake, Fault, Query},
        in_project,
        terminal::Terminal,
        wait_until,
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
const KEYS: &str = "1234567bzy+jkjk\t\n\x1b\x1b/sSmfpthlgG?r-";

const POLLS_IN_PROCESS: usize = 3000;
/// The trends fill up over 480 polls, which must fall into the first half.
const POLLS_OF_THE_BINARY: usize = 1000;

/// The campus cluster, for which every query is asked, with a past in its accounting.
fn campus() -> Fake {
    let fake = Fake::serving(&in_project("tests/fixtures/campus-22.05"));
    fake.add_accounting();
    fake
}

/// What a process holds.
#[derive(Clone, Copy, Debug)]
struct Footprint {
    memory_mb: f64,
    /// The part of the memory that is not the program's code.
    data_mb: f64,
    descriptors: usize,
    threads: usize,
    children: usize,
}

impl Footprint {
    /// The least that `process` holds of each over a second.
    /// That leaves out what a poll holds only while it runs.
    fn at_rest(process: Process) -> Self {
        let mut least = Self {
            memory_mb: f64::MAX,
            data_mb: f64::MAX,
            descriptors: usize::MAX,
            threads: usize::MAX,
            children: usize::MAX,
        };
        for _ in 0..10 {
            thread::sleep(Duration::from_millis(100));
            least.memory_mb = least.memory_mb.min(process.resident_mb());
            least.data_mb = least.data_mb.min(process.data_mb());
            least.descriptors = least.descriptors.min(process.descriptors());
            least.threads = least.threads.min(process.threads());
            least.children = least.children.min(process.children());
        }
        least
    }
}

/// Measures `process` at rest, and prints the result beside the number of `polls` so far.
fn measure(process: Process, polls: usize) -> Footprint {
    let footprint = Footprint::at_rest(process);
    println!(
        "{polls:>6} polls: {:.1} MB ({:.1} of data), {} descriptors, {} threads, {} children",
        footprint.memory_mb,
        footprint.data_mb,
        footprint.descriptors,
        footprint.threads,
        footprint.children
    );
    footprint
}

/// Checks that the process ends no larger than it was in the first half of the run. Memory moves up
/// and down with the size of the screen, so it is compared with the most that it was.
fn assert_no_growth(footprints: &[Footprint]) {
    let first_half = &footprints[..footprints.len() / 2];
    let memory = first_half.iter().map(|footprint| footprint.memory_mb);
    let most_memory = memory.fold(0.0, f64::max);
    let halfway = footprints[footprints.len() / 2];
    let last = footprints[footprints.len() - 1];
    assert!(last.memory_mb < most_memory * 1.1, "memory grew");
    assert!(last.descriptors <= halfway.descriptors, "descriptors grew");
    // Idle threads of the blocking pool come and go.
    assert!(last.threads <= halfway.threads + 2, "threads grew");
    assert_eq!(last.children, 0, "children are left");
}

/// Ends the last poll's fault, and gives one poll in ten a new one.
/// A flood is rarer than the other faults, since it takes longest.
fn choose_next_fault(fake: &Fake, random: &mut Rng) {
    fake.recover();
    match random.u16(..1000) {
        ..100 => {
            let query = random.choice(Query::ALL).unwrap();
            let fault = random.choice(FAULTS).unwrap();
            fake.fail(query, fault);
        }
        100..103 => fake.fail(Query::Sdiag, Fault::Floods),
        _ => {}
    }
}

fn random_key(random: &mut Rng) -> String {
    let key = random.choice(KEYS.bytes()).unwrap();
    char::from(key).into()
}

/// What a terminal sends for a click or a turn of the wheel. It sends nothing for the `footer_rows`,
/// where a click could hit `q quit`.
fn random_use_of_the_mouse(random: &mut Rng, footer_rows: [u16; 2]) -> String {
    let button = random.choice([0, 64, 65]).unwrap();
    let x = random.u16(1..120);
    let y = random.u16(1..30);
    if footer_rows.contains(&y) {
        return String::new();
    }
    format!("\x1b[<{button};{x};{y}M")
}

/// Drives the source and the screen in this process, which allows many polls in little time.
async fn soak_in_process() {
    let fake = campus();
    let config = Config {
        slurm_bin_dir: Some(fake.home.path().join("bin")),
        timeout: Duration::from_millis(300),
        ..Config::default()
    };
    let mut source = Source::open(Arc::new(config)).await.unwrap();
    let mut rig = Rig::empty(Theme::default(), None);
    let mut random = Rng::with_seed(1);
    let mut footprints = Vec::new();
    for polls in 1..=POLLS_IN_PROCESS {
        if polls % 10 == 0 {
            source.invalidate_cache();
        }
        choose_next_fault(&fake, &mut random);
        match source.poll(Need::Everything).await {
            Ok(snapshot) => {
                rig.poll(snapshot);
            }
            Err(error) => {
                rig.feed.failure = Some(Failure {
                    cause: error.to_string(),
                    count: 1,
                });
                rig.send(Event::Feed(rig.feed.clone()));
            }
        }
        rig.resize(random.u16(1..220), random.u16(1..60));
        rig.press(&random_key(&mut random));
        let pointers = [Pointer::Click, Pointer::Wheel(1), Pointer::Wheel(-1)];
        rig.send(Event::Mouse {
            pointer: random.choice(pointers).unwrap(),
            x: random.u16(..120),
            y: random.u16(..30),
        });
        rig.effects.clear();
        if polls % (POLLS_IN_PROCESS / 10) == 0 {
            footprints.push(measure(Process(process::id()), polls));
        }
    }
    assert_no_growth(&footprints);
}

/// Drives the real dashboard in a terminal, at one poll a second.
fn soak_the_binary() {
    let fake = campus();
    let mut terminal = Terminal::open(&fake.home, &["--interval", "1", "--timeout", "0.5"]);
    let mut random = Rng::with_seed(2);
    let mut footer_rows = [0; 2];
    let mut footprints = Vec::new();
    for polls in 1..=POLLS_OF_THE_BINARY {
        wait_until("a poll", || fake.calls(Query::Nodes).len() >= polls);
        thread::sleep(Duration::from_millis(100));
        choose_next_fault(&fake, &mut random);
        let (width, height) = (random.u16(1..220), random.u16(1..60));
        terminal.resize(width, height);
        // A click can arrive before the new size does.
        footer_rows = [footer_rows[1], height];
        for _ in 0..5 {
            // A terminal sends Enter as a carriage return.
            terminal.press(&random_key(&mut random).replace('\n', "\r"));
            terminal.press(&random_use_of_the_mouse(&mut random, footer_rows));
        }
        if polls % (POLLS_OF_THE_BINARY / 10) == 0 {
            footprints.push(measure(Process(terminal.pid()), polls));
        }
    }
    assert_no_growth(&footprints);
    assert_eq!(terminal.press("\x03").exit_code(), 0);
}

/// Runs both soaks, and prints the process's footprint as they go.
pub fn run() {
    println!("in process");
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .max_blocking_threads(3)
        .build()
        .unwrap();
    runtime.block_on(soak_in_process());
    drop(runtime);

    println!("the real binary");
    soak_the_binary();
}
