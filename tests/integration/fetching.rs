//! The HTTP client, against a server that fails in every way.

use std::io::Write;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::http::{Fault, Server};
use crate::support::Folder;
use terrella::storage::Url;
use terrella::storage::http::{Client, Patience};

fn served() -> (Folder, Server, Url, Vec<u8>) {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(1));
    let bytes: Vec<u8> = (0..1000).map(|_| random.u8(..)).collect();
    folder.write("a file", &bytes);
    let server = Server::serve(folder.path(""));
    let url = server.url("a file?token=SECRET").replace("//", "//me:SECRET@").parse().unwrap();
    (folder, server, url, bytes)
}

fn hasty() -> Patience {
    Patience { pause: Duration::from_millis(1), ..Patience::default() }
}

fn assert_fails<T: std::fmt::Debug>(outcome: terrella::Result<T>, words: &str) {
    let error = outcome.unwrap_err();
    assert!(error.to_string().contains(words) && error.to_string().contains("/a%20file?token=***"), "{error}");
    assert!(!format!("{error:?}").contains("SECRET"), "{error:?}");
}

#[test]
fn fetches_files_and_ranges() {
    let (folder, server, url, bytes) = served();
    let client = Client::default();
    assert_eq!(client.get(&url, 1000).unwrap().unwrap(), bytes);
    let [request] = &server.requests()[..] else { panic!() };
    assert_eq!((&*request.target, server.bytes()), ("/a%20file?token=SECRET", 1000));
    assert_eq!(request.authorization.as_deref(), Some("Basic bWU6U0VDUkVU"));
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..100 {
        let (start, length) = (random.usize(..1100), random.usize(1..500));
        let piece = client.get_range(&url, start as u64..(start + length) as u64).unwrap().unwrap();
        assert_eq!((&piece.bytes[..], piece.total), (&bytes[start.min(1000)..(start + length).min(1000)], Some(1000)));
    }
    let version = || client.get_range(&url, 0..1).unwrap().unwrap().version.unwrap();
    let before = version();
    folder.write("a file", "another");
    assert_ne!(version(), before);
}

#[test]
fn takes_404_and_204_for_absence() {
    let (_folder, server, url, _) = served();
    server.fail_next([204, 404, 204, 404].map(Fault::Status));
    let client = Client::default();
    assert!((0..2).all(|_| client.get(&url, 1000).unwrap().is_none()));
    assert!((0..2).all(|_| client.get_range(&url, 0..9).unwrap().is_none()));
    assert_eq!(server.requests().len(), 4);
}

#[test]
fn never_gives_the_wrong_range() {
    let (_folder, server, url, bytes) = served();
    let client = Client::new(hasty());
    server.fail_next([Fault::ShiftRange, Fault::CutShort]);
    assert_eq!(client.get_range(&url, 10..90).unwrap().unwrap().bytes, bytes[10..90]);
    server.fail_always("", Fault::IgnoreRange);
    assert_fails(client.get_range(&url, 0..10), "ignores Range");
    assert_fails(client.get_range(&url, 10..2000), "ignores Range");
    assert_eq!(client.get_range(&url, 0..2000).unwrap().unwrap().bytes, bytes);
}

#[test]
fn bounds_a_body_also_once_unpacked() {
    let (folder, server, url, _) = served();
    let client = Client::default();
    assert_fails(client.get(&url, 999), "over 999 bytes");
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    packed.write_all(&[7; 50_000]).unwrap();
    folder.write("a file", packed.finish().unwrap());
    server.fail_always("", Fault::GzipEncoding);
    assert_eq!(client.get(&url, 50_000).unwrap().unwrap(), [7; 50_000]);
    assert_fails(client.get(&url, 49_999), "over 49999 bytes");
}

#[test]
fn tries_again_only_where_that_may_help() {
    let (_folder, server, url, bytes) = served();
    let client = Client::new(Patience { timeout: Duration::from_secs(1), ..hasty() });
    server.fail_next([Fault::HangUp, Fault::Status(500), Fault::CutShort, Fault::Silence]);
    assert_eq!(client.get(&url, 1000).unwrap().unwrap(), bytes);
    for (fault, words, requests) in [
        (Fault::Status(503), "503 Service Unavailable (tried 5 times)", 5),
        (Fault::Status(401), "its token", 1),
        (Fault::StatusWith(429, "Retry-After: 86400".into()), "86400 seconds", 1),
    ] {
        server.reset();
        server.fail_always("", fault);
        assert_fails(Client::new(hasty()).get(&url, 1000), words);
        assert_eq!(server.requests().len(), requests);
    }
}

