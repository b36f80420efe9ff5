//! The relay's side of one connection.

use std::io::{self, ErrorKind};

use bytes::Bytes;
use http::{Request, header::CONTENT_TYPE};
use tokio::io::{
    AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader, DuplexStream,
};
use tokio::net::TcpListener;

use super::{MAX_BYTES, METHOD};
use crate::Sandbox;

/// RFC 5321's limit, with the line's end and a doubled dot.
const MAX_LINE: u64 = 1001;

impl Sandbox {
    /// A connection to the mail relay, in-process.
    pub fn connect_smtp(&self) -> DuplexStream {
        let (theirs, ours) = tokio::io::duplex(65_536);
        tokio::spawn(Session::new(self.clone(), ours).run());
        theirs
    }

    /// Serves the mail relay until the listener fails.
    pub async fn serve_smtp(&self, listener: TcpListener) -> io::Result<()> {
        loop {
            let (stream, peer) = listener.accept().await?;
            tokio::spawn(Session::new(self.calling_from(peer.ip()), stream).run());
        }
    }
}

struct Session<S> {
    sandbox: Sandbox,
    line: BufReader<S>,
    from: Option<String>,
    to: Vec<String>,
}

impl<S: AsyncRead + AsyncWrite + Unpin> Session<S> {
    fn new(sandbox: Sandbox, stream: S) -> Self {
        Self { sandbox, line: BufReader::new(stream), from: None, to: Vec::new() }
    }

    /// An error is a dropped connection.
    async fn run(mut self) -> io::Result<()> {
        let mut open = self.step("connect", Vec::new()).await?;
        while open {
            let line = String::from_utf8_lossy(&self.read_line().await?).into_owned();
            let verb = line.split_whitespace().next().unwrap_or_default().to_ascii_uppercase();
            let address = line.split(['<', '>']).nth(1).map(str::to_owned);
            match (verb.as_str(), address) {
                ("EHLO" | "HELO", _) => _ = self.step("hello", Vec::new()).await?,
                ("AUTH", _) if line.trim().eq_ignore_ascii_case("AUTH XOAUTH2") => {
                    self.say(334, "").await?;
                    let proof = self.read_line().await?;
                    self.step("auth", proof).await?;
                }
                ("AUTH", _) if line.split_whitespace().count() == 3 => {
                    _ = self.step("auth", Vec::new()).await?
                }
                ("MAIL", Some(from)) if self.from.is_none() => {
                    self.from = Some(from);
                    if !self.step("mail", Vec::new()).await? {
                        self.from = None;
                    }
                }
                ("RCPT", Some(to)) if self.from.is_some() => {
                    if self.step("recipient", Vec::new()).await? {
                        self.to.push(to);
                    }
                }
                ("DATA", _) if !self.to.is_empty() => {
                    if self.step("data", Vec::new()).await? {
                        self.take_message().await?;
                    }
                }
                ("RSET", _) => {
                    (self.from, self.to) = (None, Vec::new());
                    self.say(250, "2.0.0 Ok").await?;
                }
                ("NOOP", _) => self.say(250, "2.0.0 Ok").await?,
                ("QUIT", _) => open = self.step("quit", Vec::new()).await.map(|_| false)?,
                _ => self.say(503, "5.5.1 Unknown command, or not now").await?,
            }
        }
        Ok(())
    }

    /// A message whose dot never comes leaves no trace.
    async fn take_message(&mut self) -> io::Result<()> {
        let mut message = Vec::new();
        loop {
            let line = self.read_line().await?;
            if line == b".\r\n" {
                break;
            } else if message.len() <= MAX_BYTES {
                message.extend(line.strip_prefix(b".").unwrap_or(&line));
            }
        }
        if message.len() > MAX_BYTES {
            self.say(552, "5.3.4 The message is too large").await?;
        } else {
            self.step("dot", message).await?;
        }
        (self.from, self.to) = (None, Vec::new());
        Ok(())
    }

    async fn read_line(&mut self) -> io::Result<Vec<u8>> {
        let mut line = Vec::new();
        (&mut self.line).take(MAX_LINE).read_until(b'\n', &mut line).await?;
        if line.ends_with(b"\r\n") { Ok(line) } else { Err(ErrorKind::InvalidData.into()) }
    }

    /// Calls the relay for one step, writes its reply, and returns whether the reply was positive.
    async fn step(&mut self, name: &str, body: Vec<u8>) -> io::Result<bool> {
        let envelope = self.from.iter().map(|it| ("from", it)).chain(self.to.iter().map(|it| ("to", it)));
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(envelope).finish();
        let request = Request::builder().method(METHOD).uri(format!("/smtp/{name}?{query}"));
        let request = request.body(Bytes::from(body)).map_err(io::Error::other)?;
        let reply = self.sandbox.call(request).await.map_err(io::Error::other)?;
        // SMTP has no equivalent of a proxy's error page, so a fault that gives one drops the connection.
        if reply.headers().get(CONTENT_TYPE).is_none_or(|it| it != "text/plain") {
            return Err(ErrorKind::ConnectionReset.into());
        }
        let code = reply.status().as_u16();
        self.say(code, &String::from_utf8_lossy(reply.body())).await.map(|()| code < 400)
    }

    async fn say(&mut self, code: u16, text: &str) -> io::Result<()> {
        let (first, last) = text.rsplit_once('\n').unwrap_or(("", text));
        let mut reply: String = first.lines().map(|line| format!("{code}-{line}\r\n")).collect();
        reply += &format!("{code} {last}\r\n");
        self.line.write_all(reply.as_bytes()).await
    }
}
