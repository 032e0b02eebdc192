"""Times each reader beside GDAL's at two sizes ten times apart, and prints a Markdown table.

    python bench/readers.py target/release/terrella [--only csv fgb] [--data FOLDER]

GDAL's programs must be on the path, with its Parquet and NetCDF drivers. Whole processes are timed, and the best run counts.
Vectors: `terrella info` beside an ogrinfo query that reads every geometry. Neither decodes attributes that it can skip.
Rasters: `terrella render` beside gdal_translate, each averaging the whole file down to 512 pixels. Ours opens the
graphics adapter and compiles shaders first; the row "Start-up alone" shows what that and GDAL's start cost.
"""

import argparse
import json
import math
import random
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

EARTH = Path(__file__).parent.parent / "assets" / "earth.jpg"
POLYGON_VERTICES = 40
SMALL_SIZES = {"points": 30_000, "polygons": 4_000, "pixels": 4_000_000}


@dataclass(frozen=True)
class Case:
    """A format and what it holds, with GDAL's options for writing and for opening it."""

    name: str
    extension: str
    content: str
    writing: str = ""
    opening: str = ""
    small_size: int | None = None


BOTH = ("points", "polygons")
CASES = [
    *(Case("GeoJSON", "geojson", content) for content in BOTH),
    Case("CSV", "csv", "points", "-lco GEOMETRY=AS_XY", "-oo X_POSSIBLE_NAMES=X -oo Y_POSSIBLE_NAMES=Y"),
    Case("CSV with WKT", "csv", "polygons", "-lco GEOMETRY=AS_WKT"),
    *(Case("Shapefile", "shp", content) for content in BOTH),
    *(Case("GeoPackage", "gpkg", content, "-lco SPATIAL_INDEX=NO") for content in BOTH),
    *(Case("FlatGeobuf", "fgb", content) for content in BOTH),
    *(Case("GeoParquet", "parquet", content) for content in BOTH),
    Case("KML", "kml", "polygons", "-f KML"),
    Case("GPX", "gpx", "points", "-dsco GPX_USE_EXTENSIONS=YES"),
    Case("Start-up alone", "png", "pixels", small_size=200),
    Case("GeoTIFF", "tif", "pixels", "-co TILED=YES -co COMPRESS=DEFLATE -co ZLEVEL=1"),
    Case("JPEG", "jpg", "pixels"),
    Case("PNG", "png", "pixels", "-co ZLEVEL=1"),
    Case("WebP", "webp", "pixels", "-co METHOD=0"),
    Case("NetCDF", "nc", "pixels", "-b 2 -ot Float32 -co FORMAT=NC4 -co COMPRESS=DEFLATE"),
]


def run(*command: object) -> float:
    """Seconds that a command takes."""
    start = time.perf_counter()
    subprocess.run([str(word) for word in command], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def features(content: str, count: int) -> Iterator[str]:
    """Lines of GeoJSON, the same on every run."""
    numbers = random.Random(1)
    angles = [math.tau * index / POLYGON_VERTICES for index in [*range(POLYGON_VERTICES), 0]]
    for index in range(count):
        lon, lat = round(numbers.uniform(-179, 179), 6), round(numbers.uniform(-80, 80), 6)
        geometry: dict[str, object] = {"type": "Point", "coordinates": [lon, lat]}
        if content == "polygons":
            ring = [[round(lon + 0.1 * math.cos(turn), 6), round(lat + 0.1 * math.sin(turn), 6)] for turn in angles]
            geometry = {"type": "Polygon", "coordinates": [ring]}
        properties = {"name": f"Place {index}", "people": numbers.randrange(10**6), "share": round(numbers.random(), 4)}
        yield json.dumps({"type": "Feature", "properties": properties, "geometry": geometry}) + "\n"


def made(path: Path, make: Callable[[], object]) -> Path:
    """A file, which is made unless an earlier run left it."""
    if not path.exists():
        make()
    return path


def sample(case: Case, size: int, folder: Path) -> Path:
    """A file of `size` features or pixels, as GDAL writes it."""
    path = folder / f"{case.content}{size}.{case.extension}"
    if case.content == "pixels":
        height = round(math.sqrt(size / 2))
        world = f"-q -r bilinear -outsize {2 * height} {height} -a_srs EPSG:4326 -a_ullr -180 90 180 -90".split()
        plain = folder / f"plain{size}.tif"
        made(plain, lambda: run("gdal_translate", *world, EARTH, plain))
        return made(path, lambda: run("gdal_translate", "-q", *case.writing.split(), plain, path))
    lines, plain = path.with_suffix(".geojsonl"), folder / f"plain-{path.stem}.fgb"
    made(lines, lambda: lines.write_text("".join(features(case.content, size))))
    made(plain, lambda: run("ogr2ogr", "-lco", "SPATIAL_INDEX=NO", plain, lines))
    return made(path, lambda: run("ogr2ogr", "-nln", path.stem, *case.writing.split(), path, plain))


def commands(case: Case, path: Path, terrella: Path) -> list[list[object]]:
    """Ours and GDAL's."""
    if case.content == "pixels":
        out = path.with_name("out.png")
        return [
            [terrella, "render", path, "--bare", "--projection", "eqc", "--size", 512, "-o", out],
            ["gdal_translate", "-q", "-r", "average", "-ot", "Byte", "-outsize", 512, 256, path, out],
        ]
    layer = "waypoints" if case.extension == "gpx" else path.stem
    # GDAL warns about the area of every point, which would be timed too.
    query = f"SELECT MAX({'OGR_GEOMETRY' if case.content == 'points' else 'OGR_GEOM_AREA'}) FROM {layer}"
    return [
        [terrella, "info", path],
        ["ogrinfo", "-ro", "-q", *case.opening.split(), "-dialect", "OGRSQL", "-sql", query, path],
    ]


def row(case: Case, folder: Path, terrella: Path, runs: int) -> str:
    """One line of the table."""
    sizes = [(case.small_size or SMALL_SIZES[case.content]) * times for times in (1, 10)]
    pairs = [commands(case, sample(case, size, folder), terrella) for size in sizes]
    rounds = [[run(*command) for pair in pairs for command in pair] for _ in range(runs)]
    small, small_gdal, large, large_gdal = (1000 * min(times) for times in zip(*rounds, strict=True))
    return (
        f"| {case.name} | {sizes[1]:,} {case.content} | {small:.0f} | {small_gdal:.0f} | {large:.0f} "
        f"| {large_gdal:.0f} | {large / small:.1f} | {large_gdal / large:.1f} |"
    )


def main() -> None:
    """Prints the table."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("terrella", type=Path, help="the program to time")
    parser.add_argument("--only", nargs="+", choices=sorted({case.extension for case in CASES}))
    parser.add_argument("--data", type=Path, help="a folder in which to keep the samples between runs")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    print("| Format | Large file | A tenth, ms | GDAL, ms | Large, ms | GDAL, ms | Growth | Times as fast |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.data or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for case in CASES:
            if not options.only or case.extension in options.only:
                print(row(case, folder, options.terrella, options.runs), flush=True)


if __name__ == "__main__":
    main()
