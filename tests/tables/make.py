"""Records where PROJ puts some places, for every projection in the catalogue and for some turned globes.

Run `python make.py` with pyproj. It needs PROJ 9.7, which has Spilhaus and the present scale of Wagner VI.
"""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyproj

Place = tuple[float, float]
Filter = Callable[[Place], bool]

SPHERE = "+R=6371008.8"
SCATTERED: list[Place] = [
    (round((index * 137.508 + 11) % 360 - 180, 1), round(math.degrees(math.asin((index + 0.5) / 10 - 1)), 1))
    for index in range(20)
]
AWKWARD: list[Place] = [(0, 0), (0.01, 0.02), (0, 52), (77, 0), (180, 33), (-180, -61), (121, 89.5), (-33, -89.5)]
POLES: list[Place] = [(25, 90), (-125, -90)]


def everywhere(_: Place) -> bool:
    return True


def off_poles(place: Place) -> bool:
    return abs(place[1]) < 90


def latitudes(south: float, north: float) -> Filter:
    return lambda place: south <= place[1] <= north


def near(lon: float, lat: float, degrees: float) -> Filter:
    globe = pyproj.Geod(a=math.degrees(1), f=0)
    return lambda place: bool(globe.inv(lon, lat, *place)[2] < degrees)


@dataclass
class Case:
    """A projection as Terrella is given it."""

    text: str
    # Leaves out places beyond the limit that Terrella gives an endless map, and those where PROJ is coarse.
    keep: Filter = everywhere
    # What PROJ must be told to match the defaults of a bare name.
    defaults: str = ""
    metres: float = 0.01
    places: Sequence[Place] = (*SCATTERED, *AWKWARD, *POLES)

    def for_proj(self) -> str:
        return self.text if "=" in self.text or ":" in self.text else f"+proj={self.text} {self.defaults} {SPHERE}"

    def transformer(self) -> pyproj.Transformer:
        # Read as a coordinate system, a string gets datum shifts, but other defaults than the projection's own.
        if ":" in self.text or "towgs84" in self.text or "+pm" in self.text or "longlat" in self.text:
            return pyproj.Transformer.from_crs("EPSG:4326", self.for_proj(), always_xy=True)
        return pyproj.Transformer.from_pipeline(self.for_proj())

    def rows(self) -> Iterator[str]:
        transformer = self.transformer()
        for place in filter(self.keep, self.places):
            x, y = transformer.transform(*place)
            yield f"{place[0]:g} {place[1]:g} " + (f"{x:.11g} {y:.11g}" if math.isfinite(x) else "nan nan")


def sphere(text: str, keep: Filter = everywhere, metres: float = 0.01) -> Case:
    return Case(f"+proj={text} {SPHERE}", keep, metres=metres)


def ellipsoid(text: str, keep: Filter = everywhere, metres: float = 0.01) -> Case:
    return Case(f"+proj={text}", keep, metres=metres)


def grid(code: str, metres: float = 0.01) -> Case:
    """Nine places over a registered system's area of use, and a little inside it."""
    area = pyproj.CRS(code).area_of_use
    assert area is not None
    west, south, east, north = area.bounds
    shares = itertools.product([0.03, 0.45, 0.97], repeat=2)
    places = [(round(west + (east - west) * x, 2), round(south + (north - south) * y, 2)) for x, y in shares]
    return Case(code, metres=metres, places=places)


def transverse(lon_0: float, degrees: float) -> Filter:
    """Within some degrees of a meridian's great circle, and off the cut along the far equator."""
    east, west = (near(lon_0 + side, 0, 90 - degrees) for side in (90, -90))
    return lambda place: not (east(place) or west(place) or (place[1] == 0 and not near(lon_0, 0, 90)(place)))


def off_cuts(place: Place) -> bool:
    """PROJ and Terrella may choose different banks for a place that is exactly on an interruption."""
    return place[0] % 90 != 0


