//! Inputs and outputs at `s3://`.

use std::path::Path;

use super::relay::Relay;
use super::servers::SECRET_KEY;
use super::*;
use crate::tiles::{files_in, waves, write_raster};

const TILES: &str = "tiles image.png --zoom 0-2";

fn with_image() -> Site {
    let site = Site::new();
    write_raster(&site.folder, "image", &waves(100), [0.3, 0.0, 0.0, -0.3], [-15.0, 15.0]);
    site
}

#[test]
fn tiles_in_a_bucket_are_typed_kept_resumed_and_not_overwritten() {
    let site = with_image();
    site.ok(&format!("{TILES} -o local"));
    ["out/notes.txt", "out/9/0/0.jpg", "outer/0/0/0.png"].iter().for_each(|name| site.bucket.put(name, "mine"));
    let job = format!("{TILES} -o BUCKET/out");
    site.start(&job).fails(1, &["/out: it exists", "--force"]);
    site.ok(&format!("{job}/ --force"));
    let mut expected = files_in(&site.folder.path("local"));
    expected.insert("notes.txt".into(), b"mine".into());
    assert!(site.bucket.files_in("out") == expected && site.bucket.get("outer/0/0/0.png") == b"mine");
    let types = ["0/0/0.png", "tiles.json", "index.html"].map(|name| site.bucket.content_type(&format!("out/{name}")));
    assert_eq!(types, ["image/png", "application/json", "text/html; charset=utf-8"]);
    site.ok(&job);
    site.bucket.remove("out/1/0/0.png");
    site.start(&job).fails(1, &["changed since", "--force"]);

    site.ok(&format!("{TILES} -o local.pmtiles"));
    site.ok(&format!("{TILES} -o BUCKET/in/local.pmtiles"));
    assert_eq!(site.bucket.names("in"), ["in/local.pmtiles", "in/local.pmtiles.html"]);
    assert!(site.bucket.get("in/local.pmtiles") == site.folder.read("local.pmtiles"));
    site.start(&format!("{TILES} -o BUCKET/in/local.pmtiles")).fails(1, &["it exists", "--force"]);
    site.start("tiles BUCKET/in/local.pmtiles --force -o BUCKET/in/local.pmtiles").fails(2, &["is an input"]);
}

#[test]
fn a_stopped_job_stores_only_what_the_bucket_lacks() {
    let mut site = with_image();
    let (relay, job) = (Relay::before(&mut site.bucket), "tiles image.png --zoom 0-4 --scheme tms");
    site.ok(&format!("{job} -o local"));
    relay.fail(&["PUT", "tiles.json"]);
    let stuck = site.start(&format!("{job} -o BUCKET/out"));
    eventually("all tiles are stored", || (relay.failures() > 0).then_some(()));
    drop(stuck);
    site.bucket.remove("out/4/8/8.png");
    relay.fail(&["PUT", "/4/7/"]);
    site.ok(&format!("{job} -o BUCKET/out"));
    assert!(site.bucket.files_in("out") == files_in(&site.folder.path("local")));
}

