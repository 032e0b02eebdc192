"""Times whole processes in turn, Terrella and its fastest peer, and compares the medians. Run it through bench/race."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
PEERS = Path(os.environ["PEERS"])
INPUTS, OUT = PEERS / "inputs", PEERS / "out"
ATLAS = PEERS / "js/node_modules/world-atlas"
MARBLE = HERE.parent / "assets/earth.jpg"
D3 = f"node {PEERS}/js/d3_map.mjs"

RECIPES = {
    "buildings.fgb": f"python {HERE}/make_buildings.py buildings.fgb 1000000",
    "roads.mbtiles": f"python {HERE}/make_roads.py roads.mbtiles",
    "marble.tif": f"gdal_translate -q -a_srs EPSG:4326 -a_ullr -180 90 180 -90 -co TILED=YES -co COMPRESS=DEFLATE {MARBLE} marble.tif",
    # Mapnik cannot cut at the dateline, so d3 does that beforehand.
    "countries.shp": f"topo2geo countries=- <{ATLAS}/countries-50m.json | "
    "geoproject 'd3.geoEquirectangular().scale(180 / Math.PI).translate([0, 0]).reflectY(true).precision(0)' >cut.json && "
    "ogr2ogr -q -makevalid -nlt MULTIPOLYGON countries.shp cut.json",
    "mercator.shp": "ogr2ogr -q -clipsrc -180 -85.05 180 85.05 -t_srs EPSG:3857 mercator.shp countries.shp",
    "fires.parquet": f"python {HERE}/make_points.py fires.parquet 10000000",
    "points.parquet": f"python {HERE}/make_points.py points.parquet 50000000",
    "points.csv": f"python {HERE}/make_points.py points.csv 10000000",
    "few.parquet": f"python {HERE}/make_points.py few.parquet 100000",
    "ndvi/": f"python {HERE}/make_stack.py ndvi",
}


class Job(NamedTuple):
    target: float
    ours: str
    peer_name: str
    peer: str
    most_bytes: float = 1.3  # Times the peer's: speed is not bought with bloated files.
    scale: float = 1  # Times the peer's work that ours does. Seconds and bytes are compared for the same work.
    most_megabytes: float = float("inf")


STILL = "--projection eqearth --center 150,0 --size 2048x1024"
SPIN = "--center 0,20 --spin 360 --frames 30 --size 1280x720 -o - >/dev/null"
SEA = "--sphere '#a6cee3' --base none --graticule none"
FILLED = "--fill '#e8dcb5' --stroke black --stroke-width 1"
OUTLINED = "--bare --fill none --stroke black --stroke-width 1"
GDALWARP = (
    "gdalwarp -q -multi -wo NUM_THREADS=ALL_CPUS -r bilinear -t_srs '+proj=eqearth +lon_0=150 +R=6371008.8' "
    "-dstalpha -co TILED=YES -co COMPRESS=DEFLATE -co NUM_THREADS=ALL_CPUS"
)
JOBS = {
    "vector-still": Job(
        3, f"render {ATLAS}/countries-50m.json#countries {STILL} {FILLED} {SEA} -o {OUT}/map.png",
        "d3-geo", f"{D3} {ATLAS}/countries-50m.json {OUT}/map.png 2048 1024 geoEqualEarth 1"),
    "raster-still": Job(
        3, f"render {MARBLE} {ATLAS}/countries-50m.json#countries {STILL} {OUTLINED} -o {OUT}/map.png",
        "d3-geo", f"{D3} {ATLAS}/countries-50m.json {OUT}/map.png 2048 1024 geoEqualEarth 1 {MARBLE}"),
    "vector-spin": Job(
        20, f"animate {ATLAS}/countries-10m.json#countries --projection ortho {FILLED} {SEA} {SPIN}",
        "d3-geo", f"{D3} {ATLAS}/countries-10m.json /dev/null 1280 720 geoOrthographic 30"),
    "raster-spin": Job(
        10, f"animate {MARBLE} {ATLAS}/countries-50m.json#countries --projection eqearth {OUTLINED} {SPIN}",
        "d3-geo", f"{D3} {ATLAS}/countries-50m.json /dev/null 1280 720 geoEqualEarth 30 {MARBLE}"),
    "warp": Job(
        2, f"render marble.tif --bare --projection eqearth --center 150,0 --size 8192x4096 -o {OUT}/map.tif",
        "gdalwarp", f"{GDALWARP} -ts 8192 4096 marble.tif {OUT}/map.tif"),
    # gdalwarp draws a quarter of the pixels, and neither borders nor overviews.
    "gigapixel": Job(
        2, f"render marble.tif {ATLAS}/countries-10m.json#countries {OUTLINED} --projection eqearth --center 150,0 --size 46000x23000 -o {OUT}/map.tif",
        "gdalwarp", f"{GDALWARP} -ts 23000 11500 marble.tif {OUT}/map.tif", scale=4, most_megabytes=1e9 / 2**20),
    "raster-tiles": Job(
        4, f"tiles marble.tif --zoom 0-5 -o {OUT}/tiles",
        "gdal", f"gdal raster tile -q --min-zoom 0 --max-zoom 5 -r bilinear -j ALL_CPUS marble.tif {OUT}/tiles"),
    "vector-tiles": Job(
        3, f"tiles countries.shp {FILLED} --zoom 0-7 -o {OUT}/tiles",
        "mapnik", f"python {HERE}/peers/mapnik_tiles.py {INPUTS}/mercator.shp {OUT}/tiles 7"),
    **{
        name: Job(
            2, f"render {file} --plot density --bare --projection merc --size 2048x2048 -o {OUT}/map.png",
            "Datashader", f"python {HERE}/peers/datashader_points.py {file} {OUT}/map.png")
        for name, file in [("points", "points.parquet"), ("points-csv", "points.csv"), ("points-few", "few.parquet")]
    },
    "count": Job(
        3, f"count fires.parquet --by countries.shp --key name -o {OUT}/counts.csv",
        "GeoPandas", f"python {HERE}/peers/geopandas_count.py fires.parquet countries.shp name {OUT}/counts.csv"),
    "trend": Job(
        3, f"trend ndvi/*.tif -o {OUT}/trend.tif",
        "NumPy", f"python {HERE}/peers/numpy_trend.py {OUT}/trend.tif ndvi/*.tif"),
    "reduce": Job(
        10, "reduce --source osm=roads.mbtiles --zoom 15 --cover osm --measure length",
        "tile-reduce", f"node {PEERS}/js/tile_reduce_length.cjs {INPUTS}/roads.mbtiles"),
    "reduce-script": Job(
        1, f"reduce --source osm=roads.mbtiles --zoom 15 --cover osm --map {PEERS}/js/tile_reduce_length.cjs",
        "tile-reduce", f"node {PEERS}/js/tile_reduce_length.cjs {INPUTS}/roads.mbtiles"),
    "pack": Job(
        15, f"pack buildings.fgb -o {OUT}/buildings.terrella",
        "tippecanoe", f"tippecanoe -q -z14 --drop-densest-as-needed -o {OUT}/buildings.pmtiles buildings.fgb"),
}  # fmt: skip


class Run(NamedTuple):
    seconds: float
    megabytes: float
    written: int


def run(command: str) -> Run:
    shutil.rmtree(OUT, ignore_errors=True)
    OUT.mkdir()
    start = time.perf_counter()
    process = subprocess.Popen(command, shell=True, cwd=INPUTS, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit(f"failed: {command}")
    files = {(stat := path.stat()).st_ino: stat.st_size for path in OUT.rglob("*") if path.is_file()}
    return Run(seconds, usage.ru_maxrss / 1024, sum(files.values()))


def race(name: str, binary: str | None, runs: int) -> bool:
    job = JOBS[name]
    for file, recipe in RECIPES.items():
        if file in job.ours + job.peer and not (INPUTS / file).exists():
            subprocess.run(recipe, shell=True, cwd=INPUTS, check=True)
    commands = [f"{binary} {job.ours}", job.peer] if binary else [job.peer]
    rounds = [[run(command) for command in commands] for _ in range(runs)]
    *ours, peer = (Run(*map(statistics.median, zip(*column, strict=True))) for column in zip(*rounds, strict=True))
    line = f"{name}: {job.peer_name} {peer.seconds:.2f} s {peer.megabytes:.0f} MB"
    if not ours:
        print(line, flush=True)
        return True
    ratio, bulk = job.scale * peer.seconds / ours[0].seconds, ours[0].written / max(job.scale * peer.written, 1)
    print(
        f"{line}; terrella {ours[0].seconds:.2f} s {ours[0].megabytes:.0f} MB; {ratio:.1f}x (target {job.target}x); bytes {bulk:.2f}x",
        flush=True,
    )
    is_lean = bulk <= job.most_bytes and ours[0].megabytes <= job.most_megabytes
    return ratio >= job.target and is_lean and bool(ours[0].written) == bool(peer.written)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("jobs", nargs="+", choices=[*JOBS, "all"])
parser.add_argument("--binary", default=os.environ.get("TERRELLA", "target/release/terrella"))
parser.add_argument("--runs", type=int, default=3)
parser.add_argument("--peers-only", action="store_true")
options = parser.parse_args()
INPUTS.mkdir(exist_ok=True)
program = None if options.peers_only else os.path.abspath(options.binary)
met = [race(name, program, options.runs) for name in (JOBS if "all" in options.jobs else options.jobs)]
sys.exit(not all(met))
