//! Sources on a web server.

use std::time::Duration;

use super::*;
use crate::http::{Fault, Server};

/// The town's tiles but for the last, some of them gzipped; and the arguments that read them.
pub fn served() -> (Folder, Server, String) {
    let folder = town_folder();
    for tile @ Tile { x, y, .. } in town().take(15) {
        folder
            .write(&format!("web/12/{x}/{y}.pbf"), if x == 2048 { gzipped(&town_tile(tile)) } else { town_tile(tile) });
    }
    folder.write("list", "512 256 10");
    let server = Server::serve(folder.path("web"));
    let url = server.url("{z}/{x}/{y}.pbf?access_token=SECRET");
    (folder, server, format!("--source web={url} --zoom 12 --tiles list"))
}

#[test]
fn a_failing_server_gives_what_the_file_does() {
    let (folder, server, web) = served();
    folder.write("fifteen", String::from_iter(town().take(15).map(|tile| format!("{} {} 12\n", tile.x, tile.y))));
    let mut expected = reduced(&folder, "--source town.mbtiles --tiles fifteen");
    expected["skipped"] = 1.into();
    server.fail_always("/2048/1025", Fault::GzipEncoding);
    server.fail_next([
        Fault::Status(503),
        Fault::HangUp,
        Fault::CutShort,
        Fault::StatusWith(429, "Retry-After: 0".into()),
    ]);
    assert_eq!(reduced(&folder, &web), expected);
    assert_eq!(server.requests().len(), 20);

    server.reset();
    server.fail_always("/2049/", Fault::Status(204));
    let report = reduced(&folder, &format!("{web} --source west.mbtiles"));
    assert_eq!(([&report["tiles"], &report["skipped"]], server.requests().len()), ([&4.into(), &12.into()], 8));
}

#[test]
fn the_rate_and_retry_after_hold_across_workers() {
    let (folder, server, web) = served();
    server.fail_next([Fault::Status(500), Fault::StatusWith(429, "Retry-After: 1".into())]);
    assert_eq!(reduced(&folder, &format!("{web} --rate 5 --workers 12"))["tiles"], 15);
    assert_five_a_second(&server, 18);
    assert!(requests_in_a_second(&server, 1) <= 3);
}

/// From one of the requests on.
fn requests_in_a_second(server: &Server, first: usize) -> usize {
    let requests = &server.requests()[first..];
    requests.iter().filter(|request| request.at - requests[0].at < Duration::from_secs(1)).count()
}

/// A busy machine can delay requests, which bunches those of the three lanes.
pub fn assert_five_a_second(server: &Server, count: usize) {
    let requests = server.requests();
    assert_eq!(requests.len(), count);
    assert!(requests[count - 1].at - requests[0].at >= Duration::from_millis(200) * (count as u32 - 4));
    assert!((0..count).all(|first| requests_in_a_second(server, first) <= 5 + 3));
}

#[test]
fn a_job_resumes_with_a_new_token_and_never_shows_one() {
    let (folder, server, web) = served();
    server.fail_always("/2050/1025", Fault::Status(403));
    let output = folder.run(&format!("reduce {web} --tries 1 --skip-bad -o out.ndjson"));
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(message.contains("/12/2050/1025.pbf?access_token=***: the server answers 403"), "{message}");
    assert!(folder.path("out.ndjson.ledger").exists());
    for name in folder.names().iter().filter(|name| *name != "web") {
        assert!(!String::from_utf8_lossy(&folder.read(name)).contains("SECRET"), "{name}");
    }
    server.reset();
    let (totals, _) = report(folder.run(&format!("reduce {} -o out.ndjson", web.replace("SECRET", "NEW"))));
    assert_eq!((&totals["tiles"], json_lines(&folder.read("out.ndjson")).len()), (&15.into(), 15));
    assert_eq!(
        Vec::from_iter(server.requests().iter().map(|request| &request.target)),
        ["/12/2050/1025.pbf?access_token=NEW"]
    );

    for (wrong, words) in [
        (web.replace("{y}", "y"), "must hold"),
        (web.replace("web=", ""), "needs a name"),
        (web.replace("http:", "s3:"), "http(s)://"),
        (web.replace("--zoom 12", ""), "--zoom"),
        (web.replace("--tiles list", "--cover web"), "cannot list"),
        (format!("{web} --rate 0"), "its rate"),
    ] {
        let output = folder.run(&format!("reduce {wrong}"));
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(2) && message.contains(words) && !message.contains("SECRET"), "{message}");
    }
}

#[test]
fn a_token_in_the_path_is_never_shown_and_another_path_is_another_job() {
    let (folder, server, web) = served();
    for Tile { x, y, .. } in town() {
        folder.write(&format!("web/SECRET/12/{x}/{y}.pbf"), town_tile(Tile { zoom: 12, x, y }));
        folder.write(&format!("web/other/12/{x}/{y}.pbf"), town_tile(Tile { zoom: 12, x, y: 0 }));
    }
    let at = |path: &str| web.replace("?access_token=SECRET", "").replace("{z}", &format!("{path}/{{z}}"));
    server.fail_always("/2050/1025", Fault::Status(403));
    let output = folder.run(&format!("reduce {} --tries 1 -o out.ndjson", at("SECRET")));
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(message.contains("/***/12/2050/1025.pbf: the server answers 403") && !message.contains("SECRET"));
    assert!(folder.path("out.ndjson.ledger").exists());
    for name in folder.names().iter().filter(|name| *name != "web") {
        assert!(!String::from_utf8_lossy(&folder.read(name)).contains("SECRET"), "{name}");
    }
    server.reset();
    assert_eq!(report(folder.run(&format!("reduce {} -o out.ndjson", at("other")))).0["features"], 16 * 3);

    let url = server.url("SECRET/{z}/{x}/{y}.pbf");
    for wrong in [at("SECRET").replace("http://", ""), format!("--source town.mbtiles --cover {url}")] {
        let output = folder.run(&format!("reduce {wrong}"));
        assert!(output.status.code() == Some(2) && !String::from_utf8_lossy(&output.stderr).contains("SECRET"));
    }
}

#[test]
fn a_server_that_refuses_everything_is_soon_left_alone() {
    let (folder, server, web) = served();
    server.fail_always("", Fault::Status(401));
    folder.write("list", "0 0 4");
    folder.fails(&format!("reduce {web} -o out.ndjson"), 1, &["401", "in a row"]);
    assert!(server.requests().len() < 100);
}
