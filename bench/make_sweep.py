"""Seeded inputs of every kind for sweep.py: `python bench/make_sweep.py FOLDER SCALE`, where SCALE is 1 or 100."""

import json
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import shapely
from osgeo import gdal

folder, scale = Path(sys.argv[1]), int(sys.argv[2])
random = np.random.default_rng(12)
gdal.UseExceptions()


def places(count: int) -> np.ndarray:
    """Crowded round a few hundred towns."""
    towns = random.uniform([-170, -55], [170, 70], (300, 2))
    scatter = random.normal(0, 1, (count, 2)) * random.lognormal(1, 0.7, (count, 1))
    return np.clip(towns[random.integers(0, 300, count)] + scatter, [-179, -79], [179, 79]).round(5)


def fields(count: int) -> dict[str, np.ndarray | list[str]]:
    return {
        "name": [f"Place {number}" for number in range(count)],
        "value": random.lognormal(3, 1, count).round(2),
        "date": [f"2024-{month:02}-01" for month in random.integers(1, 13, count)],
    }


def write_shapes(name: str, shapes: np.ndarray) -> None:
    geo = {"version": "1.0.0", "primary_column": "geometry", "columns": {"geometry": {"encoding": "WKB"}}}
    table = pa.table(fields(len(shapes)) | {"geometry": shapely.to_wkb(shapes)})
    pyarrow.parquet.write_table(table.replace_schema_metadata({"geo": json.dumps(geo)}), folder / name)


def write_grid(name: str, width: int, bands: int) -> None:
    x, y = np.meshgrid(np.linspace(0, 2 * np.pi, width, dtype="f4"), np.linspace(0, np.pi, width // 2, dtype="f4"))
    options = ["TILED=YES", "COMPRESS=DEFLATE", "PREDICTOR=3", "INTERLEAVE=BAND"]
    grid = gdal.GetDriverByName("GTiff").Create(folder / name, width, width // 2, bands, gdal.GDT_Float32, options)
    grid.SetGeoTransform([-180, 360 / width, 0, 90, 0, -360 / width])
    grid.SetProjection("EPSG:4326")
    for band in range(bands):
        waves = (np.sin(n * x + band / 2 + np.cos(n * y)) * np.sin((n + 1) * y) / n**0.5 for n in (1, 3, 8, 21, 55))
        grid.GetRasterBand(band + 1).WriteArray(np.round(1000 * sum(waves)))


folder.mkdir(parents=True, exist_ok=True)
count = 1000 * scale
world = shapely.box(-179.5, -80, 179.5, 80)
cells = shapely.intersection(shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(places(count)))), world)
write_shapes("areas.parquet", cells)
write_shapes("discs.parquet", shapely.buffer(shapely.points(places(count)), random.uniform(0.1, 1, count), quad_segs=6))
walks = places(count)[:, None] + random.normal(0, 0.1, (count, 30, 2)).cumsum(axis=1)
write_shapes("lines.parquet", shapely.linestrings(walks))
lon, lat = places(10 * count).T
pyarrow.csv.write_csv(pa.table({"lon": lon, "lat": lat} | fields(10 * count)), folder / "points.csv")
ends = dict(zip(["lon1", "lat1", "lon2", "lat2"], [*places(count // 5).T, *places(count // 5).T], strict=True))
pyarrow.csv.write_csv(pa.table(ends | fields(count // 5)), folder / "flows.csv")
pyarrow.csv.write_csv(pa.table({"key": fields(count)["name"], "rate": random.random(count)}), folder / "table.csv")
write_grid("grid.tif", round(800 * scale**0.5), 1)
write_grid("stack.tif", round(360 * scale**0.5), 12)
