//! A running `slurmfrag serve` as the source.

use std::{io, sync::Arc, time::Duration};

use ureq::{
    Agent, RequestBuilder,
    http::{HeaderValue, Response, StatusCode, Uri, header},
    typestate::WithoutBody,
};

use super::{
    error::Error,
    need::Need,
    own_limits::OwnLimits,
    threads::{blocking, on_parser_thread},
};
use crate::{
    config::Config,
    document,
    model::{Gap, Name, Origin, Policy, Snapshot, text},
    slurm::{
        queries::{Audience, Users, has_policy},
        run::Identity,
    },
};

/// The server sets this, to the cause, while it serves data that it could not renew.
pub const STALE_HEADER: &str = "x-slurmfrag-stale";
/// A document of the largest size is far smaller than this once compressed.
const MAX_BODY_BYTES: u64 = 256 << 20;

#[derive(Debug, thiserror::Error)]
enum FetchError {
    #[error("no answer within {0:?}")]
    TimedOut(Duration),
    #[error("{0}")]
    Io(io::Error),
    #[error("{0}")]
    Http(ureq::Error),
    #[error("{status}: {body}")]
    Status { status: StatusCode, body: String },
}

/// A reply's body, still compressed.
#[derive(Clone)]
struct Body {
    bytes: Arc<Vec<u8>>,
    tag: Option<HeaderValue>,
}

pub struct Server {
    /// As the user gave it.
    url: String,
    /// What the routes are appended to.
    base_url: String,
    own_limits: OwnLimits,
    agent: Agent,
    timeout: Duration,
    last: Option<Body>,
}

/// The address of the server at `url`, without a route. `None` unless that is plain http.
fn base_url(url: &str) -> Option<String> {
    let uri: Uri = url.parse().ok()?;
    let host = uri.host()?;
    // `Uri` lets a port that is not a number pass, as if there were none.
    let has_bad_port = uri.port_u16().is_none() && !uri.authority()?.as_str().ends_with(host);
    if uri.scheme_str() != Some("http") || has_bad_port {
        return None;
    }
    let port = uri.port_u16().unwrap_or(80);
    let prefix = uri
        .path()
        .trim_end_matches('/')
        .trim_end_matches("/snapshot");
    Some(format!("http://{host}:{port}{prefix}"))
}

impl Server {
    pub fn new(url: &str, config: Arc<Config>) -> Result<Self, Error> {
        let timeout = config.timeout;
        let Some(base_url) = base_url(url) else {
            return Err(Error::input(
                url,
                "not an address such as http://HOST:PORT. Only plain http is spoken; use an ssh tunnel to cross a network that you do not trust",
            ));
        };
        // Only the host that the user named is ever asked: no proxy, and no redirect.
        let agent = Agent::config_builder()
            .proxy(None)
            .max_redirects(0)
            .http_status_as_error(false)
            .max_idle_connections(0)
            // With a timeout on the whole, ureq would start a thread, and panic where it cannot.
            .timeout_connect(Some(timeout))
            .timeout_send_request(Some(timeout))
            .timeout_recv_response(Some(timeout))
            .timeout_recv_body(Some(timeout))
            .build();
        Ok(Self {
            url: url.into(),
            base_url,
            own_limits: OwnLimits::new(config),
            agent: agent.into(),
            timeout,
            last: None,
        })
    }

    pub fn invalidate_cache(&mut self) {
        self.own_limits.invalidate_cache();
    }

    pub async fn poll(&mut self, need: Need) -> Result<Snapshot, Error> {
        let response = self
            .fetch(self.snapshot_request())
            .await
            .map_err(|error| self.failure(error))?;
        let stale_because = response.headers().get(STALE_HEADER).cloned();
        let body = self
            .body_of(response)
            .map_err(|error| self.failure(error))?;
        let parse = move || document::parse_saved(document::gunzip(body.to_vec())?);
        let mut stored = on_parser_thread(parse)
            .await
            .map_err(|error| self.failure(error))?;
        // A server of version 1.0.0 does not say why a query is missing, so it has failed.
        for status in stored.snapshot.sources.values_mut() {
            if !status.ok && status.gap.is_none() {
                status.gap = Some(Gap::Failed);
            }
        }
        let snapshot = self.with_limits(stored.snapshot, need).await;
        let Some(cause) = stale_because else {
            return Ok(snapshot);
        };
        let cause = String::from_utf8_lossy(cause.as_bytes());
        let message = format!("{}: the server's last poll failed: {cause}", self.url);
        Err(Error::Stale(message, Box::new(snapshot)))
    }

