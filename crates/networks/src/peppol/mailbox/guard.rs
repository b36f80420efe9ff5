//! Bounds what an IMAP server can make its client hold. The server is named by a credential, and the
//! parser would set aside whatever size is announced, and follow brackets to any depth.

use std::{
    fmt, io,
    pin::Pin,
    task::{Context, Poll, ready},
};

use kwit_documents::received::MAX_BYTES;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use crate::mail::MailStream;

/// Of one response, apart from its literals.
const LONGEST_LINE: usize = 64_000;
/// Nothing that Kwit asks for has more than a few.
const MOST_BRACKETS: usize = 64;

pub struct Guarded {
    pub line: Box<dyn MailStream>,
    response: Tally,
}

/// What has been read of the current response.
#[derive(Default)]
struct Tally {
    bytes: usize,
    brackets: usize,
    literal_bytes: usize,
    /// The number after a `{`, while only its digits, its `}` and the line's end have followed.
    announced: Option<usize>,
    literal_left: usize,
}

impl Tally {
    fn add(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        loop {
            let skipped = self.literal_left.min(bytes.len());
            self.literal_left -= skipped;
            let Some((&byte, rest)) = bytes[skipped..].split_first() else { return Ok(()) };
            bytes = rest;
            (self.bytes, self.brackets) = (self.bytes + 1, self.brackets + usize::from(byte == b'('));
            match (byte, self.announced) {
                (b'{', _) => self.announced = Some(0),
                (b'0'..=b'9', Some(size)) => {
                    self.announced = Some(size.saturating_mul(10).saturating_add(usize::from(byte - b'0')));
                }
                (b'}' | b'\r', _) => {}
                (b'\n', Some(size)) => {
                    (self.literal_left, self.announced) = (size, None);
                    self.literal_bytes = self.literal_bytes.saturating_add(size);
                }
                (b'\n', None) => *self = Self::default(),
                _ => self.announced = None,
            }
            if self.bytes > LONGEST_LINE || self.brackets > MOST_BRACKETS || self.literal_bytes > MAX_BYTES {
                return Err(io::ErrorKind::FileTooLarge.into());
            }
        }
    }
}

impl Guarded {
    pub fn new(line: Box<dyn MailStream>) -> Self {
        Self { line, response: Tally::default() }
    }
}

impl fmt::Debug for Guarded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Guarded")
    }
}

impl AsyncRead for Guarded {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let start = buffer.filled().len();
        ready!(Pin::new(&mut self.line).poll_read(cx, buffer))?;
        Poll::Ready(self.response.add(&buffer.filled()[start..]))
    }
}

impl AsyncWrite for Guarded {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.line).poll_write(cx, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.line).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.line).poll_shutdown(cx)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passes(text: &str) -> bool {
        let mut tally = Tally::default();
        text.as_bytes().chunks(7).all(|chunk| tally.add(chunk).is_ok())
    }

    #[test]
    fn a_mail_may_hold_anything_and_the_lines_around_it_may_not() {
        let mail = "({99999999999}\r\n".repeat(10_000);
        assert!(passes(&format!("* 1 FETCH (UID 1 BODY[] {{{}}}\r\n{mail})\r\n", mail.len()).repeat(3)));
        assert!(!passes("* 1 FETCH (UID 1 BODY[] {30000001}\r\n"));
        assert!(!passes(&format!("* 1 FETCH (BODYSTRUCTURE {}", "(\")\" ".repeat(100))));
        assert!(!passes(&format!("* OK {}", "x".repeat(70_000))));
    }

    #[test]
    fn the_verdict_on_any_bytes_does_not_depend_on_how_they_are_cut() {
        let pieces = [
            "{",
            "}",
            "\r\n",
            "\n",
            "9",
            "12",
            "{3}\r\n",
            "{99999999999999999999999}\r\n",
            "((((((((((((((((",
            "é",
        ];
        let (mut random, mut verdicts) = (fastrand::Rng::with_seed(1), [0, 0]);
        for _ in 0..20_000 {
            let text: String =
                (0..random.usize(..30)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let is_let_in = Tally::default().add(text.as_bytes()).is_ok();
            assert_eq!(passes(&text), is_let_in, "{text:?}");
            verdicts[usize::from(is_let_in)] += 1;
        }
        assert!(verdicts.iter().all(|&count| count > 1000), "{verdicts:?}");
    }
}
