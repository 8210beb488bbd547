//! `slurmfrag serve` on a free port of loopback.

use std::{
    io::{Read, Write},
    net::TcpStream,
    process::Command,
};

use super::{PATIENCE, eventually, running::Running};

/// A running server. Dropping it kills the server.
pub struct Server {
    pub running: Running,
    /// The host and the port.
    pub address: String,
}

/// An HTTP response.
pub struct Reply {
    pub status: u16,
    /// The status line and the headers.
    pub head: String,
    pub body: Vec<u8>,
}

impl Reply {
    fn parse(mut bytes: Vec<u8>) -> Self {
        let blank_line = bytes.windows(4).position(|four| four == b"\r\n\r\n");
        let body = bytes.split_off(blank_line.unwrap() + 4);
        let head = String::from_utf8(bytes).unwrap();
        let status = head.split(' ').nth(1).unwrap().parse().unwrap();
        Self { status, head, body }
    }

    /// The body as text.
    pub fn text(&self) -> &str {
        str::from_utf8(&self.body).unwrap()
    }

    /// The value of the header with this lowercase `name`.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.head
            .lines()
            .find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }
}

impl Server {
    /// Starts the command `slurmfrag`, which lacks only `--listen`, and waits until it listens.
    pub fn start(mut slurmfrag: Command) -> Self {
        slurmfrag.args(["--listen", "0"]);
        let mut running = Running::start(slurmfrag);
        Self {
            address: running.says("listening on http://"),
            running,
        }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Opens a connection and sends nothing.
    pub fn connect(&self) -> TcpStream {
        let stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream
    }

    /// Sends a request such as `GET /metrics`. Each line of `headers` must end in `\r\n`.
    pub fn ask(&self, request: &str, headers: &str) -> Reply {
        let message =
            format!("{request} HTTP/1.1\r\nHost: test\r\nConnection: close\r\n{headers}\r\n");
        let mut stream = self.connect();
        stream.write_all(message.as_bytes()).unwrap();
        let mut bytes = Vec::new();
        stream.read_to_end(&mut bytes).unwrap();
        Reply::parse(bytes)
    }

    pub fn get(&self, path: &str) -> Reply {
        self.ask(&format!("GET {path}"), "")
    }

    /// Scrapes `/metrics` until a sample contains `phrase`, and returns that whole scrape.
    #[track_caller]
    pub fn metrics_with(&self, phrase: &str) -> String {
        eventually(phrase, || {
            let scrape = self.get("/metrics").text().to_owned();
            let is_found = scrape
                .lines()
                .any(|line| !line.starts_with('#') && line.contains(phrase));
            is_found.then_some(scrape)
        })
    }
}
