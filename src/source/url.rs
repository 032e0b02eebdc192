//! A web address whose secrets cannot be printed by accident.

use std::fmt;
use std::str::FromStr;

use crate::{Error, Result};

const HIDDEN: &str = "***";
/// The variable from which a worker takes whole URLs, with spaces between them.
pub(crate) const SECRET_URLS: &str = "TERRELLA_SOURCE_URLS";
/// Parts of the names of parameters that say who asks, and not what for.
const CREDENTIALS: [&str; 9] = ["token", "key", "sig", "secret", "auth", "pass", "credential", "expires", "x-amz-"];

/// An `http` or `https` address. `Display` and `Debug` hide its user, its password and the values of its query, and it
/// cannot be serialised.
///
/// ```
/// let url: terrella::source::Url = "https://me:pw@example.com/{z}/{x}/{y}.pbf?access_token=abc".parse()?;
/// assert_eq!(url.to_string(), "https://***@example.com/{z}/{x}/{y}.pbf?access_token=***");
/// # Ok::<(), terrella::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Url(String);

struct Parts<'a> {
    scheme: &'a str,
    has_user: bool,
    host: &'a str,
    path: &'a str,
    query: Option<&'a str>,
}

impl Url {
    /// Whether text is meant as a web address and not as a file's name.
    pub fn is_meant(text: &str) -> bool {
        text.split_once("://")
            .is_some_and(|(scheme, _)| scheme.eq_ignore_ascii_case("http") || scheme.eq_ignore_ascii_case("https"))
    }

    /// The whole address, secrets and all.
    pub fn reveal(&self) -> &str {
        &self.0
    }

    /// What lies between the host and the query, such as `/maps/roads.pmtiles`.
    pub fn path(&self) -> &str {
        self.parts().path
    }

    /// Whether `Display` leaves anything out.
    pub fn has_secrets(&self) -> bool {
        self.to_string() != self.0
    }

    /// Tells apart addresses that look the same once hidden, such as `?layer=roads` and `?layer=rivers`. Parameters that
    /// are named like credentials are no part of it, so a new token leaves it as it was.
    pub fn fingerprint(&self) -> u32 {
        let is_credential = |pair: &str| {
            pair.split_once('=')
                .is_some_and(|(name, _)| CREDENTIALS.iter().any(|word| name.to_ascii_lowercase().contains(word)))
        };
        let pairs: Vec<_> = self.parts().query.unwrap_or("").split('&').filter(|pair| !is_credential(pair)).collect();
        xxhash_rust::xxh3::xxh3_64(pairs.join("&").as_bytes()) as u32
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
        Self(self.0.replace(&format!("{{{name}}}"), &number.to_string()))
    }

    fn parts(&self) -> Parts<'_> {
        let (scheme, rest) = self.0.split_once("://").unwrap_or_default();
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
        let url = Self(text.trim().bytes().take_while(|byte| *byte != b'#').map(escaped).collect());
        let host = url.parts().host;
        let port = host.rsplit(']').next().and_then(|end| end.split_once(':')).map(|(_, port)| port);
        // The text is not quoted, as there is no telling which part of it is secret.
        if !Self::is_meant(&url.0) || host.is_empty() || port.is_some_and(|port| port.parse::<u16>().is_err()) {
            let form = "http(s)://[USER:PASSWORD@]HOST[:PORT]/PATH";
            return Err(Error::Usage(format!("a URL is not {form}; in a password, write / ? # as %2F %3F %23")));
        }
        Ok(url)
    }
}

impl fmt::Display for Url {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Parts { scheme, has_user, host, path, query } = self.parts();
        let user = if has_user { format!("{HIDDEN}@") } else { String::new() };
        write!(formatter, "{scheme}://{user}{host}{path}")?;
        for (index, pair) in query.into_iter().flat_map(|query| query.split('&')).enumerate() {
            formatter.write_str(if index == 0 { "?" } else { "&" })?;
            match pair.split_once('=') {
                Some((_, "{x}" | "{y}" | "{z}")) => formatter.write_str(pair),
                // Base64 may end in signs of equality.
                Some((name, value)) if !value.trim_matches('=').is_empty() => write!(formatter, "{name}={HIDDEN}"),
                _ => formatter.write_str(HIDDEN),
            }?;
        }
        Ok(())
    }
}

impl fmt::Debug for Url {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Url({self})")
    }
}
