//! slurmfrag on a real Slurm, against the floor: the bare commands that any viewer has to run.

use std::{
    env,
    process::{Command, Stdio},
    thread,
    time::Duration,
};

use slurmfrag::{analysis::Analysis, slurm::sbatch::CommandLine};

use crate::{
    probe::{Process, milliseconds, timed},
    rig::{Rig, saved},
    support::{BINARY, Home, terminal::Terminal},
};

const RUNS: usize = 25;
const WATCH: Duration = Duration::from_secs(300);
const SQUEUE_FIELDS: &str = "JobID ArrayJobID ArrayTaskID Partition UserName Account QOS State Reason PriorityLong \
    SubmitTime StartTime TimeLimit NumNodes NumCPUs NumTasks MinMemory tres-alloc tres-per-node tres-per-job \
    tres-per-task Feature NodeList SchedNodes Name";

/// Runs `commands` side by side, their output discarded.
fn together(commands: impl IntoIterator<Item = Command>) {
    let children: Vec<_> = commands
        .into_iter()
        .map(|mut command| command.stdout(Stdio::null()).spawn().unwrap())
        .collect();
    children
        .into_iter()
        .for_each(|mut child| assert!(child.wait().unwrap().success()));
}

fn floor(home: &Home) {
    let fields = SQUEUE_FIELDS
        .split_whitespace()
        .map(|field| format!("{field}:|"))
        .collect::<Vec<_>>()
        .join(",");
    together([
        home.command("squeue", &["-a", "-h", "-O", &fields]),
        home.command("scontrol", &["-a", "-d", "-o", "show", "node"]),
        home.command("sdiag", &[]),
        home.command("scontrol", &["-a", "-o", "show", "partition"]),
    ]);
}

fn until_on_screen(home: &Home, text: &str) -> Duration {
    let mut terminal = None;
    let time = timed(|| drop(terminal.insert(Terminal::open(home, &[])).wait_for(text)));
    terminal.unwrap().press("q").exit_code();
    time
}

type Trial<'a> = Box<dyn Fn() -> Duration + 'a>;

/// The contenders take turns, so that a backfill cycle cannot fall on one alone.
fn one_shots(home: &Home) {
    let python = env::var("PYTHON_SLURMFRAG").ok();
    let once =
        |program: &str| timed(|| together([home.command(program, &["-p", "gpu", "--json"])]));
    let mut contenders: Vec<(&str, Trial)> = vec![
        ("the floor", Box::new(|| timed(|| floor(home)))),
        ("slurmfrag -p gpu --json", Box::new(|| once(BINARY))),
        (
            "first data on screen",
            Box::new(|| until_on_screen(home, "Queue")),
        ),
        ("first frame", Box::new(|| until_on_screen(home, "Nodes"))),
    ];
    match &python {
        Some(python) => {
            contenders.push(("Python slurmfrag -p gpu --json", Box::new(|| once(python))))
        }
        None => println!("(set PYTHON_SLURMFRAG to the Python tool's path to compare it too)"),
    }
    let mut best = vec![Duration::MAX; contenders.len()];
    for _ in 0..RUNS {
        best.iter_mut()
            .zip(&contenders)
            .for_each(|(best, (_, run))| *best = run().min(*best));
    }
    for ((name, _), time) in contenders.iter().zip(&best) {
        println!(
            "{name:<32} {:>6.0} ms {:>5.2}x",
            milliseconds(*time),
            time.div_duration_f64(best[0])
        );
    }
}

