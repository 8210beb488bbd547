//! How true forecasts come, and what they cost. docs/forecasts.md has the method.

use std::{
    fs,
    path::Path,
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use slurmfrag::{
    analysis::{Analysis, Hindsight},
    config::Config,
    slurm::sbatch,
    source::{
        Need, Source,
        accounting::{Patience, Wanted},
    },
};

use crate::{
    generate,
    probe::{Process, cost_of, milliseconds, timed},
    support::{Home, terminal::Terminal, words},
    traces::{
        run_times,
        starts::{Log, Subject},
    },
};

const NODES: usize = 5_000;
const QUEUED_JOBS: usize = 20_000;
const PAST_JOBS: usize = 1_000_000;
/// A job in the middle of the generated queue.
const WAITING_JOB: &str = "15000";
/// How long keys are pressed after the dashboard opens. The history loads in less.
const LOADING_TIME: Duration = Duration::from_secs(12);

/// Replays the logs in `folder`. Of the KTH log's submits it takes one in `stride`.
pub fn accuracy(folder: &Path, stride: usize) {
    let close = run_times::measure(&folder.join("graham.csv.gz"));
    println!(
        "Graham, {} jobs: within a factor of two of the run time: predicted {:.1}%, the limit {:.1}%",
        close.jobs, close.predicted, close.limit
    );
    let log = Log::load(&folder.join("kth-sp2.swf.gz"));
    let [tuned_on, held_out] = log.halves();
    println!(
        "KTH, second half, at submit: {}",
        log.errors(held_out.clone().step_by(stride), Subject::NewJob)
    );
    println!(
        "KTH, second half, while waiting: {}",
        log.errors(held_out.step_by(3 * stride), Subject::OlderJob)
    );
    println!(
        "KTH, first half, at submit: {}",
        log.errors(tuned_on.step_by(3 * stride), Subject::NewJob)
    );
}

/// Prints what a million past jobs cost on a large cluster.
pub fn cost() {
    let home = Home::new();
    let cluster = generate::Cluster::with_one_partition(NODES, QUEUED_JOBS);
    let capture = generate::capture(&home, cluster, 1);
    generate::accounting(&home, NODES, PAST_JOBS);
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap();
    runtime.block_on(time_forecasts(&capture));
    measure_processes(&home, "with the history");
    fs::remove_file(capture.join("sacct.txt")).unwrap();
    measure_processes(&home, "without it");
}

async fn time_forecasts(capture: &Path) {
    let config = Config {
        from: Some(capture.display().to_string()),
        ..Config::default()
    };
    let mut source = Source::open(Arc::new(config)).await.unwrap();
    let analysis = Analysis::new(source.poll(Need::Policy).await.unwrap());
    let wanted = Wanted::for_forecasts(analysis.cluster.now(), Patience::Full);
    let accounting = source.accounting(analysis.snapshot()).await.unwrap();
    let began = Instant::now();
    let history = accounting.read(None, wanted).await.unwrap().history;
    println!(
        "reading the history: {:.0} ms",
        milliseconds(began.elapsed())
    );
    let began = Instant::now();
    let hindsight = Hindsight::learned_from(history, &analysis.cluster);
    println!("learning from it: {:.0} ms", milliseconds(began.elapsed()));

    // Each forecast gets a fresh analysis, so that its time includes the plan on limits.
    let fresh = || Analysis::new(analysis.snapshot().clone()).with_hindsight(hindsight.clone());
    let median_of_five = |forecast: &dyn Fn(&Analysis)| {
        let mut times = [(); 5]
            .map(|()| fresh())
            .map(|analysis| timed(|| forecast(&analysis)));
        times.sort();
        milliseconds(times[2])
    };
    let of_job = median_of_five(&|analysis| {
        let job = slurmfrag::analysis::why::find(analysis, WAITING_JOB).unwrap();
        assert!(analysis.forecast(job).wait().is_some());
    });
    println!("the forecast for a queued job: {of_job:.0} ms");
    let request = sbatch::request_from_line(
        "-N1 --gres=gpu:8 -t 4:00:00 --mem=100G",
        analysis.snapshot(),
    )
    .unwrap();
    let of_request = median_of_five(&|analysis| {
        assert!(analysis.fit(&request).unwrap().forecast.wait().is_some())
    });
    println!("all of fit, with its forecast: {of_request:.0} ms");
}

fn measure_processes(home: &Home, case: &str) {
    let why = cost_of(home, &words(&format!("--from capture why {WAITING_JOB}")));
    println!(
        "why, {case}: {:.2} s, peak {:.0} MB",
        why.seconds, why.peak_mb
    );

    let mut terminal = Terminal::open(home, &["--from", "capture"]);
    terminal.wait_for("Queue");
    let began = Instant::now();
    let mut answers = Vec::new();
    while began.elapsed() < LOADING_TIME {
        for opens_help in [true, false] {
            let has_answered = |screen: &str| screen.contains("Help") == opens_help;
            answers.push(timed(|| {
                _ = terminal.press("?").wait_until("the help", has_answered)
            }));
            thread::sleep(Duration::from_millis(50));
        }
    }
    answers.sort();
    let median = milliseconds(answers[answers.len() / 2]);
    let slowest = milliseconds(answers[answers.len() - 1]);
    let peak = Process(terminal.pid()).peak_mb();
    println!(
        "dashboard, {case}: a key takes {median:.0} ms, and {slowest:.0} ms at most; peak {peak:.0} MB"
    );
    terminal.press("q").exit_code();
}
