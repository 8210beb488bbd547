//! A running `slurmfrag serve` as the source.

use std::time::Duration;

use http_body_util::{BodyExt, Empty, Limited};
use hyper::{
    Request, StatusCode, Uri,
    body::Bytes,
    header::{self, HeaderValue},
};
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;

use super::{Error, building};
use crate::{
    document,
    model::{Snapshot, text},
};

/// The server sets this, to the cause, while it serves data that it could not renew.
pub const STALE_HEADER: &str = "x-slurmfrag-stale";
/// A document of the largest size is far smaller than this once compressed.
const MAX_BODY_BYTES: usize = 256 << 20;

pub struct Server {
    url: String,
    host: String,
    port: u16,
    path: String,
    timeout: Duration,
    /// The last reply's ETag and its body, still compressed.
    last: Option<(HeaderValue, Bytes)>,
}

impl Server {
    pub fn new(url: &str, timeout: Duration) -> Result<Self, Error> {
        let wrong = || {
            Error::Input(format!(
                "{url}: not an address such as http://HOST:PORT. Only plain http is spoken; use an ssh tunnel to cross a network that you do not trust"
            ))
        };
        let uri: Uri = url
            .parse()
            .ok()
            .filter(|uri: &Uri| uri.scheme_str() == Some("http"))
            .ok_or_else(wrong)?;
        let host = uri.host().ok_or_else(wrong)?.to_owned();
        if uri.port_u16().is_none()
            && uri
                .authority()
                .is_some_and(|authority| !authority.as_str().ends_with(&host))
        {
            return Err(wrong());
        }
        let path = format!(
            "{}/snapshot",
            uri.path()
                .trim_end_matches('/')
                .trim_end_matches("/snapshot")
        );
        Ok(Self {
            url: url.into(),
            host,
            port: uri.port_u16().unwrap_or(80),
            path,
            timeout,
            last: None,
        })
    }

    pub async fn poll(&mut self) -> Result<Snapshot, Error> {
        let fetched = tokio::time::timeout(self.timeout, self.fetch())
            .await
            .unwrap_or_else(|_| Err(format!("no answer within {:?}", self.timeout).into()));
        let failed = |cause: String| Error::Failed(format!("{}: {cause}", self.url));
        let (body, stale) = fetched.map_err(|error| failed(error.to_string()))?;
        let parse = move || document::parse(&text::decode(document::gunzip(body.into())?));
        let snapshot = building(parse).await.map_err(failed)?.snapshot;
        match stale {
            Some(cause) => Err(Error::Stale(
                format!("{}: the server's last poll failed: {cause}", self.url),
                Box::new(snapshot),
            )),
            None => Ok(snapshot),
        }
    }

    async fn fetch(
        &mut self,
    ) -> Result<(Bytes, Option<String>), Box<dyn std::error::Error + Send + Sync>> {
        let stream = TcpStream::connect((self.host.trim_matches(['[', ']']), self.port)).await?;
        let (mut sender, connection) =
            hyper::client::conn::http1::handshake(TokioIo::new(stream)).await?;
        let mut request = Request::get(&self.path)
            .header(header::HOST, format!("{}:{}", self.host, self.port))
            .header(header::ACCEPT_ENCODING, "gzip");
        if let Some((tag, _)) = &self.last {
            request = request.header(header::IF_NONE_MATCH, tag);
        }
        let request = request.body(Empty::<Bytes>::new())?;
        let exchange = async move {
            let (head, body) = sender.send_request(request).await?.into_parts();
            Ok::<_, Box<dyn std::error::Error + Send + Sync>>((
                head,
                Limited::new(body, MAX_BODY_BYTES)
                    .collect()
                    .await?
                    .to_bytes(),
            ))
        };
        // The connection ends once the exchange has dropped its sender.
        let (head, body) = tokio::join!(exchange, connection).0?;
        let stale = head
            .headers
            .get(STALE_HEADER)
            .map(|cause| String::from_utf8_lossy(cause.as_bytes()).into_owned());
        match (head.status, &self.last) {
            (StatusCode::NOT_MODIFIED, Some((_, body))) => Ok((body.clone(), stale)),
            (StatusCode::OK, _) => {
                self.last = head
                    .headers
                    .get(header::ETAG)
                    .map(|tag| (tag.clone(), body.clone()));
                Ok((body, stale))
            }
            (status, _) => Err(format!(
                "{status}: {}",
                text::excerpt(String::from_utf8_lossy(&body).trim())
            )
            .into()),
        }
    }
}
