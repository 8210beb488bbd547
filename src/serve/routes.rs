//! What `/metrics`, `/snapshot` and `/healthz` answer.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    io::{self, Write},
    sync::{Arc, Weak},
};

use flate2::{Compression, write::GzEncoder};
use http_body_util::Full;
use hyper::{
    Method, Response, StatusCode,
    body::Bytes,
    header::{self, HeaderName, HeaderValue},
    http::request::Parts,
};
use tokio::sync::{Mutex, watch};

use crate::{
    analysis::{Analysis, Feed},
    config::Serve,
    document::Document,
    export::prometheus::{self, CONTENT_TYPE, OptIn},
    model::Snapshot,
    source::{STALE_HEADER, blocking, now},
};

type Reply = Response<Full<Bytes>>;

/// Whether names of users and jobs may be passed on. Where the cluster's config is unknown, so is
/// its PrivateData.
pub fn may_name_people(snapshot: &Snapshot, options: &Serve) -> bool {
    let is_public =
        |settings: &crate::model::Settings| settings.private_data.iter().all(|what| what == "none");
    options.expose_names || snapshot.settings.as_ref().is_some_and(is_public)
}

/// The document of one snapshot, encoded once for all clients.
#[derive(Clone)]
struct Encoded {
    of: Weak<Analysis>,
    plain: Bytes,
    gzip: Bytes,
    tag: String,
}

impl Encoded {
    fn new(analysis: &Arc<Analysis>, with_names: bool) -> io::Result<Self> {
        let nameless = (!with_names).then(|| {
            let mut snapshot = analysis.snapshot().clone();
            snapshot.hide_names();
            Analysis::new(snapshot)
        });
        let (shown, mut plain) = (nameless.as_ref().unwrap_or(analysis), Vec::new());
        Document::new(shown, shown.whole())
            .without_viewer()
            .write_compact(&mut plain)?;
        let (mut gzip, mut hasher) = (
            GzEncoder::new(Vec::new(), Compression::new(3)),
            DefaultHasher::new(),
        );
        gzip.write_all(&plain)?;
        plain.hash(&mut hasher);
        // Weak, since it stands for both encodings.
        let tag = format!("W/\"{:016x}\"", hasher.finish());
        Ok(Self {
            of: Arc::downgrade(analysis),
            plain: plain.into(),
            gzip: gzip.finish()?.into(),
            tag,
        })
    }
}

pub struct Routes {
    feed: watch::Receiver<Feed>,
    options: Serve,
    encoded: Mutex<Option<Encoded>>,
}

fn reply(status: StatusCode, content_type: &str, body: impl Into<Bytes>) -> Reply {
    let mut reply = Response::new(Full::new(body.into()));
    *reply.status_mut() = status;
    set(&mut reply, header::CONTENT_TYPE, content_type);
    set(&mut reply, header::X_CONTENT_TYPE_OPTIONS, "nosniff");
    set(&mut reply, header::CACHE_CONTROL, "no-cache");
    reply
}

fn text(status: StatusCode, line: &str) -> Reply {
    reply(status, "text/plain; charset=utf-8", format!("{line}\n"))
}

fn set(reply: &mut Reply, name: HeaderName, value: &str) {
    let visible: String = value
        .chars()
        .map(|c| if c.is_ascii_graphic() { c } else { ' ' })
        .collect();
    reply
        .headers_mut()
        .extend(HeaderValue::try_from(visible).map(|value| (name, value)));
}

/// The comma-separated entries of a request header.
fn entries(request: &Parts, name: HeaderName) -> impl Iterator<Item = &str> {
    let values = request
        .headers
        .get_all(name)
        .into_iter()
        .filter_map(|value| value.to_str().ok());
    values.flat_map(|value| value.split(',')).map(str::trim)
}

fn takes_gzip(request: &Parts) -> bool {
    entries(request, header::ACCEPT_ENCODING).any(|entry| {
        let (coding, weight) = entry.split_once(';').unwrap_or((entry, "q=1"));
        coding.trim().eq_ignore_ascii_case("gzip")
            && weight.trim().trim_start_matches("q=").parse() != Ok(0.0)
    })
}