CONE = "+lat_1=20 +lat_2=50"
MERCATOR = latitudes(-85, 85)
CASES = [
    *map(Case, ["eqearth", "natearth", "natearth2", "sinu", "kav7", "times", "wag4", "hatano", "mbtfpq", "nell_h"]),
    *map(Case, ["eck1", "eck2", "eck3", "eck5", "eck6", "putp4p", "crast", "qua_aut", "fouc", "collg", "eqc", "cea"]),
    *map(Case, ["mill", "comill", "patterson", "gall", "wintri", "aitoff", "hammer", "wag7", "lagrng", "cass"]),
    *map(Case, ["ortho", "laea", "aeqd", "eck4"]),
    # PROJ takes the root of a rounding error at Fahey's poles, and fails beside Van der Grinten's origin.
    Case("fahey", off_poles),
    Case("vandg", lambda place: place != (0.01, 0.02)),
    # PROJ keeps Robinson's table in single precision.
    Case("robin", off_poles, metres=1),
    # PROJ's iteration stops 100 m short of Mollweide's poles.
    *(Case(name, off_poles) for name in ["moll", "goode", "igh", "igh_o", "imoll", "imoll_o", "wink2"]),
    # The loximuthal poles are points in PROJ and short lines here.
    Case("loxim", off_poles),
    # PROJ has dropped this factor since 9.5.
    Case("wag6", defaults=f"+to_meter={1 / 0.94745}"),
    Case("healpix", off_cuts),
    # PROJ's elliptic integral is good to 1e-7.
    Case("peirce_q", metres=1),
    Case("spilhaus", metres=1),
    Case("tobmerc", MERCATOR),
    # On a sphere PROJ's northing is a decimetre out on the equator.
    Case("tmerc", lambda place: transverse(0, 85)(place) and place[1] != 0),
    # On a sphere PROJ does not hide the far side.
    Case("geos", near(0, 0, 81), "+h=35786000"),
    Case("eqdc", defaults=CONE),
    Case("bonne", defaults="+lat_1=45"),
    Case("merc", MERCATOR),
    Case("stere", near(0, 0, 170)),
    Case("gnom", lambda place: near(0, 0, 85)(place) or not near(0, 0, 91)(place)),
    Case("nsper", defaults="+h=35786000"),
    Case("aea", defaults=CONE),
    Case("lcc", latitudes(-85, 90), CONE),
    sphere("eqearth +lon_0=150 +x_0=1000 +y_0=-2000 +units=km"),
    sphere("eqc +lat_ts=30 +lat_0=10"),
    sphere("merc +lat_ts=41", MERCATOR),
    sphere("merc +k_0=0.9 +units=us-ft", MERCATOR),
    sphere("wintri +lat_1=40"),
    sphere("hammer +W=0.25 +M=1.2"),
    sphere("ortho +lat_0=40 +lon_0=-100"),
    sphere("laea +lat_0=-90"),
    sphere("aeqd +lat_0=48 +lon_0=16"),
    sphere("stere +lat_0=-90 +lat_ts=-71", latitudes(-90, 80)),
    sphere("stere +lat_0=35 +k_0=0.99", near(0, 35, 170)),
    sphere("gnom +lat_0=90", latitudes(5, 90)),
    sphere("nsper +h=9000000 +lat_0=-20"),
    sphere("aea +lat_1=-18 +lat_2=-36 +lat_0=-10 +lon_0=132"),
    sphere("lcc +lat_1=-35", latitudes(-90, 85)),
    sphere("lcc +lat_1=33 +lat_2=45 +lat_0=39 +lon_0=-96", latitudes(-85, 90)),
    sphere("eqdc +lat_1=-10 +lat_2=-40 +lat_0=-25"),
    sphere("eqdc +lat_1=55 +lat_2=55"),
    sphere("bonne +lat_1=90"),
    sphere("bonne +lat_1=-30"),
    sphere("cea +lat_ts=45"),
    sphere("cass +lat_0=30 +lon_0=20"),
    sphere("tmerc +lat_0=-20 +lon_0=140 +k_0=0.99", transverse(140, 85)),
    sphere("tobmerc +k_0=0.5", MERCATOR),
    sphere("wink2 +lat_1=50.46", off_poles),
    sphere("loxim +lat_1=51.5", off_poles),
    sphere("lagrng +W=1.4 +lat_1=30"),
    sphere("igh_o +lon_0=-160", off_poles),
    sphere("peirce_q +shape=square +lon_0=25", metres=1),
    sphere("spilhaus +lon_0=10 +lat_0=20 +azi=-30 +rot=10 +k_0=1.4142", metres=1.5),
    sphere("geos +h=20000000 +sweep=x +lon_0=-75", near(-75, 0, 76)),
    ellipsoid("eqearth +lon_0=11"),
    ellipsoid("robin +ellps=WGS84", off_poles, metres=1),
    ellipsoid("mill +R_A +ellps=WGS84"),
    ellipsoid("merc +lat_ts=-41 +ellps=intl", MERCATOR),
    ellipsoid("webmerc +datum=WGS84", MERCATOR),
    ellipsoid("cea +lat_ts=30 +a=6378137 +rf=298.257223563"),
    ellipsoid("tmerc +lat_0=49 +lon_0=-2 +k=0.9996 +ellps=airy", transverse(-2, 50)),
    ellipsoid("tmerc +ellps=WGS84", transverse(0, 68), metres=1),
    ellipsoid("utm +zone=56 +south +units=ft", transverse(153, 50)),
    ellipsoid("laea +lat_0=52 +lon_0=10"),
    ellipsoid("laea +lat_0=-90 +ellps=clrk66"),
    ellipsoid("laea +a=3396190 +b=3376200"),
    ellipsoid("stere +lat_0=-41 +lon_0=173 +k_0=0.999", near(173, -41, 170)),
    ellipsoid("stere +lat_0=90 +k_0=0.994", latitudes(-80, 90)),
    ellipsoid("stere +a=6378137 +f=0.0033", near(0, 0, 170)),
    ellipsoid("aea +lat_1=-18 +lat_2=-36 +lon_0=132"),
    ellipsoid("aea +lat_1=40 +lat_2=40 +lat_0=40"),
    ellipsoid("lcc +lat_1=-28 +lat_2=-36 +lat_0=-32", latitudes(-90, 85)),
    ellipsoid("lcc +lat_1=46.8 +lat_0=46.8 +k_0=0.99987742 +ellps=clrk80ign +pm=paris", latitudes(-85, 90)),
    ellipsoid("geos +h=35786023 +sweep=x +lon_0=-75"),
    ellipsoid("geos +h=35785831"),
    ellipsoid("laea +lat_0=47 +lon_0=8 +ellps=bessel +towgs84=674.374,15.056,405.346", near(8, 47, 120)),
    Case("+proj=longlat +datum=WGS84"),
    Case("EPSG:4326"),
    Case("EPSG:3857", MERCATOR),
    Case("EPSG:8857"),
    Case("ESRI:54009", off_poles),
    *(grid(f"EPSG:{code}") for code in [3035, 5070, 3413, 3031, 2154, 3395, 6933, 2263, 32601, 32633, 32760, 25832]),
    # Outside Great Britain itself PROJ would drop the datum shift.
    Case("EPSG:27700", places=[(-5.7, 50.1), (1.75, 52.5), (-0.1, 51.5), (-3.2, 55.9), (-7.3, 57.6), (-0.9, 60.8)]),
]


