"""Writes projections.txt: where PROJ puts some places, for every projection in the catalogue.

Run `pip install pyproj && python make.py`. Spilhaus needs PROJ 9.6 or later.
"""

import math
from collections.abc import Callable, Iterator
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

    def for_proj(self) -> str:
        return self.text if "=" in self.text else f"+proj={self.text} {self.defaults} {SPHERE}"

    def lines(self) -> Iterator[str]:
        transformer = pyproj.Transformer.from_pipeline(self.for_proj())
        yield f"\n{self.text} | {self.metres}"
        for place in filter(self.keep, SCATTERED + AWKWARD + POLES):
            x, y = transformer.transform(*place)
            yield f"{place[0]:g} {place[1]:g} " + (f"{x:.11g} {y:.11g}" if math.isfinite(x) else "nan nan")


def sphere(text: str, keep: Filter = everywhere, metres: float = 0.01) -> Case:
    return Case(f"+proj={text} {SPHERE}", keep, metres=metres)


CONE = "+lat_1=20 +lat_2=50"
MERCATOR = latitudes(-85, 85)
CASES = [
    *map(Case, ["eqearth", "natearth", "sinu", "eqc", "aitoff", "hammer", "ortho", "laea", "aeqd", "wintri"]),
    # PROJ keeps Robinson's table in single precision.
    Case("robin", off_poles, metres=1),
    # PROJ's iteration stops 100 m short of Mollweide's poles.
    Case("moll", off_poles),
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
]

if __name__ == "__main__":
    header = [
        f"# Made by make.py with PROJ {pyproj.proj_version_str}.",
        "# A block is `projection | tolerance in metres`, then `longitude latitude x y`, with nan for a hidden place.",
    ]
    lines = header + [line for case in CASES for line in case.lines()]
    Path(__file__).with_name("projections.txt").write_text("\n".join(lines) + "\n")
