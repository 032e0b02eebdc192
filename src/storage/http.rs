//! Fetches files and parts of files over HTTP. An error names its address without the secrets.

use std::io::Read;
use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use ureq::http::{Response, header};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body};

use super::Url;
use crate::locked::Locked;
use crate::{Error, Result};

const IDLE_CONNECTIONS: usize = 64;
/// A body may take this many timeouts in all, however steadily it trickles.
const TIMEOUTS_PER_REQUEST: u32 = 60;

/// How long a [`Client`] goes on trying.
#[derive(Clone, Copy, Debug)]
pub struct Patience {
    /// Requests in all for one fetch.
    pub tries: u32,
    /// The wait before the second. It doubles for each after that.
    pub pause: Duration,
    /// The longest silence from a server.
    pub timeout: Duration,
    /// The longest `Retry-After` that is waited out. A longer one is an error.
    pub longest_wait: Duration,
}

impl Default for Patience {
    fn default() -> Self {
        Self {
            tries: 5,
            pause: Duration::from_millis(250),
            timeout: Duration::from_secs(30),
            longest_wait: Duration::from_secs(900),
        }
    }
}

/// A blocking client that threads may share. It keeps its connections open, follows redirects, and trusts the
/// certificates that the system does.
#[derive(Debug)]
pub struct Client {
    agent: Agent,
    patience: Patience,
    /// One thread's `Retry-After` holds back them all.
    quiet_until: Mutex<Instant>,
}

/// Part of a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece {
    /// All that was asked for, unless the file ends first.
    pub bytes: Vec<u8>,
    /// The size of the whole file, if the server says.
    pub total: Option<u64>,
    /// Its `ETag`, or else `Last-Modified`. Pieces that differ in this are of different files.
    pub version: Option<String>,
}

/// Why a request failed.
enum Setback {
    /// Another may do better, after any wait that the server asks for.
    Passing(String, Option<Duration>),
    Lasting(String),
}

impl Default for Client {
    fn default() -> Self {
        Self::new(Patience::default())
    }
}

impl Client {
    /// A client with no connections yet.
    pub fn new(patience: Patience) -> Self {
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds far faster than aws-lc")]
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .http_status_as_error(false)
            .user_agent(concat!("terrella/", env!("CARGO_PKG_VERSION")))
            .max_idle_connections(IDLE_CONNECTIONS)
            .max_idle_connections_per_host(IDLE_CONNECTIONS)
            .timeout_connect(Some(patience.timeout))
            .timeout_per_read(Some(patience.timeout))
            .timeout_global(patience.timeout.checked_mul(TIMEOUTS_PER_REQUEST));
        Self { agent: config.build().new_agent(), patience, quiet_until: Mutex::new(Instant::now()) }
    }

    /// A whole file of up to `most_bytes` once any gzip encoding is undone, or nothing after a 404 or 204.
    pub fn get(&self, url: &Url, most_bytes: u64) -> Result<Option<Vec<u8>>> {
        self.get_in_turn(url, most_bytes, &|| {})
    }

    /// As [`Client::get`], but calls `wait_turn` before each request, so that retries too can be held to a rate.
    pub(crate) fn get_in_turn(&self, url: &Url, most_bytes: u64, wait_turn: &dyn Fn()) -> Result<Option<Vec<u8>>> {
        self.persist(url, wait_turn, || {
            let response = self.agent.get(url.reveal()).call()?;
            match response.status().as_u16() {
                200 => body(response, most_bytes)?
                    .ok_or_else(|| Setback::Lasting(format!("it holds over {most_bytes} bytes, which is the limit")))
                    .map(Some),
                _ => absence(&response),
            }
        })
    }

    /// A range of a file's bytes, or nothing after a 404 or 204. A server that ignores `Range` is an error.
    pub fn get_range(&self, url: &Url, range: Range<u64>) -> Result<Option<Piece>> {
        if range.is_empty() {
            return Ok(Some(Piece { bytes: Vec::new(), total: None, version: None }));
        }
        self.persist(url, &|| {}, || {
            let request = self.agent.get(url.reveal()).header(header::ACCEPT_ENCODING, "identity");
            piece(request.header(header::RANGE, format!("bytes={}-{}", range.start, range.end - 1)).call()?, &range)
        })
    }

    fn persist<T>(&self, url: &Url, wait_turn: &dyn Fn(), request: impl Fn() -> Result<T, Setback>) -> Result<T> {
        let quiet_until = || self.quiet_until.locked();
        let time_left = || quiet_until().checked_duration_since(Instant::now());
        let (mut tries, mut pause) = (0, self.patience.pause);
        let cause = loop {
            wait_turn();
            while let Some(time) = time_left() {
                std::thread::sleep(time);
                wait_turn();
            }
            tries += 1;
            match request() {
                Ok(fetched) => return Ok(fetched),
                Err(Setback::Lasting(cause)) => break cause,
                Err(Setback::Passing(cause, Some(wait))) if wait > self.patience.longest_wait => {
                    break format!("{cause}, and asks for a wait of {} seconds; try again then", wait.as_secs());
                }
                Err(Setback::Passing(cause, wait)) => {
                    let mut until = quiet_until();
                    *until = (Instant::now() + wait.unwrap_or_default()).max(*until);
                    if tries >= self.patience.tries {
                        break format!("{cause} (tried {tries} times); check the address, or try again later");
                    }
                }
            }
            std::thread::sleep(pause.min(self.patience.longest_wait));
            pause = pause.saturating_mul(2);
        };
        // As a path it would lose a tile's numbers too.
        Err(Error::File { path: url.to_string().into(), cause })
    }
}

