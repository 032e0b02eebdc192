//! Packs on a web server.

use super::*;
use crate::http::{Fault, Server};

const STREET: &str = "--bbox 44.995,35.26,45.005,35.268 --color-by kind --size 300";

#[test]
fn a_served_pack_draws_as_its_source_from_part_of_its_bytes() {
    let (folder, server) = (Folder::new(), Server::serve(PACKED.path("")));
    let url = server.url("towns.terrella");
    for view in [STREET, "--fit world --size 400"] {
        let [source, local] = ["towns.geojsonl", "towns.terrella"].map(|name| PACKED.path(name).display().to_string());
        server.reset();
        server.fail_next([Fault::Status(503), Fault::CutShort]);
        let [source, local, served] = [&source, &local, &url].map(|input| {
            folder.ok(&format!("render {input} {view} -o map.png"));
            folder.image("map.png")
        });
        assert!(local == served, "{view}");
        assert_alike(&[source, served], [0.5, 0.001], view);
        let size = PACKED.read("towns.terrella").len() as u64;
        assert!(server.bytes() < size * 2 / 3 && server.requests().len() < 20, "{view}: {} of {size}", server.bytes());
    }
}

#[test]
fn a_token_is_sent_but_never_shown_or_stored() {
    let (folder, site) = (Folder::new(), Folder::new());
    site.write("hush/towns.terrella", PACKED.read("towns.terrella"));
    let server = Server::serve(site.path(""));
    let url = server.url("hush/towns.terrella?token=a/hush.1");
    folder.ok(&format!("tiles {url} --zoom 2 -o t.mbtiles"));
    assert!(server.requests().iter().all(|request| request.target.ends_with("hush.1")));
    assert!(folder.names().iter().all(|name| !String::from_utf8_lossy(&folder.read(name)).contains("hush")));

    // A scene is of no use without it, and means the same address from any folder.
    folder.write("scenes/keep", "");
    folder.ok(&format!("render {url} {STREET} --save-scene scenes/street.toml -o a.png"));
    folder.ok("render scenes/street.toml -o b.png");
    assert!(folder.read("a.png") == folder.read("b.png"));

    server.fail_always("towns", Fault::IgnoreRange);
    for (name, cause) in
        [("towns.terrella", "ignores Range"), ("none.terrella", "no such file"), ("a.geojson", "only a pack")]
    {
        let output = folder.run(&format!("render {}?token=hush -o c.png", server.url(&format!("hush/{name}"))));
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && message.contains(cause) && !message.contains("hush"), "{message}");
    }
}

#[test]
fn a_window_shows_coarse_cells_while_fine_ones_cannot_come() {
    let server = Server::serve(PACKED.path(""));
    let map = Map::load(&bare(server.url("towns.terrella"), &filled(0xff, 0))).unwrap();
    let [far, close] = [60.0, 400.0].map(|zoom| near(&map, TOWNS[0].0, zoom));
    assert!(window::settled(&map, &far).errors.is_empty());
    server.fail_always("towns", Fault::Status(403));
    let errors = window::settled(&map, &close).errors;
    assert!(errors.len() == 1 && errors[0].to_string().contains("403"), "{errors:?}");
    let coarse = window::hurried(&map, &close);

    server.reset();
    let full = pixels(&map.drawing(), &close);
    assert!(coarse != full && (0.9..1.1).contains(&(ink(&coarse) / ink(&full))), "{} of {}", ink(&coarse), ink(&full));
}
