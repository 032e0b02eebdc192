//! Connects to NATS, with the credentials of an address or of the `NATS_` variables.

use std::net::IpAddr;
use std::time::Duration;

use async_nats::{Client, ConnectErrorKind, ConnectOptions, ServerAddr, ServerInfo};
use percent_encoding::percent_decode_str;

use crate::storage::network::{causes, wait};
use crate::storage::variable;
use crate::{Error, Result};

/// Its servers, and what came before their `@`. An error quotes none of it, as any part could be a password.
fn parse(queue: &str) -> Result<(Vec<ServerAddr>, Option<&str>)> {
    let wrong =
        || Error::Usage("a queue is nats://[USER:PASSWORD@]HOST[:PORT][,HOST...], or the same with tls://".into());
    let (scheme, rest) = queue.split_once("://").ok_or_else(wrong)?;
    let (mut servers, mut login) = (Vec::new(), None);
    for address in rest.split(&format!(",{scheme}://")) {
        let (before, hosts) = address.rsplit_once('@').map_or((None, address), |(login, hosts)| (Some(login), hosts));
        login = login.or(before);
        for host in hosts.trim_end_matches('/').split(',') {
            let server = format!("{scheme}://{host}").parse::<ServerAddr>().ok();
            servers.push(
                server.filter(|server| !server.host().is_empty() && !host.contains(['/', '?'])).ok_or_else(wrong)?,
            );
        }
    }
    Ok((servers, login))
}

/// Also returns the address as it may be shown.
pub(super) fn connect(queue: &str) -> Result<(Client, String)> {
    let (servers, login) = parse(queue)?;
    let shown = Vec::from_iter(servers.iter().map(ServerAddr::as_url_str)).join(",");
    let pause = |tries: usize| Duration::from_millis(100 * tries.saturating_sub(1).min(20) as u64);
    let options = secured(login)?.name("terrella").max_reconnects(None).reconnect_delay_callback(pause);
    // A connection that has died in silence is noticed after a few of these.
    let options = options.ping_interval(Duration::from_secs(10));
    let client = wait(async { Ok(options.connect(servers).await) })?.map_err(|error| {
        let remedy = match error.kind() {
            ConnectErrorKind::AuthorizationViolation | ConnectErrorKind::Authentication => {
                "check NATS_USER and NATS_PASSWORD, NATS_TOKEN, NATS_CREDS or NATS_NKEY"
            }
            _ if causes(&error).contains("certificate") => "check NATS_CA, NATS_CERT and NATS_KEY",
            _ if causes(&error).contains("does not offer it") => "give the server a certificate, or use nats:// alone",
            _ => "check the address, and that nats-server is running",
        };
        Error::System(format!("{shown}: cannot connect ({}); {remedy}", causes(&error)))
    })?;
    Ok((client, shown))
}

fn secured(login: Option<&str>) -> Result<ConnectOptions> {
    let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let (user, password, token) = match login.map(|login| login.split_once(':').ok_or(login)) {
        Some(Ok((user, password))) => (Some(decoded(user)), Some(decoded(password)), None),
        Some(Err(user)) if variable("NATS_PASSWORD").is_some() => {
            (Some(decoded(user)), variable("NATS_PASSWORD"), None)
        }
        Some(Err(token)) => (None, None, Some(decoded(token))),
        None => (variable("NATS_USER"), variable("NATS_PASSWORD"), variable("NATS_TOKEN")),
    };
    let mut options = ConnectOptions::new();
    if let Some(user) = user {
        options = options.user_and_password(user, password.unwrap_or_default());
    }
    if let Some(token) = token {
        options = options.token(token);
    }
    if let Some((_, text)) = file("NATS_CREDS")? {
        let wrong =
            |_| Error::Usage("the file in NATS_CREDS lacks a JWT or a seed; a seed alone goes in NATS_NKEY".into());
        options = options.credentials(&text).map_err(wrong)?;
    }
    if let Some((_, text)) = file("NATS_NKEY")? {
        // Tools put the public key or lines of dashes round it.
        let seed = text.split(|letter: char| !letter.is_ascii_alphanumeric()).find(|word| word.starts_with("SU"));
        let wrong = || Error::Usage("the file in NATS_NKEY holds no user's seed, which begins with SU".into());
        options = options.nkey(seed.ok_or_else(wrong)?.into());
    }
    // Whoever names a certificate expects it to be used.
    if let Some((path, _)) = file("NATS_CA")? {
        options = options.add_root_certificates(path.into()).require_tls(true);
    }
    match (file("NATS_CERT")?, file("NATS_KEY")?) {
        (Some((certificate, _)), Some((key, _))) => {
            Ok(options.add_client_certificate(certificate.into(), key.into()).require_tls(true))
        }
        (None, None) => Ok(options),
        _ => Err(Error::Usage("set both NATS_CERT and NATS_KEY, or neither".into())),
    }
}

/// The path that a variable holds, and that file's text. An error does not quote the path, which may be the secret itself.
fn file(name: &str) -> Result<Option<(String, String)>> {
    let Some(path) = variable(name) else { return Ok(None) };
    let wrong = |cause| Error::Usage(format!("{name} must be the name of a file that can be read: {cause}"));
    std::fs::read(&path).map(|text| Some((path, String::from_utf8_lossy(&text).into()))).map_err(wrong)
}

/// Whether anyone on the network between here and the server could send it tasks.
pub(super) fn is_open(server: &ServerInfo) -> bool {
    let is_here = server.client_ip.parse::<IpAddr>().is_ok_and(|address| address.to_canonical().is_loopback());
    !is_here && !server.auth_required && variable("NATS_CERT").is_none()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_is_open_if_it_is_elsewhere_and_asks_for_no_login() {
        let open = |address: &str, auth_required| {
            is_open(&ServerInfo { client_ip: address.into(), auth_required, ..Default::default() })
        };
        assert!(open("192.0.2.7", false) && open("", false));
        assert!(!open("192.0.2.7", true) && !open("127.0.0.1", false) && !open("::1", false));
    }

    #[test]
    fn no_part_of_a_password_is_taken_for_a_host() {
        for queue in ["nats://me:p/a,s@s@one:1,two", "nats://me:p/a,s@s@one:1,nats://me:p/a,s@s@two/"] {
            let (servers, login) = parse(queue).unwrap();
            assert_eq!(Vec::from_iter(servers.iter().map(ServerAddr::as_url_str)), ["nats://one:1", "nats://two"]);
            assert_eq!(login, Some("me:p/a,s@s"));
        }
        for queue in ["nats://me:hush", "nats://me:hush@", "nats://one?token=hush"] {
            assert!(!parse(queue).unwrap_err().to_string().contains("hush"));
        }
    }
}
