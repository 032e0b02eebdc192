//! Files in other coordinate systems.

use glam::DVec2;

use super::*;
use crate::projection::crs::Crs;

#[test]
fn vertices_return_to_where_gdal_took_them_from() {
    let original = read("a.json", fixture("parcels.geojson"));
    for name in [
        "utm.shp.zip",
        "utm.geojson",
        "indexed.fgb",
        #[cfg(feature = "parquet")]
        "utm.parquet",
    ] {
        let copy = read(name, fixture(name));
        assert_eq!(copy.crs, if name == "indexed.fgb" { "EPSG:3035" } else { "EPSG:32632" });
        for vertex in &original.features.coordinates {
            let is_near = |other: &[f64; 2]| DVec2::from(*vertex).distance(DVec2::from(*other)) < 1e-7;
            assert!(copy.features.coordinates.iter().any(is_near), "{name} lacks {vertex:?}");
        }
    }
}

fn line(crs: &str, from: DVec2, to: DVec2) -> Vec<[f64; 2]> {
    let text = serde_json::json!({ "type": "LineString", "coordinates": [from.to_array(), to.to_array()] }).to_string();
    try_read("a.json", text, &in_crs(crs)).unwrap().features.coordinates
}

#[test]
fn edges_stay_straight_in_the_files_coordinates() {
    let mut random = fastrand::Rng::with_seed(4);
    let mut somewhere = || DVec2::new(random.f64() - 0.5, random.f64() - 0.5) * 4e6;
    let mut cases: Vec<_> = (0..20).map(|_| ("EPSG:3031", somewhere(), somewhere())).collect();
    cases.extend([
        ("EPSG:3031", DVec2::new(-1e6, -5e5), DVec2::new(2e6, 1e6)), // over the pole
        ("EPSG:3031", DVec2::new(1e6, -5e5), DVec2::ZERO),           // to the pole
        ("EPSG:32660", DVec2::new(6e5, 6e6), DVec2::new(9e5, 6.1e6)), // across the dateline
        ("EPSG:3857", DVec2::new(-2e7, -8e6), DVec2::new(2e7, 8e6)), // S-shaped, and nearly round the world
    ]);
    for (name, from, to) in cases {
        let (crs, pieces) = (Crs::parse(name).unwrap(), line(name, from, to));
        assert!(pieces.len() < 5000);
        for piece in pieces.windows(2) {
            let (a, b) = (DVec2::from(piece[0]), DVec2::from(piece[1]));
            let step = DVec2::new((b.x - a.x + 180.0).rem_euclid(360.0) - 180.0, b.y - a.y);
            let metres = (crs.from_degrees(a + step / 2.0).unwrap() - from).perp_dot((to - from).normalize()).abs();
            // 11 m on the ground, which Mercator stretches by up to two here.
            assert!(metres < 25.0, "{name} {from} to {to}: {piece:?} strays {metres} m");
        }
        assert!(line(name, to, from).iter().rev().eq(&pieces), "{name} {from} to {to} depends on its direction");
    }
}

#[test]
fn the_outline_of_a_world_map_is_on_the_map() {
    // Fiji's edge at 180°, as PROJ projects it.
    let fiji = DVec2::new(17601618.097388446, -1976619.1514704837);
    let [lon, lat] = line("ESRI:54009", fiji, DVec2::ZERO)[0];
    assert!((lon - 180.0).abs() < 1e-6 && (lat + 16.067133).abs() < 1e-6, "{lon}, {lat}");
    let beyond = try_read("a.json", r#"{"type":"Point","coordinates":[0,9500000]}"#, &in_crs("ESRI:54009"));
    assert!(beyond.unwrap_err().contains("is not a position in ESRI:54009"));
}

#[test]
fn an_unknown_system_is_an_error() {
    let text = String::from_utf8(fixture("utm.geojson")).unwrap().replace("32632", "999999");
    assert_refused("a.json", &text, &["999999", "--crs"]);
    assert_eq!(try_read("a.json", &text, &in_crs("EPSG:32632")).unwrap().crs, "EPSG:32632");
}
