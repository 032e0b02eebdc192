//! PMTiles on a web server.

use super::*;
use crate::http::{Fault, Server};
use crate::tiles::files_in;

/// With `cells.pmtiles`, which is of many pages.
fn served() -> (Folder, Server) {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(3));
    let point = |_| format!("{:.3},{:.3}\n", 40.0 * random.f64(), 40.0 * random.f64());
    folder.write("points.csv", format!("lon,lat\n{}", String::from_iter((0..4000).map(point))));
    folder.ok("count points.csv --zoom 10 --cells 256 -o cells.pmtiles");
    let server = Server::serve(folder.path(""));
    (folder, server)
}

#[test]
fn it_is_reduced_as_the_file_is_and_by_range() {
    let (folder, server) = served();
    let (url, options) = (server.url("cells.pmtiles?token=a.hush"), "--bbox 1,1,3,3 --group-by source");
    let expected = reduced(&folder, &format!("--source cells.pmtiles#counts {options}"));
    assert!(expected["groups"]["cells"]["features"].as_u64() > Some(0));
    assert_eq!(reduced(&folder, &format!("--source {url}#counts {options} --workers 1")), expected);
    assert!(server.bytes() < folder.read("cells.pmtiles").len() as u64);
    folder.fails(&format!("reduce --source {url} --rate 5"), 2, &["--rate"]);
    folder.fails(&format!("reduce --source {}", server.url("none.pmtiles?key=hush")), 1, &["key=***", "no such file"]);
}

#[cfg(unix)]
#[test]
fn an_archive_that_changes_meanwhile_is_an_error_and_never_a_bad_tile() {
    let (folder, server) = served();
    let cases = [
        ("touch cells.pmtiles", "cells.pmtiles --bbox 1,1,3,3", "has changed"),
        ("rm -f cells.pmtiles", &*server.url("cells.pmtiles"), "it changed"),
    ];
    for (change, place, words) in cases {
        folder.write("map.sh", format!(r#"{change}; while read -r _; do echo '{{"result": 1}}'; done"#));
        let mut command = folder.command(&format!("reduce --source {place} --skip-bad --workers 1 --tries 1 -o out"));
        let output = command.args(["--exec", "sh map.sh"]).output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(
            output.status.code() == Some(1) && message.contains(words) && !folder.path("out").exists(),
            "{message}"
        );
    }
}

#[test]
fn it_is_drawn_and_counted_by_and_its_token_is_never_written() {
    let folder = Folder::new();
    folder.write("points.csv", "lon,lat\n1,2\n30,40\n");
    folder.ok("count points.csv --zoom 1 -o cells.pmtiles");
    folder.ok("tiles points.csv --zoom 0 -o image.pmtiles");
    let server = Server::serve(folder.path(""));
    let url = |name: &str| server.url(&format!("{name}.pmtiles?token=hush"));
    let by = |place: &str| folder.ok(&format!("count points.csv --by {place}#counts"));
    assert_eq!(by(&url("cells")), by("cells.pmtiles"));
    folder.ok("tiles image.pmtiles cells.pmtiles#counts --zoom 0 -o local");
    folder.ok(&format!("tiles {} {}#counts --zoom 0 -o web", url("image"), url("cells")));
    assert!(folder.read("web/0/0/0.png") == folder.read("local/0/0/0.png"));

    let mut written = Vec::from_iter(files_in(&folder.path("")).into_values());
    for wrong in ["info URL#layer", "info URL --band 9", "trend URL -o t.tif", "count URL", "pack URL -o a.terrella"] {
        for name in ["image", "cells"] {
            let Output { stdout, stderr, .. } = folder.run(&wrong.replace("URL", &url(name)));
            written.extend([stdout, stderr]);
        }
    }
    server.fail_always("pmtiles", Fault::Status(403));
    written.push(folder.run(&format!("info {}", url("cells"))).stderr);
    written.extend(files_in(&folder.path("")).into_values());
    let written = String::from_utf8_lossy(&written.concat()).into_owned();
    assert!(
        written.contains("403") && !written.contains("hush"),
        "{:?}",
        written.lines().find(|line| line.contains("hush"))
    );
}
