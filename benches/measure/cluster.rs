//! slurmfrag on a real Slurm, against the floor, which is the bare commands that it needs.

use std::{
    env,
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use slurmfrag::{
    analysis::Analysis,
    config::Config,
    model::{Query, Snapshot},
    slurm::{
        QueueFormat,
        queries::{Context, definition},
        sbatch,
    },
};

use crate::{
    load::Campus,
    probe::{Process, milliseconds, timed},
    rig::{Rig, saved},
    support::{BINARY, Home, terminal::Terminal, words},
};

/// The variable that has the path of the Python slurmfrag.
const PYTHON: &str = "PYTHON_SLURMFRAG";
/// How often a measurement is repeated. The fastest run counts.
const RUNS: usize = 25;
/// How long the dashboard is left open.
const WATCH_TIME: Duration = Duration::from_secs(300);
/// The fields that a plain viewer, which knows no policy, would ask squeue for.
const SQUEUE_FIELDS: &str = "JobID ArrayJobID ArrayTaskID Partition UserName Account QOS State \
    Reason PriorityLong SubmitTime StartTime TimeLimit NumNodes NumCPUs NumTasks MinMemory \
    tres-alloc tres-per-node tres-per-job tres-per-task Feature NodeList SchedNodes Name";

/// How long `commands` take side by side, with their output discarded.
fn time_side_by_side(commands: Vec<Command>) -> Duration {
    timed(|| {
        let mut children = Vec::new();
        for mut command in commands {
            children.push(command.stdout(Stdio::null()).spawn().unwrap());
        }
        for mut child in children {
            assert!(child.wait().unwrap().success());
        }
    })
}

fn time_floor(home: &Home) -> Duration {
    let context = Context::new(Config::default().into(), QueueFormat::unguessable());
    let mut commands = Vec::new();
    for query in Query::CORE {
        let asked = (definition(query).command)(&context, &Snapshot::default()).unwrap();
        let mut command = home.command(asked.program, &[]);
        command.args(asked.arguments).stderr(Stdio::null());
        command.env("SLURM_TIME_FORMAT", "%s");
        commands.push(command);
    }
    time_side_by_side(commands)
}

fn time_plain_viewer(home: &Home) -> Duration {
    let fields = words(SQUEUE_FIELDS).join(":|,") + ":|";
    time_side_by_side(vec![
        home.command("squeue", &["-a", "-h", "-O", &fields]),
        home.command("scontrol", &["-a", "-d", "-o", "show", "node"]),
        home.command("sdiag", &[]),
        home.command("scontrol", &["-a", "-o", "show", "partition"]),
    ])
}

/// How long `program`, which is this slurmfrag or the Python one, takes to print a document.
fn time_document(home: &Home, program: &str) -> Duration {
    time_side_by_side(vec![home.command(program, &["-p", "gpu", "--json"])])
}

/// How long the dashboard takes from its start until it shows `text`.
fn time_until_shown(home: &Home, text: &str) -> Duration {
    let began = Instant::now();
    let mut terminal = Terminal::open(home, &[]);
    terminal.wait_for(text);
    let time = began.elapsed();
    terminal.press("q").exit_code();
    time
}

/// One way to look at the cluster, and its best time so far.
struct Contender<'a> {
    name: &'static str,
    measure: Box<dyn Fn() -> Duration + 'a>,
    best: Duration,
}

impl<'a> Contender<'a> {
    fn new(name: &'static str, measure: impl Fn() -> Duration + 'a) -> Self {
        Self {
            name,
            measure: Box::new(measure),
            best: Duration::MAX,
        }
    }
}

fn compare_with_the_floor(home: &Home) {
    let mut contenders = vec![
        Contender::new("the floor", || time_floor(home)),
        Contender::new("a plain viewer's commands", || time_plain_viewer(home)),
        Contender::new("slurmfrag -p gpu --json", || time_document(home, BINARY)),
        Contender::new("first data on screen", || time_until_shown(home, "Queue")),
        Contender::new("first frame", || time_until_shown(home, "Nodes")),
    ];
    if let Ok(python) = env::var(PYTHON) {
        let measure = move || time_document(home, &python);
        contenders.push(Contender::new("Python slurmfrag -p gpu --json", measure));
    } else {
        println!("(set {PYTHON} to the Python tool's path to compare it too)");
    }
    // The contenders take turns, so that a backfill cycle cannot fall on one alone.
    for _ in 0..RUNS {
        for contender in &mut contenders {
            let time = (contender.measure)();
            contender.best = contender.best.min(time);
        }
    }
    let floor = contenders[0].best;
    for Contender { name, best, .. } in contenders {
        let ratio = best.div_duration_f64(floor);
        println!("{name:<32} {:>6.0} ms {ratio:>5.2}x", milliseconds(best));
    }
}