    /// The shared document has no user's limits. They come from the server if it gives them, else
    /// from Slurm.
    async fn with_limits(&mut self, mut snapshot: Snapshot, need: Need) -> Snapshot {
        let audience = need.audience();
        let settings = snapshot.settings.as_ref();
        let lacks_licenses =
            snapshot.policy.is_none() && settings.is_some_and(|settings| settings.has_licenses);
        let is_for_a_user = !matches!(audience, Audience::Nobody | Audience::Everyone);
        if !is_for_a_user || !(has_policy(&snapshot) || lacks_licenses) {
            return snapshot;
        }
        if !snapshot.anonymized && snapshot.origin == Origin::Slurm {
            snapshot.viewer = Some(blocking(Identity::local).await.viewer);
            if let Some(Users::Only(users)) = audience.users(&snapshot)
                && let Some(policy) = self.fetch_policy(&users).await
            {
                if let Some(viewer) = &mut snapshot.viewer {
                    policy.fill_in(viewer);
                }
                snapshot.policy = Some(policy);
                return snapshot;
            }
        }
        self.own_limits.add_to(snapshot, need).await
    }

    async fn fetch_policy(&self, users: &[Name]) -> Option<Policy> {
        let request = self.agent.get(format!("{}/policy", self.base_url));
        let request = request.query_pairs(users.iter().map(|user| ("user", user)));
        let response = self.fetch(request).await.ok()?;
        if response.status() != StatusCode::OK {
            return None;
        }
        serde_json::from_slice(response.body()).ok()
    }

    fn failure(&self, cause: impl std::fmt::Display) -> Error {
        Error::Failed(format!("{}: {cause}", self.url))
    }

    fn snapshot_request(&self) -> RequestBuilder<WithoutBody> {
        let mut request = self.agent.get(format!("{}/snapshot", self.base_url));
        request = request.header(header::ACCEPT_ENCODING, "gzip");
        if let Some(Body { tag: Some(tag), .. }) = &self.last {
            request = request.header(header::IF_NONE_MATCH, tag);
        }
        request
    }

    async fn fetch(
        &self,
        request: RequestBuilder<WithoutBody>,
    ) -> Result<Response<Vec<u8>>, FetchError> {
        let url = request.uri_ref().map(Uri::to_string).unwrap_or_default();
        let exchange = move || {
            let (head, body) = request.call()?.into_parts();
            let bytes = body
                .into_with_config()
                .limit(MAX_BODY_BYTES)
                .read_to_vec()?;
            Ok(Response::from_parts(head, bytes))
        };
        let started = std::time::Instant::now();
        let outcome = tokio::time::timeout(self.timeout, blocking(exchange))
            .await
            .unwrap_or(Err(ureq::Error::Timeout(ureq::Timeout::Global)));
        tracing::debug!(
            ?url,
            took = ?started.elapsed(),
            outcome = ?outcome.as_ref().map(Response::status),
            "request"
        );
        outcome.map_err(|error| match error {
            ureq::Error::Timeout(_) => FetchError::TimedOut(self.timeout),
            ureq::Error::Io(error) => FetchError::Io(error),
            error => FetchError::Http(error),
        })
    }

    /// The document that `response` carries, or the last one if it says that nothing has changed.
    fn body_of(&mut self, response: Response<Vec<u8>>) -> Result<Arc<Vec<u8>>, FetchError> {
        match (response.status(), &self.last) {
            (StatusCode::NOT_MODIFIED, Some(last)) => Ok(last.bytes.clone()),
            (StatusCode::OK, _) => {
                let tag = response.headers().get(header::ETAG).cloned();
                let bytes = Arc::new(response.into_body());
                Ok(self.last.insert(Body { bytes, tag }).bytes.clone())
            }
            (status, _) => {
                let body = text::excerpt(String::from_utf8_lossy(response.body()).trim());
                Err(FetchError::Status { status, body })
            }
        }
    }
}
