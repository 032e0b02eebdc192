"""Writes registry.tsv.gz from the EPSG and Esri definitions in PROJ's database.

Run `pip install pyproj && python make_registry.py`. The EPSG Dataset belongs to IOGP (https://epsg.org).

Rows, with tabs between the columns and `|` between names:
    CODE     NAMES  PROJ STRING  DEGREES PER UNIT (geographic systems only)  SHIFT  AREA  HORIZONTAL  DATUM
    D:CODE   NAMES  ELLIPSOID    (empty)                                     SHIFT  (empty)  (empty)  REGIONAL
SHIFT is a `+towgs84` value, or empty where coordinates are taken as WGS 84 unchanged.
AREA is the area of use: west, south, east and north. HORIZONTAL is the code of a compound system's first part.
REGIONAL lists a datum's shifts as `AREA:SHIFT;AREA:SHIFT`, the best first. DATUM names the row that has such a list.
"""

import gzip
import math
import re
import sqlite3
import warnings
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import pyproj

# West, south, east and north.
Box = list[float]
Terms = list[float]
# Whether it is official and whether it leads straight to WGS 84; its area; its accuracy; its terms.
Shift = tuple[tuple[bool, bool], Box, float, Terms]

warnings.simplefilter("ignore")
db = sqlite3.connect(Path(pyproj.datadir.get_data_dir()) / "proj.db")
UNITS = {code: factor for code, factor in db.execute("select code, conv_factor from unit_of_measure")}
DATUM_OF = dict(db.execute("select auth_name||':'||code, datum_auth_name||':'||datum_code from geodetic_crs"))
BASE_OF = dict(
    db.execute("select auth_name||':'||code, geodetic_crs_auth_name||':'||geodetic_crs_code from projected_crs")
)
WGS84 = "EPSG:6326"
ARC_SECOND = 9104
COORDINATE_FRAME = {1032, 1038, 1056, 1057, 1132, 9607, 9636}

areas: dict[tuple[str, str], Box] = {}
for table, code, *box in db.execute(
    """select object_table_name, object_auth_name||':'||object_code, west_lon, south_lat, east_lon, north_lat
       from usage join extent on extent.auth_name = extent_auth_name and extent.code = extent_code
       where west_lon is not null"""
):
    areas.setdefault((table, code), box)

# The box round a country's waters holds much of its land too.
OFFSHORE = set(
    db.execute(
        "select west_lon, south_lat, east_lon, north_lat from extent where name like '%- offshore%' or name like '%common offshore%'"
    )
)

aliases = defaultdict(list)
for table, code, name in db.execute(
    "select table_name, auth_name||':'||code, alt_name from alias_name where source = 'ESRI' or table_name = 'geodetic_datum'"
):
    aliases[table, code].append(name)


def overlap(a: Box, b: Box) -> float:
    """Square degrees that two boxes share."""
    (aw, ae), (bw, be) = ((box[0], box[2] + 360 * (box[2] < box[0])) for box in (a, b))
    width = sum(max(0, min(ae, be + turn) - max(aw, bw + turn)) for turn in (-360, 0, 360))
    return width * max(0, min(a[3], b[3]) - max(a[1], b[1]))


def helmerts() -> Iterator[tuple[str, str, Terms, Box, float, bool]]:
    """Each published shift as source datum, target datum, seven position-vector terms, area and accuracy."""
    superseded = {
        code
        for (code,) in db.execute(
            "select superseded_auth_name||':'||superseded_code from supersession where superseded_table_name = 'helmert_transformation' and replacement_table_name = 'helmert_transformation'"
        )
    }
    for code, source, target, method, accuracy, *t, t_unit, rx, ry, rz, r_unit, scale, s_unit, px, py, pz in db.execute(
        """select auth_name||':'||code, source_crs_auth_name||':'||source_crs_code, target_crs_auth_name||':'||target_crs_code,
           method_code, accuracy, tx, ty, tz, translation_uom_code, rx, ry, rz, rotation_uom_code, scale_difference,
           scale_difference_uom_code, px, py, pz from helmert_transformation_table where not deprecated"""
    ):
        area = areas.get(("helmert_transformation", code))
        if code in superseded or not area or not {source, target} <= DATUM_OF.keys():
            continue
        t = [v * UNITS[t_unit] for v in t]
        sign = -1 if method in COORDINATE_FRAME else 1
        r = [sign * (v or 0) * UNITS.get(r_unit, 0) for v in (rx, ry, rz)]
        s = (scale or 0) * UNITS.get(s_unit, 0)
        if px is not None:  # Molodensky-Badekas turns about a point: fold that into the translation.
            turned = (r[1] * pz - r[2] * py, r[2] * px - r[0] * pz, r[0] * py - r[1] * px)
            t = [v - s * p - (1 + s) * q for v, p, q in zip(t, (px, py, pz), turned, strict=False)]
        terms = t + [math.degrees(v) * 3600 for v in r] + [s * 1e6]
        yield DATUM_OF[source], DATUM_OF[target], terms, area, accuracy or 999, code.startswith("EPSG")


def geocentric(datum: str) -> bool:
    return datum == WGS84 or datum in NULL_SHIFT and ELLIPSOIDS[datum] in ("EPSG:7019", "EPSG:7030")


ELLIPSOIDS = dict(
    db.execute("select auth_name||':'||code, ellipsoid_auth_name||':'||ellipsoid_code from geodetic_datum")
)
HELMERTS = list(helmerts())
NULL_SHIFT = {source for source, target, terms, *_ in HELMERTS if target == WGS84 and not any(terms)}
shifts: defaultdict[str, list[Shift]] = defaultdict(list)
for source, target, terms, area, accuracy, official in HELMERTS:
    if geocentric(target) and not geocentric(source):
        shifts[source].append(((official, target == WGS84), area, accuracy, terms))