/// Times `fit` on a fresh analysis, so that each run includes the backfill simulation.
fn measure_fit(snapshot: &Snapshot) {
    for options in [
        "--gres=gpu:1 -t 60",
        "--gres=gpu:8 -c 64 -t 1-0",
        "-N 64 --gres=gpu:4 -t 600",
        "-p cpu -n 4000",
    ] {
        let request = sbatch::request_from_line(options, snapshot).unwrap();
        let mut best = Duration::MAX;
        for _ in 0..5 {
            let analysis = Analysis::new(snapshot.clone());
            let time = timed(|| {
                analysis.fit(&request).unwrap();
            });
            best = best.min(time);
        }
        println!("fit {options:<28} {:>6.1} ms", milliseconds(best));
    }
}

/// Times keys together with the frame that follows, without a terminal.
fn measure_keys(snapshot: Snapshot) {
    let mut rig = Rig::new(snapshot);
    let analysis = rig.feed.analysis.as_ref().unwrap();
    analysis.warm();
    analysis.plan();
    rig.resize(200, 50).press("←");
    // The setup is pressed once. The keys leave the state as they found it, or in a like state.
    for (name, setup, keys) in [
        ("nodes: move", "1\t", "↓↑"),
        ("nodes: partition", "", "→←"),
        ("nodes: sort", "", "sssssss"),
        ("nodes: filter", "/", "1\x08"),
        ("nodes: detail", "\x1b", "\n\n"),
        ("map: move", "2", "↓↑"),
        ("map: partition", "", "→←"),
        ("jobs: move", "3", "↓↑"),
        ("jobs: sort", "", "sssss"),
        ("jobs: filter", "/", "1\x08"),
        ("jobs: group", "\x1b", "bbb"),
        ("timeline: zoom", "6", "-+"),
        ("timeline: move", "b", "↓↑"),
        ("views", "", "1245673"),
    ] {
        rig.press(setup);
        let slowest = milliseconds(time_slowest_key(&mut rig, keys));
        println!("key and frame, {name:<17} {slowest:>6.1} ms");
    }
}

/// Presses `keys` in turn, `RUNS` times over. Returns the best time of the key that is slowest.
fn time_slowest_key(rig: &mut Rig, keys: &str) -> Duration {
    let mut best_times = vec![Duration::MAX; keys.chars().count()];
    for _ in 0..RUNS {
        for (best, key) in best_times.iter_mut().zip(keys.chars()) {
            let time = timed(|| {
                rig.press(&key.to_string());
            });
            *best = time.min(*best);
        }
    }
    best_times.into_iter().max().unwrap()
}

/// Leaves the dashboard open, and prints what that costs.
fn measure_idle_dashboard(home: &Home) {
    let mut terminal = Terminal::open(home, &[]);
    terminal.resize(200, 50);
    terminal.wait_for("Queue");
    thread::sleep(Duration::from_secs(2));

    let process = Process(terminal.pid());
    let cpu_before = process.cpu_seconds();
    let bytes_before = terminal.bytes().len();
    let mut memory = Vec::new();
    for _ in 0..5 {
        thread::sleep(WATCH_TIME / 5);
        memory.push(format!("{:.0}", process.resident_mb()));
    }
    let seconds = WATCH_TIME.as_secs_f64();
    println!(
        "left open: {:.2}% of a core; {} MB, at most {:.0}; sends {:.0} bytes a second",
        (process.cpu_seconds() - cpu_before) / seconds * 100.0,
        memory.join(" "),
        process.peak_mb(),
        (terminal.bytes().len() - bytes_before) as f64 / seconds
    );
}

/// Makes all the measurements that consist of waiting at the same time.
fn leave_dashboards_open(home: &Home) {
    let campus = Campus::up();
    thread::scope(|scope| {
        scope.spawn(|| measure_idle_dashboard(home));
        campus.measure(WATCH_TIME);
    });
}

/// Times 1,000 keys in a real terminal. The dashboard polls without pause, so many fall into a poll.
fn measure_keys_while_polling(home: &Home) {
    let mut terminal = Terminal::open(home, &["--interval", "1"]);
    terminal.wait_for("Queue");
    terminal.press("\t");
    let mut times = Vec::new();
    for _ in 0..500 {
        for (key, cursor_position) in [("j", "Nodes · 2 of"), ("k", "Nodes · 1 of")] {
            thread::sleep(Duration::from_millis(10));
            times.push(timed(|| {
                terminal.press(key).wait_for(cursor_position);
            }));
        }
    }
    times.sort();
    let median = milliseconds(times[500]);
    let nearly_all = milliseconds(times[990]);
    println!("key to screen while polling: {median:.1} ms, 99% within {nearly_all:.1} ms");
}

/// Runs every measurement on the cluster that `SLURM_CONF` names, and on a campus lab of its own.
pub fn run() {
    let mut home = Home::new();
    for name in ["PATH", "SLURM_CONF"] {
        let value = env::var(name).unwrap_or_else(|_| panic!("{name} is not set"));
        home = home.with(name, &value);
    }
    compare_with_the_floor(&home);

    home.run(&["capture", "capture"]).exits(0);
    let snapshot = saved(&home.path().join("capture"));
    let nodes = snapshot.nodes.len();
    let jobs = snapshot.known_jobs().len();
    println!("{nodes} nodes, {jobs} job records");
    measure_fit(&snapshot);
    measure_keys(snapshot);

    measure_keys_while_polling(&home);
    leave_dashboards_open(&home);
}
