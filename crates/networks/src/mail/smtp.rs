//! SMTP's lines and replies, and TLS beneath them.
//!
//! Mail libraries write a message and its final dot in one step. Kwit needs a commit between the two.

use std::{
    io::{Error, ErrorKind, Result},
    time::Duration,
};

use kwit_core::Problem;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};

use super::MailStream;

/// RFC 5321 gives a relay this long to answer the dot. Giving up sooner would only breed doubt.
const DOT_TIMEOUT: Duration = Duration::from_secs(600);
const QUIT_TIMEOUT: Duration = Duration::from_secs(1);
const MAX_REPLY_BYTES: usize = 16_384;
/// Each gets the timeout anew, so that a large mail on a slow line gets through.
const CHUNK_BYTES: usize = 262_144;

pub struct Smtp {
    line: BufReader<Box<dyn MailStream>>,
    timeout: Duration,
}

pub struct Reply {
    pub code: u16,
    /// Without their codes.
    pub lines: Vec<String>,
    pub as_received: Vec<u8>,
}

impl Reply {
    pub fn is_transient(&self) -> bool {
        self.code / 100 == 4
    }

    pub fn is_permanent(&self) -> bool {
        self.code / 100 == 5
    }

    /// Adds the relay's own words to `problem`.
    pub fn behind(&self, problem: Problem) -> Problem {
        problem.quoting(self.code, self.lines.join("\n"))
    }
}

impl Smtp {
    pub fn new(line: Box<dyn MailStream>, timeout: Duration) -> Self {
        Self { line: BufReader::new(line), timeout }
    }

    /// Whatever has come in the clear and is still unread is dropped. A certificate that cannot be
    /// trusted is [`ErrorKind::InvalidData`].
    pub async fn secure(self, host: &str) -> Result<Self> {
        Ok(Self::new(within(self.timeout, super::secure(self.line.into_inner(), host)).await?, self.timeout))
    }

    pub async fn reply(&mut self) -> Result<Reply> {
        within(self.timeout, self.read()).await
    }

    pub async fn command(&mut self, line: &str) -> Result<Reply> {
        self.write(format!("{line}\r\n").as_bytes()).await?;
        self.reply().await
    }

    pub async fn write(&mut self, bytes: &[u8]) -> Result<()> {
        for chunk in bytes.chunks(CHUNK_BYTES) {
            within(self.timeout, self.line.write_all(chunk)).await?;
        }
        within(self.timeout, self.line.flush()).await
    }

    pub async fn end_message(&mut self) -> Result<Reply> {
        self.write(b".\r\n").await?;
        within(DOT_TIMEOUT, self.read()).await
    }

    /// A courtesy, whose failure changes nothing.
    pub async fn quit(mut self) {
        _ = within(QUIT_TIMEOUT, self.command("QUIT")).await;
    }

    async fn read(&mut self) -> Result<Reply> {
        let mut reply = Reply { code: 0, lines: Vec::new(), as_received: Vec::new() };
        loop {
            let (start, received) = (reply.as_received.len(), &mut reply.as_received);
            (&mut self.line).take((MAX_REPLY_BYTES - start) as u64).read_until(b'\n', received).await?;
            if !received[start..].ends_with(b"\n") && received.len() < MAX_REPLY_BYTES {
                return Err(Error::new(ErrorKind::UnexpectedEof, "the relay hung up"));
            }
            let line = String::from_utf8_lossy(&received[start..]);
            let parts = line.strip_suffix('\n').and_then(|line| line.trim_end().split_at_checked(3));
            let parts = parts.and_then(|(code, rest)| Some((code.parse::<u16>().ok()?, rest)));
            let fits = |&(code, rest): &(u16, &str)| {
                [0, code].contains(&reply.code) && (rest.is_empty() || rest.starts_with([' ', '-']))
            };
            let (code, rest) = parts.filter(fits).ok_or_else(|| Error::other("its answer is not SMTP"))?;
            reply.code = code;
            reply.lines.push(rest.get(1..).unwrap_or_default().to_owned());
            if !rest.starts_with('-') {
                return Ok(reply);
            }
        }
    }
}

async fn within<T>(limit: Duration, work: impl Future<Output = Result<T>>) -> Result<T> {
    let late = |_| Error::new(ErrorKind::TimedOut, format!("no reply in {limit:?}"));
    tokio::time::timeout(limit, work).await.map_err(late)?
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn read(sent: &str) -> Option<(u16, Vec<String>)> {
        let (ours, mut theirs) = tokio::io::duplex(sent.len() + 1);
        theirs.write_all(sent.as_bytes()).await.unwrap();
        drop(theirs);
        let reply = Smtp::new(Box::new(ours), Duration::from_secs(60)).reply().await;
        reply.ok().map(|reply| (reply.code, reply.lines))
    }

    #[tokio::test]
    async fn only_a_whole_reply_counts() {
        assert_eq!(read("250-one\r\n250 two\r\n").await, Some((250, vec!["one".into(), "two".into()])));
        assert_eq!(read("250\n").await, Some((250, vec![String::new()])));
        let endless = "250-more\r\n".repeat(2000) + "250 end\r\n";
        for sent in
            ["", "250 queued", "250-one\r\n", "250-one\r\n550 two\r\n", "2500 x\r\n", "2é\r\n", &endless]
        {
            assert_eq!(read(sent).await, None, "{sent:.30}");
        }
    }
}
