//! `slurmfrag serve` on a free port of loopback.

use std::{
    io::{Read, Write},
    net::TcpStream,
    process::Command,
};

use crate::support::{PATIENCE, eventually, running::Running};

pub struct Server {
    pub process: Running,
    pub address: String,
}

impl Server {
    /// `slurmfrag` has all its arguments but the address.
    pub fn start(mut slurmfrag: Command) -> Self {
        slurmfrag.args(["--listen", "127.0.0.1:0"]);
        let mut process = Running::start(slurmfrag);
        Self { address: process.says("listening on http://"), process }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// The status and the body.
    pub fn get(&self, path: &str) -> (u16, String) {
        let (mut stream, mut reply) = (TcpStream::connect(&self.address).unwrap(), String::new());
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.write_all(format!("GET {path} HTTP/1.0\r\n\r\n").as_bytes()).unwrap();
        stream.read_to_string(&mut reply).unwrap();
        let (head, body) = reply.split_once("\r\n\r\n").unwrap();
        (head.split(' ').nth(1).unwrap().parse().unwrap(), body.into())
    }

    /// The first scrape that has `sample` as a line.
    #[track_caller]
    pub fn scrape_with(&self, sample: &str) -> String {
        eventually(sample, || Some(self.get("/metrics").1).filter(|text| text.lines().any(|line| line == sample)))
    }
}