fn without_data(feed: &Feed) -> Reply {
    let cause = feed
        .failure
        .as_ref()
        .map_or("the first poll is under way", |failure| &failure.cause);
    text(StatusCode::SERVICE_UNAVAILABLE, cause)
}

impl Routes {
    pub fn new(feed: watch::Receiver<Feed>, options: Serve) -> Self {
        Self {
            feed,
            options,
            encoded: Mutex::new(None),
        }
    }

    pub(super) async fn answer(&self, request: &Parts) -> Reply {
        if ![Method::GET, Method::HEAD].contains(&request.method) {
            let mut refusal = text(
                StatusCode::METHOD_NOT_ALLOWED,
                "slurmfrag only answers GET and HEAD",
            );
            set(&mut refusal, header::ALLOW, "GET, HEAD");
            return refusal;
        }
        match request.uri.path() {
            "/metrics" => self.metrics().await,
            "/snapshot" => self.snapshot(request).await,
            "/healthz" => match &*self.feed.borrow() {
                Feed {
                    analysis: Some(_),
                    failure: None,
                    ..
                } => text(StatusCode::OK, "ok"),
                feed => without_data(feed),
            },
            path => text(
                if path == "/" {
                    StatusCode::OK
                } else {
                    StatusCode::NOT_FOUND
                },
                "slurmfrag serves /metrics, /snapshot and /healthz",
            ),
        }
    }

    /// The latest state, after a short wait for the first poll if that is still under way.
    async fn latest(&self) -> Feed {
        let mut feed = self.feed.clone();
        let polled = feed.wait_for(|feed| feed.analysis.is_some() || feed.failure.is_some());
        drop(tokio::time::timeout(std::time::Duration::from_secs(2), polled).await);
        self.feed.borrow().clone()
    }

    async fn metrics(&self) -> Reply {
        let feed = self.latest().await;
        let named = feed
            .analysis
            .as_ref()
            .is_some_and(|analysis| may_name_people(analysis.snapshot(), &self.options));
        let opt_in = OptIn {
            per_node: self.options.per_node,
            per_user: self.options.per_user && named,
        };
        reply(
            StatusCode::OK,
            CONTENT_TYPE,
            blocking(move || prometheus::collect(&feed, now(), opt_in).text()).await,
        )
    }

    async fn encoded(&self, analysis: Arc<Analysis>) -> io::Result<Encoded> {
        let mut kept = self.encoded.lock().await;
        if let Some(encoded) = kept.take_if(|encoded| encoded.of.ptr_eq(&Arc::downgrade(&analysis)))
        {
            return Ok(kept.insert(encoded).clone());
        }
        *kept = None;
        let with_names = may_name_people(analysis.snapshot(), &self.options);
        Ok(kept
            .insert(blocking(move || Encoded::new(&analysis, with_names)).await?)
            .clone())
    }

    async fn snapshot(&self, request: &Parts) -> Reply {
        let feed = self.latest().await;
        let Some(analysis) = feed.analysis.clone() else {
            return without_data(&feed);
        };
        let Encoded {
            plain, gzip, tag, ..
        } = match self.encoded(analysis).await {
            Ok(encoded) => encoded,
            Err(error) => return text(StatusCode::INTERNAL_SERVER_ERROR, &error.to_string()),
        };
        let is_held = |held: &str| {
            held == "*" || held.trim_start_matches("W/") == tag.trim_start_matches("W/")
        };
        let mut answer = if entries(request, header::IF_NONE_MATCH).any(is_held) {
            reply(StatusCode::NOT_MODIFIED, "application/json", Bytes::new())
        } else if takes_gzip(request) {
            let mut compressed = reply(StatusCode::OK, "application/json", gzip);
            set(&mut compressed, header::CONTENT_ENCODING, "gzip");
            compressed
        } else {
            reply(StatusCode::OK, "application/json", plain)
        };
        set(&mut answer, header::ETAG, &tag);
        set(&mut answer, header::VARY, "Accept-Encoding");
        if let Some(failure) = &feed.failure {
            set(
                &mut answer,
                HeaderName::from_static(STALE_HEADER),
                &failure.cause,
            );
        }
        answer
    }
}
