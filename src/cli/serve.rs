//! `slurmfrag serve`.

use std::io;

use tokio::{net::TcpListener, sync::watch};

use super::{Context, Failure, Outcome, args, log, output::tell};
use crate::{
    analysis::Feed,
    config::Serve,
    serve::{self, Routes},
    source::{Need, poller::Poller},
};

pub async fn run(context: Context, args: args::Serve) -> Outcome {
    let configured = context.config.serve.clone();
    let options = Serve {
        listen: args.listen.unwrap_or(configured.listen),
        per_node: args.series.per_node || configured.per_node,
        per_user: args.series.per_user || configured.per_user,
        expose_names: args.expose_names || configured.expose_names,
    };
    let address = match options.listen.trim_start_matches(':').parse::<u16>() {
        Ok(port) => format!("127.0.0.1:{port}"),
        Err(_) => options.listen.clone(),
    };
    let cannot_listen = |error| Failure::usage(format!("cannot listen on {address}: {error}"));
    let listener = bind(&address).map_err(cannot_listen)?;
    let source = context.checked_source().await?;
    let logger = log::open_if_enabled(&context, &source, tell)?;
    let poller = Poller::spawn(source, Need::Server);
    tell(&format!(
        "listening on http://{}",
        listener.local_addr().map_err(cannot_listen)?
    ));
    if let Some(logger) = logger {
        tokio::spawn(log::follow(poller.feed.clone(), logger, None, tell));
    }
    tokio::spawn(tell_of_changes(poller.feed.clone(), options.clone()));
    match serve::run(listener, Routes::new(&poller, options)).await {}
}

/// tokio would look a host's name up on a new thread, and panic at the user's limit on processes.
fn bind(address: &str) -> io::Result<TcpListener> {
    let listener = std::net::TcpListener::bind(address)?;
    listener.set_nonblocking(true)?;
    TcpListener::from_std(listener)
}

/// Tells the operator when polls start or stop failing, and when names are held back.
async fn tell_of_changes(mut feed: watch::Receiver<Feed>, options: Serve) {
    let mut last_cause = None;
    let mut was_hiding_names = false;
    while feed.changed().await.is_ok() {
        let latest = feed.borrow_and_update().clone();
        let cause = latest.failure.map(|failure| failure.cause);
        if cause != last_cause {
            match &cause {
                Some(cause) => tell(&format!("the poll failed: {cause}")),
                None => tell("polls succeed again"),
            }
        }
        last_cause = cause;

        let hides_names = latest
            .analysis
            .is_some_and(|analysis| !serve::may_name_people(analysis.snapshot(), &options));
        if hides_names && !was_hiding_names {
            tell(
                "PrivateData is set or unknown, so no user or job names are served; \
                 --expose-names serves them",
            );
        }
        was_hiding_names = hides_names;
    }
}