fn in_process(home: &Home) {
    home.run(&["capture", "capture"]).exits(0);
    let snapshot = saved(&home.path().join("capture"));
    println!(
        "{} nodes, {} job records",
        snapshot.nodes.len(),
        snapshot.known_jobs().len()
    );
    for options in [
        "--gres=gpu:1 -t 60",
        "--gres=gpu:8 -c 64 -t 1-0",
        "-N 64 --gres=gpu:4 -t 600",
        "-p cpu -n 4000",
    ] {
        let request = CommandLine::parse_line(options).unwrap().load().unwrap();
        let verdict = |_| {
            let analysis = Analysis::new(snapshot.clone());
            timed(|| drop(analysis.fit(&request).unwrap()))
        };
        println!(
            "fit {options:<28} {:>6.1} ms",
            milliseconds((0..5).map(verdict).min().unwrap())
        );
    }
    let mut rig = Rig::new(snapshot);
    rig.feed
        .analysis
        .as_ref()
        .inspect(|analysis| analysis.warm())
        .unwrap()
        .plan();
    rig.resize(200, 50).press("←");
    // Each line of keys leaves the state as it found it, or in a cycle of like states.
    let keys = [
        ("nodes: move", "1\t", "↓↑"),
        ("nodes: partition", "", "→←"),
        ("nodes: sort", "", "ssssss"),
        ("nodes: filter", "/", "1\x08"),
        ("nodes: detail", "\x1b", "\n\n"),
        ("map: move", "2", "↓↑"),
        ("map: partition", "", "→←"),
        ("jobs: move", "3", "↓↑"),
        ("jobs: sort", "", "sssss"),
        ("jobs: filter", "/", "1\x08"),
        ("views", "\x1b", "12453"),
    ];
    for (name, first, keys) in keys {
        rig.press(first);
        let mut best = vec![Duration::MAX; keys.chars().count()];
        for _ in 0..RUNS {
            for (best, key) in best.iter_mut().zip(keys.chars()) {
                *best = timed(|| _ = rig.press(&key.to_string())).min(*best);
            }
        }
        println!(
            "key and frame, {name:<17} {:>6.1} ms",
            milliseconds(best.into_iter().max().unwrap())
        );
    }
}

fn rpcs(home: &Home) -> u64 {
    let stats = home.run(&["sched", "--json"]).exits(0).json();
    let counts = stats
        .as_object()
        .unwrap()
        .iter()
        .filter(|(key, _)| key.starts_with("rpc_type_") && key.ends_with("-count"));
    counts.map(|(_, count)| count.as_u64().unwrap()).sum()
}

fn left_open(home: &Home) {
    let mut terminal = Terminal::open(home, &[]);
    terminal.resize(200, 50);
    terminal.wait_for("Queue");
    thread::sleep(Duration::from_secs(2));
    let (process, seconds) = (Process(terminal.pid()), WATCH.as_secs_f64());
    let (cpu, bytes, calls) = (process.cpu_seconds(), terminal.bytes().len(), rpcs(home));
    let memory = [(); 5].map(|()| {
        thread::sleep(WATCH / 5);
        format!("{:.0}", process.resident_mb())
    });
    println!("left open for {seconds} s:");
    println!(
        "  own CPU        {:.2}% of a core",
        (process.cpu_seconds() - cpu) / seconds * 100.0
    );
    println!(
        "  memory         {} MB, peak {:.0} MB",
        memory.join(" "),
        process.peak_mb()
    );
    // The first reading of the count is itself one RPC.
    println!(
        "  RPCs a minute  {:.1}",
        (rpcs(home) - calls - 1) as f64 * 60.0 / seconds
    );
    println!(
        "  sent           {:.0} bytes a second",
        (terminal.bytes().len() - bytes) as f64 / seconds
    );
    terminal.press("q").exit_code();

    // Polling without pause, so that many of the keys fall into a poll.
    let mut terminal = Terminal::open(home, &["--interval", "1"]);
    terminal.wait_for("Queue");
    terminal.press("\t");
    let mut times: Vec<Duration> = [("j", "┗ 2/"), ("k", "┗ 1/")]
        .repeat(500)
        .into_iter()
        .map(|(key, place)| {
            thread::sleep(Duration::from_millis(10));
            timed(|| drop(terminal.press(key).wait_for(place)))
        })
        .collect();
    times.sort();
    let [median, nearly_all] = [times[500], times[990]].map(milliseconds);
    println!("key to screen while polling: {median:.1} ms, 99% within {nearly_all:.1} ms");
}

pub fn run() {
    let passed = |name| env::var(name).unwrap_or_else(|_| panic!("{name} is not set"));
    let home = Home::new()
        .with("PATH", &passed("PATH"))
        .with("SLURM_CONF", &passed("SLURM_CONF"));
    one_shots(&home);
    in_process(&home);
    left_open(&home);
}
