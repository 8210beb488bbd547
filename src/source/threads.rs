//! Work that must not run on the event loop. A panic in it goes on from where it is awaited.
//!
//! At the user's limit on processes no thread can be started. The work then runs on the event loop
//! after all, which is slower to answer keys but keeps the program going. tokio's own blocking pool
//! would panic.

use std::{
    panic::{self, AssertUnwindSafe},
    sync::{LazyLock, mpsc},
    thread,
    time::{Duration, Instant},
};

use tokio::{
    sync::{Semaphore, oneshot},
    task::JoinError,
};

/// The most threads that [`blocking`] has at once. Login nodes limit each user's threads.
const BLOCKING_THREADS: usize = 3;

static FREE_THREADS: Semaphore = Semaphore::const_new(BLOCKING_THREADS);

type Work = Box<dyn FnOnce() + Send>;

/// Runs `work` on a thread of its own.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let turn = FREE_THREADS.acquire().await;
    run_on(&start_thread(), move || {
        let _turn = turn;
        work()
    })
    .await
}

/// Starts `work` on a thread of its own, which does not count against those of [`blocking`].
pub fn start_on_a_thread(work: impl FnOnce() + Send + 'static) {
    hand_over(&start_thread(), work);
}

/// Waits until no work of [`blocking`] is under way, but for no longer than `grace`. This is for the
/// end of the process, when the event loop has stopped.
pub fn await_blocking_work(grace: Duration) {
    let began = Instant::now();
    while FREE_THREADS.available_permits() < BLOCKING_THREADS && began.elapsed() < grace {
        thread::sleep(Duration::from_millis(1));
    }
}

/// Runs `work` on the one thread that builds snapshots. glibc gives each thread a heap of its own,
/// and with several threads every heap would grow to hold a snapshot or two.
pub(super) async fn on_parser_thread<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> T {
    static PARSER_THREAD: LazyLock<mpsc::Sender<Work>> = LazyLock::new(start_thread);
    run_on(&PARSER_THREAD, work).await
}

/// A thread that does what it is sent, until the sender is dropped. If it cannot be started, its
/// receiver is gone and every send fails.
fn start_thread() -> mpsc::Sender<Work> {
    let (sender, receiver) = mpsc::channel::<Work>();
    let _ = thread::Builder::new().spawn(move || {
        for work in receiver {
            work();
        }
    });
    sender
}

fn hand_over(thread: &mpsc::Sender<Work>, work: impl FnOnce() + Send + 'static) {
    if let Err(mpsc::SendError(work)) = thread.send(Box::new(work)) {
        work();
    }
}

async fn run_on<T: Send + 'static>(
    thread: &mpsc::Sender<Work>,
    work: impl FnOnce() -> T + Send + 'static,
) -> T {
    let (sender, receiver) = oneshot::channel();
    hand_over(thread, move || {
        let _ = sender.send(panic::catch_unwind(AssertUnwindSafe(work)));
    });
    match receiver.await {
        Ok(Ok(value)) => value,
        Ok(Err(panic)) => panic::resume_unwind(panic),
        Err(_) => std::future::pending().await,
    }
}

/// The value of a task that has ended.
pub(super) async fn joined<T>(outcome: Result<T, JoinError>) -> T {
    match outcome.map_err(JoinError::try_into_panic) {
        Ok(value) => value,
        Err(Ok(panic)) => panic::resume_unwind(panic),
        // The runtime is shutting down, and this task with it.
        Err(Err(_)) => std::future::pending().await,
    }
}
