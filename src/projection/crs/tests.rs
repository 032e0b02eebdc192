use glam::{DVec2, dvec2};

use super::{Crs, registry};

/// A code, a position, the place that PROJ gives it, and the system as Esri's .prj files write it.
const SYSTEMS: &str = include_str!("../../../tests/fixtures/raster/systems.tsv");

fn systems() -> impl Iterator<Item = (&'static str, DVec2, DVec2, &'static str)> {
    SYSTEMS.lines().map(|line| {
        let columns: Vec<_> = line.split('\t').collect();
        let pair = |at: usize| dvec2(columns[at].parse().unwrap(), columns[at + 1].parse().unwrap());
        (columns[0], pair(1), pair(3), columns[5])
    })
}

fn metres(a: DVec2, b: DVec2) -> f64 {
    ((a - b) * dvec2(a.y.to_radians().cos(), 1.0)).length() * 111_320.0
}

#[test]
fn agrees_with_proj_by_code_and_by_prj() {
    for (code, point, place, prj) in systems() {
        let (_, after_name) = prj.split_once("\",").unwrap();
        let renamed = format!("{}[\"Mine\",{after_name}", &prj[..6]);
        for (text, name) in [(code, code), (prj, code), (&renamed, "Mine")] {
            let crs = Crs::parse(text).unwrap();
            let found = crs.to_degrees(point).unwrap();
            assert_eq!(crs.name(), name);
            assert!(metres(found, place) < 1.0, "{text}: {found} is {} m from {place}", metres(found, place));
            assert!(metres(crs.to_degrees(crs.from_degrees(found).unwrap()).unwrap(), found) < 0.5, "{text}");
        }
    }
}

/// The places are those of PROJ 9.8.1's `cs2cs`.
#[test]
fn regional_shifts_and_spherical_or_ellipsoidal_formulas_are_those_of_proj() {
    let atlas = r#"PROJCS["NAD27 / US National Atlas Equal Area",GEOGCS["NAD27",DATUM["North_American_Datum_1927",SPHEROID["Clarke 1866",6378206.4,294.978698213898]],PRIMEM["Greenwich",0],UNIT["degree",0.0174532925199433]],PROJECTION["Lambert_Azimuthal_Equal_Area"],PARAMETER["latitude_of_center",45],PARAMETER["longitude_of_center",-100],PARAMETER["false_easting",0],PARAMETER["false_northing",0],UNIT["metre",1]]"#;
    for (text, point, place) in [
        ("EPSG:4230", [-7.5, 41.0], [-7.50142672, 40.99885989]),
        ("EPSG:4230", [10.0, 52.0], [9.99884341, 51.99926345]),
        ("EPSG:4267", [-147.7, 64.8], [-147.70245708, 64.79956022]),
        ("EPSG:4087", [1113194.91, 5540847.04], [10.0, 50.0]),
        ("+proj=eqc +lat_ts=40 +lat_0=20 +datum=WGS84", [4269692.848, -1106511.421], [50.0, 10.0]),
        (atlas, [850053.705, -504361.235], [-90.0, 40.0]),
    ] {
        let crs = Crs::parse(text).unwrap();
        let found = crs.to_degrees(point.into()).unwrap();
        assert!(metres(found, place.into()) < 0.1, "{text}: {found}");
        assert!(metres(crs.to_degrees(crs.from_degrees(found).unwrap()).unwrap(), found) < 0.1, "{text}");
    }
}

/// The positions are those of PROJ 9.8.1.
#[test]
fn unstated_axes_and_projections_that_the_library_lacks_are_those_of_proj() {
    let krovak = r#"PROJCS["S-JTSK / Krovak",GEOGCS["S-JTSK",DATUM["System_of_the_Unified_Trigonometrical_Cadastral_Network",SPHEROID["Bessel 1841",6377397.155,299.1528128]],PRIMEM["Greenwich",0],UNIT["degree",0.0174532925199433]],PROJECTION["Krovak"],PARAMETER["latitude_of_center",49.5],PARAMETER["longitude_of_center",24.8333333333333],PARAMETER["azimuth",30.2881397527778],PARAMETER["pseudo_standard_parallel_1",78.5],PARAMETER["scale_factor",0.9999],PARAMETER["false_easting",0],PARAMETER["false_northing",0],UNIT["metre",1]]"#;
    let goode = r#"PROJCS["unknown",GEOGCS["GCS_unknown",DATUM["D_WGS_1984",SPHEROID["WGS_1984",6378137.0,298.257223563]],PRIMEM["Greenwich",0.0],UNIT["Degree",0.0174532925199433]],PROJECTION["Goode_Homolosine"],PARAMETER["False_Easting",0.0],PARAMETER["False_Northing",0.0],PARAMETER["Central_Meridian",0.0],PARAMETER["Option",1.0],UNIT["Meter",1.0]]"#;
    for (text, point, place) in [
        (krovak, [1185332.135, 571972.055], [17.0, 49.0]),
        (goode, [-6679169.448, -5536683.825], [-60.0, -50.0]),
        ("ESRI:54042", [6751145.164, 6966592.713], [100.0, 60.0]),
        ("EPSG:5170", [199929.392, 388707.243], [127.0, 37.0]),
        (
            "+proj=ob_tran +o_proj=robin +o_lat_p=50 +o_lon_p=-30 +lon_0=20 +R=6371008.8",
            [5505463.399, -1502110.640],
            [100.0, -10.0],
        ),
    ] {
        let crs = Crs::parse(text).unwrap();
        let found = crs.to_degrees(point.into()).unwrap();
        assert!(metres(found, place.into()) < 3.0, "{text}: {found}");
        assert!(crs.from_degrees(found).unwrap().distance(point.into()) < 0.5, "{text}");
    }
}

