//! `slurmfrag serve` on a free port of loopback.

use std::{
    io::{Read, Write},
    net::TcpStream,
    process::Command,
};

use super::{PATIENCE, eventually, running::Running};

pub struct Server {
    pub running: Running,
    pub address: String,
}

pub struct Reply {
    pub status: u16,
    pub head: String,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn text(&self) -> &str {
        str::from_utf8(&self.body).unwrap()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.head
            .lines()
            .find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }
}

impl Server {
    /// `slurmfrag` has all its arguments but the address.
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

    pub fn connect(&self) -> TcpStream {
        let stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream
    }

    pub fn ask(&self, request: &str, headers: &str) -> Reply {
        let (mut stream, mut bytes) = (self.connect(), Vec::new());
        stream
            .write_all(
                format!("{request} HTTP/1.1\r\nHost: test\r\nConnection: close\r\n{headers}\r\n")
                    .as_bytes(),
            )
            .unwrap();
        stream.read_to_end(&mut bytes).unwrap();
        let body = bytes.split_off(
            bytes
                .windows(4)
                .position(|four| four == b"\r\n\r\n")
                .unwrap()
                + 4,
        );
        let head = String::from_utf8(bytes).unwrap();
        Reply {
            status: head[9..12].parse().unwrap(),
            head,
            body,
        }
    }

    pub fn get(&self, path: &str) -> Reply {
        self.ask(&format!("GET {path}"), "")
    }

    /// The first scrape with a sample that has `words`.
    #[track_caller]
    pub fn metrics_with(&self, words: &str) -> String {
        let has = |text: &String| {
            text.lines()
                .any(|line| !line.starts_with('#') && line.contains(words))
        };
        eventually(words, || {
            Some(self.get("/metrics").text().to_owned()).filter(has)
        })
    }
}
