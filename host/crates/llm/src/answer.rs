//! A server's answer as it arrives, line by line, within limits on its size and on silence.

use std::collections::VecDeque;
use std::error::Error;
use std::mem;
use std::time::Duration;

use reqwest::Response;
use reqwest::header::HeaderMap;
use serde_json::Value;

use super::fault::{Fault, Kind};
use super::json;

/// Several times the longest reply that any model writes.
pub(super) const MAX_REPLY_MIB: usize = 16;
/// A stream wraps each token in a few hundred bytes.
const MAX_STREAM_MIB: usize = 128;

/// How long a server may send nothing.
#[derive(Clone, Copy)]
pub(super) struct Silence {
    /// While it reads the prompt, and for all of an answer that is not streamed.
    pub at_first: Option<Duration>,
    pub in_a_stream: Duration,
}

pub(super) struct Answer {
    response: Response,
    silence: Silence,
    is_stream: bool,
    lines: VecDeque<String>,
    /// The start of the line after `lines`.
    rest: Vec<u8>,
    has_ended: bool,
    pub bytes: usize,
}

impl Answer {
    pub fn new(response: Response, silence: Silence) -> Answer {
        let (lines, rest) = Default::default();
        Answer { response, silence, is_stream: false, lines, rest, has_ended: false, bytes: 0 }
    }

    pub fn status(&self) -> u16 {
        self.response.status().as_u16()
    }

    pub fn headers(&self) -> &HeaderMap {
        self.response.headers()
    }

    /// Reads past the blank lines and `: comment` lines that keep a connection alive, and looks at what follows.
    /// Servers ignore `stream` and mislabel their answers, so neither the request nor the content type can tell.
    pub async fn is_event_stream(&mut self) -> Result<bool, Fault> {
        while let Some(line) = self.line().await? {
            let line = line.trim_start_matches('\u{feff}').trim_start();
            if !line.is_empty() && !line.starts_with(':') {
                self.is_stream = ["data:", "event:", "id:", "retry:"].iter().any(|field| line.starts_with(field));
                self.lines.push_front(line.into());
                break;
            }
        }
        Ok(self.is_stream)
    }

    /// The rest of the body. One that is not JSON is a string.
    pub async fn json(&mut self) -> Result<Value, Fault> {
        let mut text = String::new();
        while let Some(line) = self.line().await? {
            text.push_str(&line);
        }
        Ok(json::parse(&text))
    }

    /// The next line, with its line break.
    pub async fn line(&mut self) -> Result<Option<String>, Fault> {
        while self.lines.is_empty() && !self.has_ended {
            self.read_more().await?;
        }
        Ok(self.lines.pop_front())
    }

    async fn read_more(&mut self) -> Result<(), Fault> {
        let (silence, max_mib) = match self.is_stream {
            true => (Some(self.silence.in_a_stream), MAX_STREAM_MIB),
            false => (self.silence.at_first, MAX_REPLY_MIB),
        };
        let Some(chunk) = within(silence, self.response.chunk()).await? else {
            self.has_ended = true;
            self.end_line();
            return Ok(());
        };
        self.bytes += chunk.len();
        check_size(self.bytes, max_mib)?;
        for piece in chunk.split_inclusive(|byte| *byte == b'\n') {
            self.rest.extend_from_slice(piece);
            if piece.ends_with(b"\n") {
                self.end_line();
            }
        }
        check_size(self.rest.len(), MAX_REPLY_MIB)
    }

    fn end_line(&mut self) {
        self.lines.push_back(String::from_utf8_lossy(&mem::take(&mut self.rest)).into_owned());
    }
}

pub(super) fn check_size(bytes: usize, max_mib: usize) -> Result<(), Fault> {
    if bytes > max_mib << 20 {
        return Err(Fault::new(Kind::Rejected, format!("the answer is larger than {max_mib} MiB")));
    }
    Ok(())
}

/// Waits for the network, but no longer than `silence`.
pub(super) async fn within<T>(
    silence: Option<Duration>,
    next: impl Future<Output = reqwest::Result<T>>,
) -> Result<T, Fault> {
    let Some(limit) = silence else { return next.await.map_err(network_fault) };
    let silent = |_| Fault::new(Kind::Silent, format!("nothing came for {} s", limit.as_secs_f64()));
    tokio::time::timeout(limit, next).await.map_err(silent)?.map_err(network_fault)
}

fn network_fault(error: reqwest::Error) -> Fault {
    // The outer errors only name layers of the HTTP stack, and the URL with its query.
    let error = error.without_url();
    let cause = std::iter::successors(Some(&error as &dyn Error), |&error| error.source()).last();
    let cause = cause.unwrap_or(&error).to_string();
    let kind = match (error.is_connect(), error.is_timeout()) {
        (true, _) if cause.contains("certificate") => Kind::Untrusted,
        (true, _) => Kind::Unreachable,
        (false, true) => Kind::TimedOut,
        (false, false) => Kind::Transient,
    };
    Fault::new(kind, cause)
}
