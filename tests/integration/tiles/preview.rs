//! The preview page, in headless Chromium.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Command;

use super::*;

/// Serves a folder on loopback, with ranges, until the tests end. Returns its address.
fn serve(folder: &Folder) -> String {
    let (listener, root) = (TcpListener::bind("127.0.0.1:0").unwrap(), folder.path(""));
    let address = format!("http://{}", listener.local_addr().unwrap());
    let answer = move |mut stream: std::net::TcpStream| {
        let request: Vec<_> =
            BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let file = std::fs::read(root.join(request.first()?.split(' ').nth(1)?.trim_start_matches('/'))).ok()?;
        let range = request.iter().find_map(|line| line.strip_prefix("Range: bytes=")?.split_once('-'));
        let (status, body) = match range {
            Some((first, last)) => {
                ("206 Partial", &file[first.parse().ok()?..=last.parse::<usize>().ok()?.min(file.len() - 1)])
            }
            None => ("200 OK", &file[..]),
        };
        let head = format!(
            "HTTP/1.1 {status}\r\nContent-Length: {}\r\nCache-Control: no-store\r\nConnection: close\r\n\r\n",
            body.len()
        );
        stream.write_all(&[head.as_bytes(), body].concat()).ok()
    };
    std::thread::spawn(move || {
        for (stream, answer) in listener.incoming().flatten().zip(std::iter::repeat(answer)) {
            std::thread::spawn(move || answer(stream));
        }
    });
    address
}

/// Returns the colour in the middle of the page once it is `expected`, or else the last that was seen.
fn middle_of(folder: &Folder, address: &str, expected: [u8; 4]) -> [u8; 4] {
    let shoot = |_| {
        let mut browser = Command::new("chromium");
        browser.args(
            "--headless --disable-gpu --disable-quic --no-first-run --disable-sync --window-size=600,500".split(' '),
        );
        browser.args(["--disable-background-networking", "--disable-component-update", "--virtual-time-budget=20000"]);
        #[cfg(unix)]
        browser.args(
            (std::os::unix::fs::MetadataExt::uid(&folder.path("").metadata().unwrap()) == 0).then_some("--no-sandbox"),
        );
        browser.arg(format!("--user-data-dir={}", folder.path("profile").display()));
        let output = browser.args(["--screenshot=page.png", address]).current_dir(folder.path("")).output();
        assert!(output.expect("this test needs chromium on the PATH").status.success());
        let page = folder.image("page.png");
        page.get_pixel(page.width() / 2, page.height() / 2 - 40).0
    };
    // The browser's clock does not wait for everything, so a picture can come before the tiles.
    (0..3).map(shoot).find(|found| *found == expected).unwrap_or_else(|| shoot(3))
}

#[test]
fn a_folders_page_shows_its_tiles_from_the_disk_whatever_the_input_is_called() {
    let folder = Folder::new();
    let name = if cfg!(unix) { "<!--<script>'\"SCRIPT.geojson" } else { "box.geojson" };
    folder.write(name, polygon(&[&corners([100.0, 20.0, 110.0, 30.0])]).to_string());
    folder.ok(&format!("tiles {name} --fill #2060c0 --scheme tms -o out"));
    let (address, fill) = (format!("file://{}", folder.path("out/index.html").display()), [0x20, 0x60, 0xc0, 255]);
    assert_eq!(middle_of(&folder, &address, fill), fill);
}

#[test]
fn an_archives_page_finds_tiles_by_range_requests() {
    let folder = Folder::new();
    let server = serve(&folder);
    for name in ["many.mbtiles", "many.pmtiles"] {
        let expected = super::stores::write_scattered(&folder, name)(200, 38).unwrap();
        let address = format!("{server}/{name}.html#8.4/{}/{}", 200.5 / 256.0, 38.5 / 256.0);
        assert_eq!(middle_of(&folder, &address, expected), expected, "{name}");
    }
}
