//! A bare HTTP/1.1 connection. A full client would use as much of the machine as the server does.

use std::{io::Write, net::SocketAddr};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

pub struct Connection {
    stream: TcpStream,
    buffer: Vec<u8>,
}

pub struct Response<'a> {
    pub status: u16,
    pub replayed: bool,
    pub body: &'a [u8],
}

/// A POST if there is a body, else a GET.
pub fn request(path: std::fmt::Arguments, bearer: &str, body: Option<&str>) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(384 + body.map_or(0, str::len));
    let (method, body) = body.map_or(("GET", ""), |body| ("POST", body));
    write!(
        bytes,
        "{method} {path} HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {bearer}\r\n\
         content-type: application/json\r\ncontent-length: {}\r\n\r\n{body}",
        body.len()
    )
    .expect("a vector takes any write");
    bytes
}

impl Connection {
    pub async fn open(address: SocketAddr) -> Result<Self> {
        let stream = TcpStream::connect(address).await?;
        stream.set_nodelay(true)?;
        Ok(Self { stream, buffer: Vec::with_capacity(2048) })
    }

    /// For a stream, which has no length, this reads only the head.
    pub async fn send(&mut self, request: &[u8]) -> Result<Response<'_>> {
        self.stream.write_all(request).await?;
        self.buffer.clear();
        loop {
            ensure!(self.stream.read_buf(&mut self.buffer).await? > 0, "the server hung up");
            let mut headers = [httparse::EMPTY_HEADER; 16];
            let mut head = httparse::Response::new(&mut headers);
            let httparse::Status::Complete(start) = head.parse(&self.buffer)? else { continue };
            let header = |name| head.headers.iter().find(|header| header.name == name);
            let length = header("content-length").map_or(Ok("0"), |h| str::from_utf8(h.value))?;
            if self.buffer.len() >= start + length.parse::<usize>()? {
                let replayed = header("idempotent-replayed").is_some();
                let status = head.code.context("no status")?;
                return Ok(Response { status, replayed, body: &self.buffer[start..] });
            }
        }
    }

    /// Reads a stream until this text has come since the last call.
    pub async fn read_until(&mut self, text: &str) -> Result<()> {
        self.buffer.clear();
        while !String::from_utf8_lossy(&self.buffer).contains(text) {
            ensure!(self.stream.read_buf(&mut self.buffer).await? > 0, "the server hung up");
        }
        Ok(())
    }
}

impl Response<'_> {
    pub fn expect_ok(&self) -> Result<()> {
        ensure!(self.status == 200, "{}: {}", self.status, String::from_utf8_lossy(self.body));
        Ok(())
    }

    pub fn json(&self) -> Result<Value> {
        self.expect_ok()?;
        Ok(serde_json::from_slice(self.body)?)
    }
}
