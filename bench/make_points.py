"""Writes points with a day and a value, scattered round the built-in cities, as Parquet or CSV: OUT COUNT"""

import json
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

GROUP = 1_000_000
cities = json.loads((Path(__file__).parent.parent / "assets/cities.geojson").read_text(encoding="utf-8"))["features"]
centres = np.array([city["geometry"]["coordinates"] for city in cities])
random, count = np.random.default_rng(0), int(sys.argv[2])
schema = pa.schema([("lon", pa.float64()), ("lat", pa.float64()), ("day", pa.date32()), ("value", pa.float32())])
if sys.argv[1].endswith(".csv"):
    writer = pyarrow.csv.CSVWriter(sys.argv[1], schema)
else:
    writer = pq.ParquetWriter(sys.argv[1], schema, use_dictionary=["day"])
with writer:
    for start in range(0, count, GROUP):
        size = min(GROUP, count - start)
        lon, lat = (random.choice(centres, size) + random.normal(0, 1, (size, 2))).T
        days = pa.array(random.integers(19723, 20089, size, dtype=np.int32), pa.date32())
        columns = [(lon + 180) % 360 - 180, np.clip(lat, -85, 85), days, random.random(size, dtype=np.float32)]
        writer.write_table(pa.table(columns, schema=schema))
