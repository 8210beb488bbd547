//! What `/accounting` answers: the history that forecasts learn from, as `sacct -P` prints it.

use std::{
    io::{self, Read, Write},
    sync::{Arc, Weak},
    time::Duration,
};

use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use hyper::{StatusCode, body::Bytes, header, http::request::Parts};
use tokio::sync::Mutex;

use super::{
    http::{self, Reply, reply, set_header, text_reply},
    published::may_name_people,
};
use crate::{
    analysis::Hindsight,
    config::Serve,
    model::{JobHistory, Whose},
    source::{accounting, blocking, poller::PastRequests},
};

/// How long a request waits for the first reading of the history.
const PATIENCE: Duration = Duration::from_secs(2);
const TEXT: &str = "text/plain; charset=utf-8";
const PRIVATE: &str =
    "no history is served: PrivateData or the server's config keeps users' jobs from each other";
/// The real cause is in Slurm's words or names a file.
const MISSING: &str =
    "the server has no history: accounting is off, has no ended job or could not be read";

struct Compressed {
    history: Weak<JobHistory>,
    gzip: Bytes,
}

/// Reads accounting when the first client asks, and compresses it once for all of them.
pub struct AccountingRoute {
    past: PastRequests,
    compressed: Mutex<Option<Compressed>>,
}

impl AccountingRoute {
    pub fn new(past: PastRequests) -> Self {
        Self {
            past,
            compressed: Mutex::new(None),
        }
    }

    pub async fn answer(&self, request: &Parts, options: &Serve) -> Reply {
        let waiting = tokio::time::timeout(PATIENCE, self.past.analysis_with_hindsight());
        let Ok(Some(analysis)) = waiting.await else {
            return text_reply(StatusCode::SERVICE_UNAVAILABLE, "the history is being read");
        };
        let Hindsight::Known(experience) = &analysis.hindsight else {
            return text_reply(StatusCode::NOT_FOUND, MISSING);
        };
        let is_for_all = match experience.history.coverage.whose {
            Whose::Everyones => may_name_people(analysis.snapshot(), options),
            Whose::EveryonesByPrivilege | Whose::Unknown => options.expose_names,
            Whose::Own => false,
        };
        if !is_for_all {
            return text_reply(StatusCode::NOT_FOUND, PRIVATE);
        }
        let encoding = self.encode(experience.history.clone(), http::accepts_gzip(request));
        encoding.await.unwrap_or_else(|error| {
            text_reply(StatusCode::INTERNAL_SERVER_ERROR, &error.to_string())
        })
    }

    async fn encode(&self, history: Arc<JobHistory>, accepts_gzip: bool) -> io::Result<Reply> {
        let gzip = self.gzip(history).await?;
        let mut answer = if accepts_gzip {
            let mut compressed = reply(StatusCode::OK, TEXT, gzip);
            set_header(&mut compressed, header::CONTENT_ENCODING, "gzip");
            compressed
        } else {
            reply(
                StatusCode::OK,
                TEXT,
                blocking(move || decompress(&gzip)).await?,
            )
        };
        set_header(&mut answer, header::VARY, "Accept-Encoding");
        Ok(answer)
    }

    async fn gzip(&self, history: Arc<JobHistory>) -> io::Result<Bytes> {
        let source = Arc::downgrade(&history);
        let mut cached = self.compressed.lock().await;
        if let Some(compressed) = &*cached
            && compressed.history.ptr_eq(&source)
        {
            return Ok(compressed.gzip.clone());
        }
        let gzip = blocking(move || compress(&history)).await?;
        Ok(cached
            .insert(Compressed {
                history: source,
                gzip,
            })
            .gzip
            .clone())
    }
}

fn compress(history: &JobHistory) -> io::Result<Bytes> {
    let mut out = io::BufWriter::new(GzEncoder::new(Vec::new(), Compression::new(3)));
    accounting::write(history, &mut out)?;
    out.flush()?;
    Ok(out.into_inner()?.finish()?.into())
}

fn decompress(gzip: &[u8]) -> io::Result<Vec<u8>> {
    let mut plain = Vec::new();
    GzDecoder::new(gzip).read_to_end(&mut plain)?;
    Ok(plain)
}