#[test]
fn waits_as_long_as_it_is_asked() {
    let (_folder, server, url, _) = served();
    let soon = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs() + 3;
    let date = chrono::DateTime::from_timestamp(soon as i64, 0).unwrap().format("%a, %d %b %Y %T GMT");
    server.fail_next(["1".into(), date.to_string()].map(|wait| Fault::StatusWith(429, format!("Retry-After: {wait}"))));
    Client::new(hasty()).get(&url, 1000).unwrap().unwrap();
    let requests = server.requests();
    assert!(requests[1].at - requests[0].at >= Duration::from_secs(1));
    assert!(SystemTime::now() + Duration::from_millis(10) >= UNIX_EPOCH + Duration::from_secs(soon));
}

#[test]
fn hides_the_secrets_of_an_address() {
    let parse = |text: &str| text.parse::<Url>();
    for (text, shown) in [
        ("https://a.test/b?key=SECRET&SECRET&x={x}", "https://a.test/b?key=***&***&x={x}"),
        ("HTTP://SECRET:p@SECRET@a.test:80?SECRET==#SECRET", "HTTP://***@a.test:80?***"),
        ("https://a.test/SECRET/v1/{z}/{x}/{y}.pbf", "https://a.test/***/***/{z}/{x}/{y}.pbf"),
        ("https://a.test/SECRET-{z}-{x}/{y}.pbf;SECRET", "https://a.test/***{z}-{x}/{y}***"),
        ("https://a.test/{z}/{x}/{y}/SECRET", "https://a.test/{z}/{x}/{y}/***"),
        ("https://a.test/SECRET?x={x}", "https://a.test/***?x={x}"),
        ("https://a.test/SECRET/roads.pmtiles", "https://a.test/***/roads.pmtiles"),
        ("https://a.test/{z}/{x}/{y}.vector.pbf", "https://a.test/{z}/{x}/{y}.vector.pbf"),
        ("http://[::1]:8/ü@2x", "http://[::1]:8/%C3%BC@2x"),
    ] {
        let url = parse(text).unwrap();
        assert_eq!((url.to_string(), format!("{url:?}")), (shown.into(), format!("Url({shown})")));
        assert_eq!(url.has_secrets(), text.contains("SECRET"));
    }
    for text in ["https://me:SECRET/x@a.test/", "https://me:SECRET#@a.test/", "ftp://SECRET", "http://?SECRET"] {
        assert!(!parse(text).unwrap_err().to_string().contains("SECRET"));
    }
    let fingerprint = |query| parse(&format!("http://a.test/?{query}")).unwrap().fingerprint();
    assert_eq!(fingerprint("layer=a&access_token=1"), fingerprint("layer=a&access_token=2"));
    assert_ne!(fingerprint("layer=a&access_token=1"), fingerprint("layer=b&access_token=1"));
    assert_eq!(fingerprint("key=0123456789abcdef"), fingerprint("key=fedcba9876543210"));
    for name in ["key", "design", "author", "pass", "keyword"] {
        let [one, other] =
            ["highway", "amenity"].map(|value| parse(&format!("http://a.test/?{name}={value}")).unwrap());
        assert_ne!(one.fingerprint(), other.fingerprint(), "{name}");
    }
}

#[test]
fn a_table_is_not_read_from_the_web_and_its_secrets_are_not_shown() {
    let folder = Folder::new();
    folder.write("t.csv", "name,lon,lat\nFrance,2,47\n");
    let server = Server::serve(folder.path(""));
    let url = server.url("t.csv?token=SECRET.SECRET.csv").replace("//", "//me:SECRET@");
    for call in
        ["render builtin:countries -o a.png --join", "count --by builtin:countries", "render --plot density -o a.png"]
    {
        let output = folder.run(&format!("{call} {url}"));
        assert!(!output.status.success() && !String::from_utf8_lossy(&output.stderr).contains("SECRET"), "{output:?}");
    }
    assert!(server.requests().is_empty());
}

#[test]
#[cfg(unix)]
fn a_scene_that_holds_a_token_is_private() {
    use std::os::unix::fs::PermissionsExt;
    let folder = Folder::new();
    let scene = terrella::Scene::of(["http://127.0.0.1:1/a.terrella?token=SECRET"]).unwrap();
    scene.save(folder.path("a.toml")).unwrap();
    assert_eq!(folder.path("a.toml").metadata().unwrap().permissions().mode() & 0o077, 0);
}
