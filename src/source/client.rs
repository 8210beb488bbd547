//! Requests to a running `slurmfrag serve`.

use std::{io, time::Duration};

use ureq::{
    Agent, RequestBuilder,
    http::{Response, StatusCode, Uri},
    typestate::WithoutBody,
};

use super::{error::Error, threads::blocking};

/// A document of the largest size is far smaller than this once compressed.
const MAX_BODY_BYTES: u64 = 256 << 20;

#[derive(Debug, thiserror::Error)]
pub enum FetchError {
    #[error("no answer within {0:?}")]
    TimedOut(Duration),
    #[error("{0}")]
    Io(io::Error),
    #[error("{0}")]
    Http(ureq::Error),
    #[error("{status}: {body}")]
    Status { status: StatusCode, body: String },
}

#[derive(Clone)]
pub struct Client {
    /// As the user gave it.
    pub url: String,
    /// What the routes are appended to.
    base_url: String,
    agent: Agent,
    timeout: Duration,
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

impl Client {
    pub fn new(url: &str, timeout: Duration) -> Result<Self, Error> {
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
            agent: agent.into(),
            timeout,
        })
    }

    /// A request for `route`, such as `/snapshot`.
    pub fn get(&self, route: &str) -> RequestBuilder<WithoutBody> {
        self.agent.get(format!("{}{route}", self.base_url))
    }

    pub async fn fetch(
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
}
