//! A web address whose secrets cannot be printed by accident.

use std::fmt;
use std::str::FromStr;

use crate::{Error, Result};

const HIDDEN: &str = "***";
/// The variable from which a worker takes whole URLs, with spaces between them.
pub(crate) const SECRET_URLS: &str = "TERRELLA_SOURCE_URLS";
/// Endings of the names of parameters that say who asks, and not what for.
const CREDENTIALS: [&str; 8] = ["token", "sig", "signature", "secret", "auth", "password", "credential", "expires"];
/// A shorter value of `key` may be a field's name, as in `?key=highway`.
const SHORTEST_KEY: usize = 16;
const PLACEHOLDERS: [&str; 3] = ["{z}", "{x}", "{y}"];
/// What may follow the last of those in a path, and be seen.
const ENDINGS: [&str; 5] = [".pbf", ".mvt", ".vector.pbf", ".pbf.gz", ".mvt.gz"];

/// An `http` or `https` address. `Display` and `Debug` hide its user, its password, the values of its query, and all of
/// its path but a file's name or a tile's numbers. It cannot be serialised.
///
/// ```
/// let url: terrella::storage::Url = "https://me:pw@example.com/abc/{z}/{x}/{y}.pbf?access_token=abc".parse()?;
/// assert_eq!(url.to_string(), "https://***@example.com/***/{z}/{x}/{y}.pbf?access_token=***");
/// # Ok::<(), terrella::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Url {
    whole: String,
    shown: String,
}

struct Parts<'a> {
    scheme: &'a str,
    has_user: bool,
    host: &'a str,
    path: &'a str,
    query: Option<&'a str>,
}

impl Url {
    /// Whether text is meant as a web address and not as a file's name.
    pub(crate) fn is_meant(text: &str) -> bool {
        text.split_once("://")
            .is_some_and(|(scheme, _)| scheme.eq_ignore_ascii_case("http") || scheme.eq_ignore_ascii_case("https"))
    }

    /// The whole address, secrets and all.
    pub(crate) fn reveal(&self) -> &str {
        &self.whole
    }

    /// What lies between the host and the query, such as `/maps/roads.pmtiles`.
    pub fn path(&self) -> &str {
        self.parts().path
    }

    /// Whether `Display` leaves anything out.
    pub fn has_secrets(&self) -> bool {
        self.shown != self.whole
    }

    /// Whether it is more than a host and a path.
    pub(crate) fn has_user_or_query(&self) -> bool {
        self.parts().has_user || self.parts().query.is_some()
    }

    /// Tells apart addresses that look the same once hidden, such as `?layer=roads` and `?layer=rivers`. Parameters that
    /// are named like credentials are no part of it, so a new token there leaves it as it was.
    pub fn fingerprint(&self) -> u32 {
        let is_credential = |pair: &str| {
            pair.to_ascii_lowercase().split_once('=').is_some_and(|(name, value)| {
                let is_key = name.ends_with("key") && (value.len() >= SHORTEST_KEY || name.starts_with("api"));
                let is_signing = name.starts_with("x-amz-") || name.starts_with("x-goog-");
                is_key || is_signing || CREDENTIALS.iter().any(|word| name.ends_with(word))
            })
        };
        let pairs: Vec<_> = self.parts().query.unwrap_or("").split('&').filter(|pair| !is_credential(pair)).collect();
        xxhash_rust::xxh3::xxh3_64(format!("{}?{}", self.path(), pairs.join("&")).as_bytes()) as u32
    }

    /// As it is shown and with its fingerprint, to stand for it in a queue or a ledger.
    pub(crate) fn disguise(&self) -> String {
        format!("{self} {}", self.fingerprint())
    }

    /// The one among a worker's own that looks the same, so that a job cannot lead a token to another host or path.
    pub(crate) fn of_worker(shown: &str, fingerprint: u32) -> Result<Self> {
        let known = std::env::var(SECRET_URLS).unwrap_or_default();
        let mut known = known.split_whitespace().filter_map(|url| url.parse::<Self>().ok());
        known.find(|url| url.to_string() == shown && url.fingerprint() == fingerprint).ok_or_else(|| {
            Error::System(format!("this worker lacks the secrets of {shown}; put the whole URL in its {SECRET_URLS}"))
        })
    }