#[test]
fn reads_every_spelling_of_a_code() {
    for text in [
        "epsg:27700",
        " 27700\n",
        "urn:ogc:def:crs:EPSG::27700",
        "http://www.opengis.net/def/crs/EPSG/0/27700",
        "EPSG:27700+5701",
        "+init=epsg:27700",
    ] {
        assert_eq!(Crs::parse(text).unwrap().name(), "EPSG:27700", "{text}");
    }
    for text in ["urn:ogc:def:crs:OGC:1.3:CRS84", "CRS84", "EPSG:4258", "+proj=longlat +datum=WGS84 +no_defs"] {
        assert!(Crs::parse(text).unwrap().is_wgs84(), "{text}");
    }
    assert!(!Crs::parse("+proj=longlat +datum=NAD27").unwrap().is_wgs84());
}

#[test]
fn a_registered_name_does_not_override_changed_parameters() {
    let (_, point, place, prj) = systems().find(|(code, ..)| *code == "EPSG:27700").unwrap();
    let moved = Crs::parse(&prj.replace("400000.0", "400050.0")).unwrap();
    assert!(metres(moved.to_degrees(point + dvec2(50.0, 0.0)).unwrap(), place) < 1.0);
}

#[test]
fn reads_systems_with_heights_or_a_bound_shift() {
    let (_, point, place, prj) = systems().find(|(code, ..)| *code == "EPSG:28992").unwrap();
    let heights = r#"VERT_CS["NAP",VERT_DATUM["NAP",2005],UNIT["metre",1]]"#;
    for text in [format!(r#"COMPD_CS["RD + NAP",{prj},{heights}]"#), format!("{prj},{heights}")] {
        assert!(metres(Crs::parse(&text).unwrap().to_degrees(point).unwrap(), place) < 1.0, "{text}");
    }
    let local = r#"GEOGCRS["x",DATUM["Island",ELLIPSOID["i",6378388,297]],CS[ellipsoidal,2],ANGLEUNIT["degree",0.0174532925199433]]"#;
    let shift = r#"METHOD["Geocentric translations (geog2D domain)"],PARAMETER["X-axis translation",0],PARAMETER["Y-axis translation",100],PARAMETER["Z-axis translation",0]"#;
    let target = r#"GEOGCRS["WGS 84",ID["EPSG",4326]]"#;
    let bound =
        Crs::parse(&format!(r#"BOUNDCRS[SOURCECRS[{local}],TARGETCRS[{target}],ABRIDGEDTRANSFORMATION["s",{shift}]]"#))
            .unwrap();
    assert!((metres(bound.to_degrees(DVec2::ZERO).unwrap(), DVec2::ZERO) - 100.0).abs() < 0.1);
}

#[test]
fn refuses_what_it_does_not_know() {
    let (.., prj) = systems().find(|(code, ..)| *code == "EPSG:27700").unwrap();
    let (datum, method) = (prj.replace("D_OSGB_1936", "D_Atlantis"), prj.replace("Transverse_Mercator", "Origami"));
    let deep = "A[".repeat(100_000);
    for (text, cause) in [
        ("EPSG:99999", "EPSG:99999"),
        ("EPSG:4978", "EPSG:4978"),
        ("mercator", "not a coordinate system"),
        ("+proj=isea", "`isea`"),
        ("+proj=longlat +R=3396190", "not a map of the Earth"),
        ("+proj=longlat +ellps=airy +nadgrids=ostn15.gsb", "ostn15.gsb"),
        (&datum, "D_Atlantis"),
        (&method, "Origami"),
        (&deep, "nodes"),
    ] {
        let error = Crs::parse(text).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn the_edges_of_a_world_map_stay_on_their_sides() {
    for crs in
        ["EPSG:3857", "ESRI:54009", "ESRI:54030", "ESRI:54008", "EPSG:8857"].map(|code| Crs::parse(code).unwrap())
    {
        for place in [dvec2(-180.0, -16.5), dvec2(180.0, 68.9)] {
            let rounded = crs.from_degrees(place).unwrap() + dvec2(1e-3f64.copysign(place.x), 0.0);
            let back = crs.to_degrees(rounded);
            assert!(back.is_some_and(|back| metres(back, place) < 10.0), "{crs:?}: {place} came back as {back:?}");
        }
    }
}

#[test]
fn every_epsg_system_builds_or_names_its_projection() {
    let errors = registry::entries()
        .filter(|entry| entry.code.starts_with("EPSG:"))
        .filter_map(|entry| Crs::new(entry.code, entry.definition, entry.shift, 1.0).err());
    let (unsupported, others): (Vec<_>, Vec<_>) = errors.partition(|error| error.contains("is not supported"));
    assert_eq!(others, Vec::<String>::new());
    assert!(unsupported.len() < 10, "{unsupported:?}");
}

#[test]
fn damaged_text_gives_an_error_or_finite_places() {
    let mut random = fastrand::Rng::with_seed(3);
    let definitions = systems().flat_map(|(code, .., prj)| [prj, registry::system(code).unwrap().definition]);
    for text in definitions.collect::<Vec<_>>().repeat(8) {
        let mut bytes = text.as_bytes().to_vec();
        let at = random.usize(..bytes.len());
        bytes[at] = *random.choice(b"[],\"=+-e09 \xc3").unwrap();
        if let Ok(crs) = Crs::parse(&String::from_utf8_lossy(&bytes)) {
            for point in [DVec2::ZERO, DVec2::splat(4e6), DVec2::MAX, DVec2::NAN] {
                assert!(
                    [crs.to_degrees(point), crs.from_degrees(point)].iter().flatten().all(|found| found.is_finite())
                );
            }
        }
    }
}
