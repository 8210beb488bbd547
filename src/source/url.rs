//! A running `slurmfrag serve` as the source.

use std::sync::Arc;

use ureq::{
    RequestBuilder,
    http::{HeaderValue, Response, StatusCode, header},
    typestate::WithoutBody,
};

use super::{
    client::{Client, FetchError},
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

/// A reply's body, still compressed.
#[derive(Clone)]
struct Body {
    bytes: Arc<Vec<u8>>,
    tag: Option<HeaderValue>,
}

pub struct Server {
    pub client: Client,
    own_limits: OwnLimits,

    last: Option<Body>,
}

impl Server {
    pub fn new(url: &str, config: Arc<Config>) -> Result<Self, Error> {
        Ok(Self {
            client: Client::new(url, config.timeout)?,
            own_limits: OwnLimits::new(config),

            last: None,
        })
    }

    pub fn invalidate_cache(&mut self) {
        self.own_limits.invalidate_cache();
    }

    pub async fn poll(&mut self, need: Need) -> Result<Snapshot, Error> {
        let response = self
            .client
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
        let message = format!(
            "{}: the server's last poll failed: {cause}",
            self.client.url
        );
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
        let request = self.client.get("/policy");
        let request = request.query_pairs(users.iter().map(|user| ("user", user)));
        let response = self.client.fetch(request).await.ok()?;
        if response.status() != StatusCode::OK {
            return None;
        }
        serde_json::from_slice(response.body()).ok()
    }

    fn failure(&self, cause: impl std::fmt::Display) -> Error {
        Error::Failed(format!("{}: {cause}", self.client.url))
    }

    fn snapshot_request(&self) -> RequestBuilder<WithoutBody> {
        let mut request = self.client.get("/snapshot");
        request = request.header(header::ACCEPT_ENCODING, "gzip");
        if let Some(Body { tag: Some(tag), .. }) = &self.last {
            request = request.header(header::IF_NONE_MATCH, tag);
        }
        request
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
