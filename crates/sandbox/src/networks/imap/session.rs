//! The server's side of one connection. It refuses every command that could change a mailbox.

use std::io::{self, ErrorKind};

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use http::{Request, header::CONTENT_TYPE};
use tokio::io::{
    AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader, DuplexStream,
};
use tokio::net::TcpListener;

use super::METHOD;
use crate::Sandbox;

const MAX_LINE: u64 = 8192;

impl Sandbox {
    /// A connection in-process: to the mailboxes on IMAP's ports, and to the relay on any other.
    pub fn connect_mail(&self, port: u16) -> DuplexStream {
        if !matches!(port, 143 | 993) {
            return self.connect_smtp();
        }
        let (theirs, ours) = tokio::io::duplex(65_536);
        tokio::spawn(Session::new(self.clone(), ours).run());
        theirs
    }

    /// Serves the mailboxes until the listener fails.
    pub async fn serve_imap(&self, listener: TcpListener) -> io::Result<()> {
        loop {
            let (stream, peer) = listener.accept().await?;
            stream.set_nodelay(true)?;
            tokio::spawn(Session::new(self.calling_from(peer.ip()), stream).run());
        }
    }
}

struct Session<S> {
    sandbox: Sandbox,
    line: BufReader<S>,
    user: Option<String>,
    /// Once the folder is open.
    validity: Option<String>,
}

impl<S: AsyncRead + AsyncWrite + Unpin> Session<S> {
    fn new(sandbox: Sandbox, stream: S) -> Self {
        Self { sandbox, line: BufReader::new(stream), user: None, validity: None }
    }

    /// An error is a dropped connection.
    async fn run(mut self) -> io::Result<()> {
        self.line.write_all(b"* OK [CAPABILITY IMAP4rev1 AUTH=XOAUTH2] sandbox.invalid\r\n").await?;
        loop {
            let command = self.read_line().await?;
            let (tag, rest) = command.split_once(' ').unwrap_or((&command, ""));
            let rest = rest.to_lowercase();
            let words: Vec<_> = rest.split(' ').map(|word| word.trim_matches('"')).collect();
            let is_done = match (&words[..], self.user.is_some(), self.validity.is_some()) {
                (["logout"], ..) => {
                    return self.line.write_all(format!("* BYE\r\n{tag} OK Bye\r\n").as_bytes()).await;
                }
                (["noop"], ..) => true,
                (["capability"], ..) => {
                    self.line.write_all(b"* CAPABILITY IMAP4rev1 AUTH=XOAUTH2\r\n").await.map(|()| true)?
                }
                (["login", user, _, ..], false, _) => self.log_in(user, Vec::new()).await?,
                (["authenticate", "xoauth2"], false, _) => {
                    self.line.write_all(b"+ \r\n").await?;
                    let proof = self.read_line().await?;
                    let text =
                        String::from_utf8(STANDARD.decode(&proof).unwrap_or_default()).unwrap_or_default();
                    let user = text.trim_start_matches("user=").split('\x01').next().unwrap_or_default();
                    self.log_in(&user.to_lowercase(), proof.into()).await?
                }
                (["examine", "inbox"], true, _) => self.step("examine", "", Vec::new()).await?,
                (["uid", "fetch", uids, ..], _, true) if rest.contains("body.peek[]") => {
                    self.step("fetch", uids, Vec::new()).await?
                }
                (["uid", "fetch", uids, ..], _, true)
                    if !rest.contains("body") || rest.contains("(message-id)") =>
                {
                    self.step("list", uids, Vec::new()).await?
                }
                _ => false,
            };
            let end = if is_done { "OK Done" } else { "NO Refused" };
            self.line.write_all(format!("{tag} {end}\r\n").as_bytes()).await?;
        }
    }

    async fn log_in(&mut self, user: &str, proof: Vec<u8>) -> io::Result<bool> {
        self.user = Some(user.to_owned());
        let is_done = self.step("login", "", proof).await?;
        self.user.take_if(|_| !is_done);
        Ok(is_done)
    }

    async fn read_line(&mut self) -> io::Result<String> {
        let mut line = String::new();
        (&mut self.line).take(MAX_LINE).read_line(&mut line).await?;
        line.strip_suffix("\r\n").map(str::to_owned).ok_or(ErrorKind::InvalidData.into())
    }

    /// Calls the mailbox for one command, writes its lines, and says whether it succeeded.
    async fn step(&mut self, name: &str, uids: &str, body: Vec<u8>) -> io::Result<bool> {
        let [user, validity] = [&self.user, &self.validity].map(|it| it.as_deref().unwrap_or_default());
        let query = form_urlencoded::Serializer::new(String::new())
            .extend_pairs([("user", user), ("validity", validity), ("uids", uids)])
            .finish();
        let request = Request::builder().method(METHOD).uri(format!("/imap/{name}?{query}"));
        let reply = self
            .sandbox
            .call(request.body(Bytes::from(body)).map_err(io::Error::other)?)
            .await
            .map_err(io::Error::other)?;
        // IMAP has no equivalent of a proxy's error page, so a fault that gives one drops the connection.
        if reply.headers().get(CONTENT_TYPE).is_none_or(|it| it != "text/plain") {
            return Err(ErrorKind::ConnectionReset.into());
        }
        self.line.write_all(reply.body()).await?;
        // Nor can a reply be cut short on a connection that goes on.
        if reply.extensions().get::<Length>().is_some_and(|it| it.0 != reply.body().len()) {
            return Err(ErrorKind::ConnectionReset.into());
        }
        if let Some(validity) = reply.headers().get("validity") {
            self.validity = validity.to_str().ok().map(str::to_owned);
        }
        Ok(reply.status().is_success())
    }
}

/// How long a reply's body was before any fault.
#[derive(Clone)]
pub(super) struct Length(pub usize);
