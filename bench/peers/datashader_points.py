"""Draws the density of lon/lat points in Web Mercator with Datashader: PARQUET_OR_CSV OUT"""

import sys

import datashader as ds
import pandas as pd
from datashader.utils import lnglat_to_meters

source, out = sys.argv[1:]
if source.endswith(".csv"):
    points = pd.read_csv(source, usecols=["lon", "lat"], engine="pyarrow")
else:
    points = pd.read_parquet(source, columns=["lon", "lat"])
x, y = lnglat_to_meters(points.lon.to_numpy(), points.lat.to_numpy())
edge = (-20037508.34, 20037508.34)
counts = ds.Canvas(2048, 2048, edge, edge).points(pd.DataFrame({"x": x, "y": y}, copy=False), "x", "y")
ds.tf.shade(counts, how="eq_hist").to_pil().save(out)
