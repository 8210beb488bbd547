//! The history of a running `slurmfrag serve`.

use std::time::Duration;

use flate2::read::GzDecoder;
use tokio::time::{Instant, sleep, timeout};
use ureq::http::{StatusCode, header};

use super::{
    file,
    wanted::{NoHistory, Patience, Wanted},
};
use crate::{
    model::{JobHistory, Zone, text},
    source::{client::Client, threads::blocking},
};

/// A server that has just been started takes a while over a large history.
const LONGEST_WAIT: Duration = Duration::from_secs(120);
const PAUSE: Duration = Duration::from_secs(2);

pub async fn read(client: &Client, wanted: Wanted) -> Result<JobHistory, NoHistory> {
    match wanted.patience {
        Patience::None => Err(NoHistory::NotFetched),
        Patience::For(time) => timeout(time, fetch(client, wanted))
            .await
            .unwrap_or(Err(NoHistory::TooSlow)),
        Patience::Full => fetch(client, wanted).await,
    }
}

async fn fetch(client: &Client, wanted: Wanted) -> Result<JobHistory, NoHistory> {
    let failure = |cause: String| NoHistory::Failed(format!("{}: {cause}", client.url));
    let began = Instant::now();
    loop {
        let request = client
            .get("/accounting")
            .header(header::ACCEPT_ENCODING, "gzip");
        let response = client
            .fetch(request)
            .await
            .map_err(|error| failure(error.to_string()))?;
        match response.status() {
            StatusCode::OK => {
                let parse = move || {
                    file::read(
                        GzDecoder::new(response.body().as_slice()),
                        Zone::default(),
                        wanted.most_jobs,
                    )
                };
                return blocking(parse)
                    .await
                    .map_err(|error| failure(error.to_string()));
            }
            StatusCode::SERVICE_UNAVAILABLE if began.elapsed() < LONGEST_WAIT => sleep(PAUSE).await,
            _ => {
                let body = String::from_utf8_lossy(response.body());
                let cause: String = body.trim().chars().take(200).collect();
                return Err(failure(text::printable(&cause).into()));
            }
        }
    }
}
