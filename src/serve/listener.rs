//! Accepts connections, and bounds how many there are and how long each may take.

use std::{collections::VecDeque, convert::Infallible, sync::Arc, time::Duration};

use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::{
    net::{TcpListener, TcpStream},
    task::JoinHandle,
};

use super::Routes;

const MOST_CONNECTIONS: usize = 256;
const HEADER_TIMEOUT: Duration = Duration::from_secs(5);
const REPLY_TIMEOUT: Duration = Duration::from_secs(60);
const MOST_HEADER_BYTES: usize = 16 << 10;

/// Answers each connection to `listener` from `routes`, until the future is dropped.
pub async fn run(listener: TcpListener, routes: Routes) -> Infallible {
    let routes = Arc::new(routes);
    let mut open: VecDeque<JoinHandle<()>> = VecDeque::new();
    loop {
        let accepted = listener.accept().await;
        open.retain(|task| !task.is_finished());
        // The oldest connection makes room, so that idle clients cannot shut a scraper out.
        let needs_room = accepted.is_err() || open.len() >= MOST_CONNECTIONS;
        if needs_room && let Some(oldest) = open.pop_front() {
            oldest.abort();
        }
        match accepted {
            Ok((stream, _)) => open.push_back(tokio::spawn(answer(stream, routes.clone()))),
            // The process is most likely out of file descriptors.
            Err(_) => tokio::time::sleep(Duration::from_millis(20)).await,
        }
        tokio::task::yield_now().await;
    }
}

async fn answer(stream: TcpStream, routes: Arc<Routes>) {
    let service = service_fn(|request: hyper::Request<_>| {
        let routes = routes.clone();
        async move { Ok::<_, Infallible>(routes.answer(&request.into_parts().0).await) }
    });
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(HEADER_TIMEOUT)
        .max_buf_size(MOST_HEADER_BYTES)
        .keep_alive(false)
        .half_close(true)
        .serve_connection(TokioIo::new(stream), service);
    // A client that leaves early or talks nonsense is its own concern.
    let _ = tokio::time::timeout(REPLY_TIMEOUT, connection).await;
}