# A datum counted from Paris or Ferro shifts as its Greenwich twin does.
for source, target, turn, unit in db.execute(
    """select source_crs_auth_name||':'||source_crs_code, target_crs_auth_name||':'||target_crs_code, param1_value, param1_uom_code
       from other_transformation where method_code = 9601"""
):
    # Tokyo 1892 is turned by a few seconds that no prime meridian accounts for.
    seconds = turn if unit == ARC_SECOND else 0
    shifts[DATUM_OF[source]] += [
        (rank, area, accuracy, [*terms[:5], terms[5] + seconds, terms[6]])
        for rank, area, accuracy, terms in shifts.get(DATUM_OF[target], [])
    ]
# Some reach WGS 84 only by way of another, such as WGS 72. The terms are small enough to add.
direct = {datum: found for datum, found in shifts.items() if found}
for source, target, terms, area, accuracy, official in HELMERTS:
    if source not in direct and not geocentric(source) and target in direct:
        onward = max(direct[target], key=lambda entry: (overlap(area, entry[1]), entry[0], -entry[2]))
        shifts[source].append(
            ((official, False), area, accuracy, [a + b for a, b in zip(terms, onward[3], strict=False)])
        )


def shift(datum: str, area: Box | None) -> str:
    """The shift that covers most of an area, and among near equals the most accurate."""
    found = shifts.get(datum)
    if not found:
        return ""
    area = area or [-180, -90, 180, 90]
    most = max(overlap(area, entry[1]) for entry in found)
    near = [entry for entry in found if overlap(area, entry[1]) >= 0.9 * most]
    return towgs84(max(near, key=lambda entry: (entry[0], -entry[2]))[3])


def regional(datum: str) -> str:
    """A datum's shifts in the order that PROJ tries them: the most accurate, and among equals the most local."""
    found = shifts.get(datum, [])
    if len({towgs84(entry[3]) for entry in found}) < 2:
        return ""
    ranked = sorted(
        found, key=lambda entry: (not entry[0][1], tuple(entry[1]) in OFFSHORE, entry[2], overlap(entry[1], entry[1]))
    )
    return ";".join(f"{sides(area)}:{towgs84(terms)}" for _, area, _, terms in ranked)


def sides(area: Box | None) -> str:
    return ",".join(f"{side:g}" for side in area or [])


def towgs84(terms: Terms) -> str:
    return ",".join(f"{round(v, 6) + 0:.10g}" for v in (terms if any(terms[3:]) else terms[:3]))


def ellipsoid(shape: pyproj.crs.Ellipsoid) -> str:
    a, rf = shape.semi_major_metre, shape.inverse_flattening
    return f"+a={a:.12g} +rf={rf:.14g}" if rf else f"+R={a:.12g}"


def names(table: str, code: str, name: str) -> str:
    """Names as `plain` in registry.rs reduces them."""
    plain = (re.sub("[^a-z0-9]", "", re.sub("^d_", "", n.lower())) for n in [name, *aliases[table, code]])
    return "|".join(dict.fromkeys(plain))


def rows() -> Iterator[tuple[str, ...]]:
    ours = "where auth_name in ('EPSG', 'ESRI')"
    order = "order by auth_name, deprecated, cast(code as integer)"
    for code, name in db.execute(f"select auth_name||':'||code, name from geodetic_datum {ours} {order}").fetchall():
        shape = pyproj.crs.Ellipsoid.from_authority(*ELLIPSOIDS[code].split(":"))
        if 6.3e6 < shape.semi_major_metre < 6.4e6:
            yield (
                f"D:{code}",
                names("geodetic_datum", code, name),
                ellipsoid(shape),
                "",
                shift(code, areas.get(("geodetic_datum", code))),
                "",
                "",
                regional(code),
            )
    for table, code, name in db.execute(
        f"select table_name, auth_name||':'||code, name from crs_view {ours} and type in ('geographic 2D', 'geographic 3D', 'projected', 'compound') "
        "order by type like '%3D', auth_name, deprecated, cast(code as integer)"
    ).fetchall():
        crs = pyproj.CRS(code)
        flat = crs.sub_crs_list[0] if crs.is_compound else crs
        try:
            text = flat.to_proj4()
        except pyproj.exceptions.CRSError:
            continue
        if not text or not 6.3e6 < flat.ellipsoid.semi_major_metre < 6.4e6:
            continue
        if "+datum=" in text:
            text += " " + ellipsoid(flat.ellipsoid)
        text = re.sub(r" \+(datum|towgs84|nadgrids|no_defs|type|wktext|vunits|geoidgrids)\S*", "", text)
        own = flat.to_json_dict().get("id")
        own = f"{own['authority']}:{own['code']}" if own else code
        datum = DATUM_OF.get(BASE_OF.get(own, own), "")
        degrees = f"{math.degrees(flat.axis_info[0].unit_conversion_factor):.12g}" if flat.is_geographic else ""
        area = areas.get((table, code))
        horizontal = own if crs.is_compound and own != code else ""
        yield (
            code,
            names(table, code, name),
            text,
            degrees,
            shift(datum, area),
            sides(area),
            horizontal,
            f"D:{datum}" if regional(datum) else "",
        )


text = "".join("\t".join(row) + "\n" for row in rows())
Path(__file__).with_name("registry.tsv.gz").write_bytes(gzip.compress(text.encode(), mtime=0))