def turned(name: str, pole: str, figure: str = SPHERE) -> Case:
    return Case(f"+proj=ob_tran +o_proj={name} {pole} {figure}")


# What a turned map should tell other software, by the projection and centre that Terrella is given.
TURNED = {
    "eqearth @ -70,-40,25": turned("eqearth", "+lon_0=145.958855663 +o_lat_p=43.969236877 +o_lon_p=-153.2675773"),
    "cass @ 30,10,5": turned("cass", "+lat_0=0 +lon_0=3.259794644 +o_lat_p=78.831047188 +o_lon_p=-26.302486345"),
    "spilhaus @ 13.05029802,0,0": sphere(
        "spilhaus +lon_0=80 +lat_0=-49.56371678 +azi=40.17823482 +rot=45 +k_0=1", metres=1
    ),
    "stere @ 20,-90,0": sphere("stere +k_0=1 +lat_0=-90 +lon_0=20", latitudes(-90, 80)),
    "+proj=laea +lat_0=52 +lon_0=10 @ 5,5,5": turned(
        "laea", "+lat_0=52 +lon_0=-40.109221548 +o_lat_p=82.933425611 +o_lon_p=-54.890778452", "+ellps=GRS80"
    ),
}


def write(name: str, layout: str, blocks: Iterable[tuple[str, Case]]) -> None:
    lines = [
        f"# Made by make.py with PROJ {pyproj.proj_version_str}.",
        f"# A block is `{layout}tolerance in metres`, then `longitude latitude x y`, with nan for a hidden place.",
    ]
    for header, case in blocks:
        lines += ["", f"{header} | {case.metres}", *case.rows()]
    Path(__file__).with_name(name).write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    write("projections.txt", "projection | ", ((case.text, case) for case in CASES))
    write("turned.txt", "projection @ centre | PROJ string | ", ((f"{a} | {b.text}", b) for a, b in TURNED.items()))
