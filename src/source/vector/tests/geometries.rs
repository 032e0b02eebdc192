//! Well-known text and binary.

use super::*;

fn parse(geometry: &str) -> Vec<Run> {
    runs(&read("a.tsv", format!("id\twkt\n1\t{geometry}\n")))
}

#[test]
fn text_in_every_spelling() {
    let points = [(0, Shape::Points, vec![[1.0, 2.0], [-3.5, 4.0]])];
    for text in [
        "MULTIPOINT(1 2,-3.5 4)",
        "multipoint z ((1 2 9), EMPTY, (-3.5 4e0 9))",
        "SRID=4326;MULTIPOINTM(1 2 0, -3.5 4 0)",
    ] {
        assert_eq!(parse(text), points, "{text}");
    }
    let mixed =
        parse("GEOMETRYCOLLECTION (POINT EMPTY, LINESTRING (0 0, 1 1), POLYGON ((0 0, 4 0, 0 4), (1 1, 2 1, 1 2)))");
    assert_eq!(mixed.iter().map(|run| run.1).collect::<Vec<_>>(), [Shape::Line, Shape::Outer, Shape::Hole]);
    assert_refused("a.tsv", "wkt\tid\nPOINT (1 2)\t1\nLINESTRING (1 2, 3\t2\n", &["line 3", "a number"]);
}

#[test]
fn binary_in_either_byte_order() {
    let big_endian_with_z = "00000003E93FF000000000000040000000000000004008000000000000";
    let postgis_with_m = "0101000060E6100000000000000000F03F00000000000000400000000000000840";
    for hex in [big_endian_with_z, postgis_with_m] {
        assert_eq!(parse(hex), [(0, Shape::Points, vec![[1.0, 2.0]])]);
    }
    assert_eq!(parse("0101000000000000000000F87F000000000000F87F"), []);
    assert_refused("a.csv", "id,geom\n1,0102000000FFFFFFFF000000000000F03F0000000000000040\n", &["cut short"]);
}

#[test]
fn arcs_follow_their_circle_the_way_round_that_they_say() {
    let area = |ring: &[[f64; 2]]| {
        ring.windows(2).map(|edge| edge[0][0] * edge[1][1] - edge[1][0] * edge[0][1]).sum::<f64>() / 2.0
    };
    let pi = std::f64::consts::PI;
    for (ring, expected) in [
        ("COMPOUNDCURVE (CIRCULARSTRING (6 5, 4 5, 5 4), (5 4, 5 5, 6 5))", 0.75 * pi),
        ("COMPOUNDCURVE (CIRCULARSTRING (6 5, 4 5, 5 6), (5 6, 5 5, 6 5))", -0.75 * pi),
        ("CIRCULARSTRING (6 5, 4 5, 6 5)", -pi),
    ] {
        let runs = parse(&format!("MULTISURFACE (CURVEPOLYGON ({ring}))"));
        assert_eq!((runs.len(), runs[0].1), (1, Shape::Outer));
        assert!((area(&runs[0].2) - expected).abs() < 1e-3, "{ring}: {}", area(&runs[0].2));
    }
}
