//! What `/metrics`, `/snapshot`, `/policy`, `/accounting` and `/healthz` answer.

use std::{io, sync::Arc, time::Duration};

use hyper::{
    Method, StatusCode,
    header::{self, HeaderName},
    http::request::Parts,
};
use tokio::sync::{Mutex, watch};

use super::{
    accounting::AccountingRoute,
    encoded::Encoded,
    http::{self, Reply, reply, set_header, text_reply},
    policy,
    published::{Published, Publisher},
};
use crate::{
    analysis::{Analysis, Feed},
    config::Serve,
    export::prometheus::{self, CONTENT_TYPE, OptIn},
    source::{STALE_HEADER, blocking, now, poller::Poller},
};

/// How long a request waits for the first poll.
const FIRST_POLL_PATIENCE: Duration = Duration::from_secs(2);
const INDEX: &str = "slurmfrag serves /metrics, /snapshot, /policy, /accounting and /healthz";
const JSON: &str = "application/json";

/// Answers requests from the poller's latest state.
pub struct Routes {
    feed: watch::Receiver<Feed>,
    options: Serve,
    publisher: Publisher,
    accounting: AccountingRoute,
    encoded: Mutex<Option<Encoded>>,
}

fn unavailable(feed: &Feed) -> Reply {
    let cause = match &feed.failure {
        Some(failure) => &failure.cause,
        None => "the first poll is under way",
    };
    text_reply(StatusCode::SERVICE_UNAVAILABLE, cause)
}

impl Routes {
    pub fn new(poller: &Poller, options: Serve) -> Self {
        Self {
            feed: poller.feed.clone(),
            accounting: AccountingRoute::new(poller.past.clone()),
            options,
            publisher: Publisher::default(),
            encoded: Mutex::new(None),
        }
    }

    pub(super) async fn answer(&self, request: &Parts) -> Reply {
        if ![Method::GET, Method::HEAD].contains(&request.method) {
            let mut refusal = text_reply(
                StatusCode::METHOD_NOT_ALLOWED,
                "slurmfrag only answers GET and HEAD",
            );
            set_header(&mut refusal, header::ALLOW, "GET, HEAD");
            return refusal;
        }
        match request.uri.path() {
            "/metrics" => self.metrics().await,
            "/snapshot" => self.snapshot(request).await,
            "/policy" => self.policy(request).await,
            "/accounting" => self.accounting.answer(request, &self.options).await,
            "/healthz" => self.health().await,
            "/" => text_reply(StatusCode::OK, INDEX),
            _ => text_reply(StatusCode::NOT_FOUND, INDEX),
        }
    }

    async fn health(&self) -> Reply {
        let feed = self.feed.borrow().clone();
        if feed.analysis.is_some() && feed.failure.is_none() {
            return text_reply(StatusCode::OK, "ok");
        }
        unavailable(&self.publisher.publish(feed, &self.options).await.feed)
    }

    /// The latest state, after a short wait for the first poll if that is still under way.
    async fn latest(&self) -> Published {
        let mut feed = self.feed.clone();
        let polled = feed.wait_for(|feed| feed.analysis.is_some() || feed.failure.is_some());
        drop(tokio::time::timeout(FIRST_POLL_PATIENCE, polled).await);
        let feed = self.feed.borrow().clone();
        self.publisher.publish(feed, &self.options).await
    }

    async fn policy(&self, request: &Parts) -> Reply {
        let feed = self.latest().await.feed;
        let Some(analysis) = feed.analysis.clone() else {
            return unavailable(&feed);
        };
        let query = request.uri.query().unwrap_or_default().to_owned();
        blocking(move || policy::answer(analysis.snapshot(), &query)).await
    }

    async fn metrics(&self) -> Reply {
        let Published { feed, has_names } = self.latest().await;
        let opt_in = OptIn {
            per_node: self.options.per_node,
            per_user: self.options.per_user && has_names,
        };
        let text = blocking(move || prometheus::collect(&feed, now(), opt_in).text()).await;
        reply(StatusCode::OK, CONTENT_TYPE, text)
    }

    async fn encoded(&self, analysis: Arc<Analysis>) -> io::Result<Encoded> {
        let mut cached = self.encoded.lock().await;
        if let Some(encoded) = &*cached
            && encoded.is_of(&analysis)
        {
            return Ok(encoded.clone());
        }
        // The old document is freed before the new one is built.
        *cached = None;
        let encoded = blocking(move || Encoded::new(&analysis)).await?;
        Ok(cached.insert(encoded).clone())
    }

    async fn snapshot(&self, request: &Parts) -> Reply {
        let feed = self.latest().await.feed;
        let Some(analysis) = feed.analysis.clone() else {
            return unavailable(&feed);
        };
        let encoded = match self.encoded(analysis).await {
            Ok(encoded) => encoded,
            Err(error) => return text_reply(StatusCode::INTERNAL_SERVER_ERROR, &error.to_string()),
        };
        let mut answer = if http::already_has(request, &encoded.tag) {
            reply(StatusCode::NOT_MODIFIED, JSON, "")
        } else if http::accepts_gzip(request) {
            let mut compressed = reply(StatusCode::OK, JSON, encoded.gzip);
            set_header(&mut compressed, header::CONTENT_ENCODING, "gzip");
            compressed
        } else {
            reply(StatusCode::OK, JSON, encoded.plain)
        };
        set_header(&mut answer, header::ETAG, &encoded.tag);
        set_header(&mut answer, header::VARY, "Accept-Encoding");
        if let Some(failure) = &feed.failure {
            set_header(
                &mut answer,
                HeaderName::from_static(STALE_HEADER),
                &failure.cause,
            );
        }
        answer
    }
}