fn piece(response: Response<Body>, wanted: &Range<u64>) -> Result<Option<Piece>, Setback> {
    let version = text(&response, header::ETAG).or_else(|| text(&response, header::LAST_MODIFIED)).map(String::from);
    let stated = text(&response, header::CONTENT_RANGE).and_then(|value| value.strip_prefix("bytes ")?.split_once('/'));
    let total = stated.and_then(|(_, total)| total.parse::<u64>().ok());
    let end = wanted.end.min(total.unwrap_or(u64::MAX));
    let (bytes, total) = match response.status().as_u16() {
        206 => {
            let ends = stated.and_then(|(span, _)| span.split_once('-'));
            let span =
                ends.and_then(|(first, last)| Some(first.parse().ok()?..last.parse::<u64>().ok()?.checked_add(1)?));
            let length = end.saturating_sub(wanted.start);
            let bytes = if span == Some(wanted.start..end) { body(response, length)? } else { None };
            let cause = || format!("the server sent other bytes than {} to {}", wanted.start, wanted.end - 1);
            let bytes = bytes.filter(|bytes| bytes.len() as u64 == length);
            (bytes.ok_or_else(|| Setback::Passing(cause(), None))?, total)
        }
        // A range that holds all of a file may be answered with the file.
        200 => {
            let cause = "its server ignores Range requests; serve it with one that honours them, or download it";
            let bytes = if wanted.start == 0 { body(response, wanted.end)? } else { None };
            let bytes = bytes.ok_or_else(|| Setback::Lasting(cause.into()))?;
            let total = bytes.len() as u64;
            (bytes, Some(total))
        }
        416 if total.is_none_or(|total| total <= wanted.start) => (Vec::new(), total),
        _ => return absence(&response),
    };
    Ok(Some(Piece { bytes, total, version }))
}

/// Nothing if it is longer than `most_bytes`.
fn body(response: Response<Body>, most_bytes: u64) -> Result<Option<Vec<u8>>, Setback> {
    if response.body().content_length().is_some_and(|length| length > most_bytes) {
        return Ok(None);
    }
    let mut bytes = Vec::new();
    let mut reader = response.into_body().into_reader().take(most_bytes.saturating_add(1));
    reader.read_to_end(&mut bytes).map_err(ureq::Error::from)?;
    Ok((bytes.len() as u64 <= most_bytes).then_some(bytes))
}

/// What a response means that brings no file.
fn absence<T>(response: &Response<Body>) -> Result<Option<T>, Setback> {
    let cause = format!("the server answers {}", response.status());
    match response.status().as_u16() {
        204 | 404 => Ok(None),
        401 | 403 => Err(Setback::Lasting(format!("{cause}; check the address and its token"))),
        408 | 425 | 429 | 500 | 502.. => {
            Err(Setback::Passing(cause, text(response, header::RETRY_AFTER).and_then(wait_of)))
        }
        _ => Err(Setback::Lasting(format!("{cause}; check the address"))),
    }
}

/// `Retry-After` is a number of seconds or a date (RFC 9110, 10.2.3).
fn wait_of(value: &str) -> Option<Duration> {
    value.parse().ok().map(Duration::from_secs).or_else(|| {
        let date = chrono::DateTime::parse_from_rfc2822(value).ok()?.timestamp().try_into().ok()?;
        Duration::from_secs(date).checked_sub(SystemTime::now().duration_since(UNIX_EPOCH).ok()?)
    })
}

fn text(response: &Response<Body>, name: header::HeaderName) -> Option<&str> {
    response.headers().get(name)?.to_str().ok()
}

impl From<ureq::Error> for Setback {
    fn from(error: ureq::Error) -> Self {
        use ureq::Error::*;
        match error {
            Io(cause)
                if matches!(
                    cause.get_ref().and_then(|inner| inner.downcast_ref()),
                    Some(rustls::Error::InvalidCertificate(_))
                ) =>
            {
                Self::Lasting(format!("there is no secure connection: {cause}; check the address and its certificate"))
            }
            Io(cause) => Self::Passing(format!("the connection failed: {cause}"), None),
            Timeout(_) => Self::Passing("the server does not answer in time".into(), None),
            HostNotFound | ConnectionFailed | BodyStalled | Decompress(..) => Self::Passing(error.to_string(), None),
            // Their own words may quote an address.
            Protocol(_) => Self::Passing("the server's answer is not valid HTTP".into(), None),
            BadUri(_) | Http(_) => Self::Lasting("it is not a valid address, or redirects to one that is not".into()),
            _ => Self::Lasting(error.to_string()),
        }
    }
}