    /// With a number in place of each `{name}`.
    pub fn filled(&self, name: &str, number: u32) -> Self {
        let fill = |text: &str| text.replace(&format!("{{{name}}}"), &number.to_string());
        Self { whole: fill(&self.whole), shown: fill(&self.shown) }
    }

    fn parts(&self) -> Parts<'_> {
        let (scheme, rest) = self.whole.split_once("://").unwrap_or_default();
        let (rest, query) = rest.split_once('?').map_or((rest, None), |(rest, query)| (rest, Some(query)));
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let host = authority.rsplit('@').next().unwrap_or_default();
        Parts { scheme, has_user: host != authority, host, path, query }
    }
}

impl FromStr for Url {
    type Err = Error;

    /// A `#fragment` is dropped, and spaces and letters beyond ASCII are escaped, as a browser does.
    fn from_str(text: &str) -> Result<Self> {
        let escaped = |byte: u8| match byte {
            b'!'..=b'~' if !b"\"<>`".contains(&byte) => char::from(byte).to_string(),
            _ => format!("%{byte:02X}"),
        };
        let whole = text.trim().bytes().take_while(|byte| *byte != b'#').map(escaped).collect();
        let url = Self { whole, shown: String::new() };
        let host = url.parts().host;
        let port = host.rsplit(']').next().and_then(|end| end.split_once(':')).map(|(_, port)| port);
        // The text is not quoted, as there is no telling which part of it is secret.
        if !Self::is_meant(&url.whole) || host.is_empty() || port.is_some_and(|port| port.parse::<u16>().is_err()) {
            let form = "http(s)://[USER:PASSWORD@]HOST[:PORT]/PATH";
            return Err(Error::Usage(format!("a URL is not {form}; in a password, write / ? # as %2F %3F %23")));
        }
        Ok(Self { shown: url.parts().to_string(), ..url })
    }
}

/// One part of a path. No rule tells a token from a folder's name, so only placeholders and what joins them are left.
fn disguised(segment: &str) -> String {
    let hidden = |text| if str::len(text) <= 1 { text } else { HIDDEN };
    match PLACEHOLDERS.iter().filter_map(|name| Some((segment.find(name)?, name))).min() {
        Some((at, name)) => match &segment[at + name.len()..] {
            rest if ENDINGS.contains(&rest) => format!("{}{name}{rest}", hidden(&segment[..at])),
            rest => format!("{}{name}{}", hidden(&segment[..at]), disguised(rest)),
        },
        None => hidden(segment).into(),
    }
}

impl fmt::Display for Parts<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { scheme, has_user, host, path, query } = *self;
        let mut segments = Vec::from_iter(path.split('/').map(disguised));
        let is_of_tiles =
            PLACEHOLDERS.iter().any(|name| path.contains(name) || query.is_some_and(|all| all.contains(name)));
        let name = path.rsplit('/').next().filter(|name| !is_of_tiles && !name.contains([';', '=', '&']));
        if let Some((name, last)) = name.zip(segments.last_mut()) {
            *last = name.into();
        }
        let path = segments.join("/");
        let user = if has_user { format!("{HIDDEN}@") } else { String::new() };
        write!(formatter, "{scheme}://{user}{host}{path}")?;
        for (index, pair) in query.into_iter().flat_map(|query| query.split('&')).enumerate() {
            formatter.write_str(if index == 0 { "?" } else { "&" })?;
            match pair.split_once('=') {
                Some((_, value)) if PLACEHOLDERS.contains(&value) => formatter.write_str(pair),
                // Base64 may end in signs of equality.
                Some((name, value)) if !value.trim_matches('=').is_empty() => write!(formatter, "{name}={HIDDEN}"),
                _ => formatter.write_str(HIDDEN),
            }?;
        }
        Ok(())
    }
}

impl fmt::Display for Url {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.shown)
    }
}

impl fmt::Debug for Url {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Url({self})")
    }
}
