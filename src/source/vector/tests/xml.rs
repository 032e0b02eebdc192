//! GPX and KML.

use super::*;

pub const GPX: &str = r#"<?xml version="1.0" encoding="ISO-8859-1"?>
<gpx xmlns="http://www.topografix.com/GPX/1/1"><metadata><name>Trip</name></metadata>
<wpt lat="47.5" lon="8.5"><ele>408.5</ele><name>Z&#252;rich &amp; café</name></wpt>
<rte><name>12</name><rtept lat="1" lon="2"/><rtept lat="3" lon="4"/></rte>
<trk><trkseg><trkpt lon="5" lat="6"><extensions><x:hr>140</x:hr></extensions></trkpt><trkpt lon="7" lat="8"/></trkseg>
<trkseg/></trk></gpx>"#;

pub const KML: &str = r#"<kml><Document><Folder><name>Fields</name>
<Placemark><name><![CDATA[A <b>]]></name><ExtendedData><Data name="size"><value>2.5</value></Data></ExtendedData>
<MultiGeometry><Polygon>
  <innerBoundaryIs><LinearRing><coordinates>1,1 2,1 1,2</coordinates></LinearRing></innerBoundaryIs>
  <outerBoundaryIs><LinearRing><coordinates> 0,0,9
    4, 0, 9  0 ,4,9 </coordinates></LinearRing></outerBoundaryIs>
</Polygon><Point><coordinates>3,3</coordinates></Point></MultiGeometry></Placemark></Folder>
<Folder><name>Walks</name><Placemark><gx:Track><gx:coord>1 2 3</gx:coord><gx:coord>4 5 6</gx:coord></gx:Track></Placemark>
</Folder></Document></kml>"#;

#[test]
fn gpx_gives_waypoints_routes_and_tracks() {
    let all = read("a.gpx", encoding_rs::WINDOWS_1252.encode(GPX).0);
    let lines = [(1, Shape::Line, vec![[2.0, 1.0], [4.0, 3.0]]), (2, Shape::Line, vec![[5.0, 6.0], [7.0, 8.0]])];
    assert_eq!((all.features.coordinates[0], &runs(&all)[1..]), ([8.5, 47.5], &lines[..]));
    assert_eq!(column(&all, "name"), r#"["Zürich & café","12",null]"#);
    assert_eq!(read("a.gpx", GPX), all);
    assert_eq!(column(&try_read("a.gpx", GPX, &layer("track_points")).unwrap(), "hr"), "[140,null]");
    assert_refused("a.gpx", GPX.replace(r#" lat="8""#, ""), &["line 5", "no `lat`", "--skip-bad"]);
}

#[test]
fn kml_gives_the_placemarks_of_all_folders_or_one() {
    let all = read("a.kml", KML);
    let expected = [
        (0, Shape::Outer, vec![[0.0, 0.0], [4.0, 0.0], [0.0, 4.0]]),
        (0, Shape::Hole, vec![[1.0, 1.0], [2.0, 1.0], [1.0, 2.0]]),
        (0, Shape::Points, vec![[3.0, 3.0]]),
        (1, Shape::Line, vec![[1.0, 2.0], [4.0, 5.0]]),
    ];
    assert_eq!(runs(&all), expected);
    assert_eq!((column(&all, "name"), column(&all, "size")), (r#"["A <b>",null]"#.into(), "[2.5,null]".into()));
    assert_eq!(try_read("a.kml", KML, &layer("Walks")).unwrap().features.coordinates, expected[3].2);
    assert_refused("a.kml", KML.replace(">3,3<", ">3,5,3,5<"), &["line 2", "`3,5,3,5`"]);
}

#[test]
fn links_are_followed_only_within_the_archive() {
    let linking = "<kml><NetworkLink><Link><href>doc.kml</href></Link></NetworkLink></kml>";
    assert_refused("a.kml", linking, &["no placemarks", "NetworkLink"]);
    assert_refused("a.kmz", zipped(&[("doc.kml", linking.as_bytes())]), &["no placemarks"]);
}
