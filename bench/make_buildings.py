"""Writes small rotated footprints round 200 of the built-in cities, in the format of an extension: OUT COUNT [SEED]"""

import json
import sys
from pathlib import Path

import numpy as np
import pyogrio.raw
import shapely

out, count = sys.argv[1], int(sys.argv[2])
random = np.random.default_rng(int(sys.argv[3]) if len(sys.argv) > 3 else 0)
cities = json.loads((Path(__file__).parent.parent / "assets/cities.geojson").read_text(encoding="utf-8"))["features"]
towns = np.array([city["geometry"]["coordinates"] for city in cities[:200]])
centres = random.choice(towns, count) + random.normal(0, 0.03, (count, 2))
angles = random.uniform(0, np.pi, (count, 1)) + np.array([0, 1, np.pi, np.pi + 1])
corners = centres[:, None] + np.stack([np.cos(angles), np.sin(angles)], -1) * random.uniform(5e-5, 2e-4, (count, 1, 1))
height = random.integers(3, 80, count, dtype=np.int32)
shapes = shapely.to_wkb(shapely.polygons(corners))
pyogrio.raw.write(out, shapes, [height], ["height"], geometry_type="Polygon", crs="EPSG:4326")