#[test]
fn inputs_read_as_their_local_copies_do() {
    let site = with_image();
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    let mut files = files_in(&fixtures.join("raster"));
    files.extend(files_in(&fixtures.join("vector")).into_iter().chain(files_in(&site.folder.path(""))));
    let mut zip = zip::ZipArchive::new(std::io::Cursor::new(files["utm.shp.zip"].clone())).unwrap();
    zip.extract(site.folder.path("unzipped")).unwrap();
    for (name, bytes) in files_in(&site.folder.path("unzipped")) {
        files.insert(format!("loose.{}", name.rsplit('.').next().unwrap()), bytes);
    }
    let mut package = Vec::new();
    std::io::copy(&mut flate2::read::GzDecoder::new(&files["parcels.gpkg.gz"][..]), &mut package).unwrap();
    files.insert("parcels.gpkg".into(), package);
    let rasters = ["image.png", "photo.jpg", "overviews.tif", "seasons.nc", "colours.pmtiles", "colours.mbtiles"];
    let inputs = [&rasters[..], &["loose.shp", "parcels.gpkg", "indexed.fgb", "towns.parquet", "towns.xlsx"]].concat();
    let stem = |name: &str| name.split('.').next().unwrap().to_owned();
    for (name, bytes) in files.into_iter().filter(|(name, _)| inputs.iter().any(|input| stem(input) == stem(name))) {
        site.folder.write(&format!("copies/{name}"), &bytes);
        site.bucket.put(&format!("copies/{name}"), bytes);
    }
    for input in inputs {
        let remote = site.start(&format!("info BUCKET/copies/{input}")).ends_with(0);
        assert_eq!(
            remote.replace(&format!("{}/", site.bucket.url()), ""),
            site.start(&format!("info copies/{input}")).ends_with(0)
        );
    }
    site.ok("tiles BUCKET/copies/image.png --zoom 0 -o tiles");
    site.bucket.put("copies/image.pgw", [&site.folder.read("image.pgw"), &b"\n"[..]].concat());
    site.start("tiles BUCKET/copies/image.png --zoom 0 -o tiles").fails(1, &["image.pgw has changed"]);

    site.bucket.put("scene.toml", "size = 64\nbare = true\n[[layer]]\ninput = \"copies/image.png\"");
    site.ok("render BUCKET/scene.toml -o BUCKET/map.png --save-scene saved.toml");
    site.ok("render saved.toml -o again.png");
    site.ok("render image.png --size 64 --bare -o map.png");
    assert!(
        site.bucket.get("map.png") == site.folder.read("map.png")
            && site.folder.read("again.png") == site.folder.read("map.png")
    );
}

#[test]
fn a_large_file_is_uploaded_in_parts_and_read_by_range() {
    let mut site = with_image();
    let (relay, mut random) = (Relay::before(&mut site.bucket), fastrand::Rng::with_seed(1));
    // A TIFF says where its parts are, so anything may follow them.
    site.ok("render image.png --bare --size 64 -o small.tif");
    let mut large = site.folder.read("small.tif");
    large.extend((0..1021).map(|_| random.u8(..)).collect::<Vec<_>>().repeat(17 << 10));
    site.bucket.put("large.tif", large.clone());
    site.ok("render BUCKET/large.tif --bare --size 64 -o remote.png");
    site.ok("render small.tif --bare --size 64 -o local.png");
    assert!(site.folder.read("remote.png") == site.folder.read("local.png"));
    assert!(relay.take_bytes() < large.len() as u64 / 50);

    site.folder.write("large.txt", "0123456789abcdefg".repeat(1 << 16));
    site.folder
        .write("map.sh", r#"while read -r _; do printf '{"write": "'; cat large.txt; echo '", "result": 1}'; done"#);
    site.ok("reduce --source town.mbtiles --exec MAP --results none -o BUCKET/large.txt");
    assert!(site.bucket.get("large.txt") == site.folder.read("large.txt").repeat(16));
}

#[test]
fn a_wrong_name_or_key_is_a_clear_error() {
    let site = Site::new();
    site.start("info BUCKET/none.csv").fails(1, &["/none.csv: there is no such object"]);
    site.start("render -o BUCKET-none/map.png").fails(1, &["no such bucket"]);
    assert!(!site.start("render -o s3://me:hush@host/map.png").fails(2, &["s3://BUCKET/KEY"]).contains("hush"));
    site.bucket.put("points.csv", "lon,lat\n1,2\n");
    let with = |variables: &[(&str, &str)]| {
        Process::start(site.command("info BUCKET/points.csv").envs(variables.iter().copied()))
    };
    let message = with(&[("AWS_ACCESS_KEY_ID", "another")]).fails(1, &["access is denied", "AWS_ACCESS_KEY_ID"]);
    assert!(!message.contains(SECRET_KEY));

    // With no keys, requests go unsigned. A listener of our own stands in for the service that would lend some.
    let lender = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", lender.local_addr().unwrap());
    with(&[("AWS_ACCESS_KEY_ID", ""), ("AWS_SECRET_ACCESS_KEY", ""), ("AWS_METADATA_ENDPOINT", &address)])
        .fails(1, &["denied"]);
    lender.set_nonblocking(true).unwrap();
    assert!(lender.accept().is_err());
}
