"""Writes 46 dated GeoTIFFs like two years of MODIS's vegetation index, with clouds and clearings: FOLDER [SIDE]"""

import sys
from datetime import date, timedelta
from pathlib import Path

import numpy as np
from osgeo import gdal

gdal.UseExceptions()
NODATA = -3000
PATCH = 40
folder, side = Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 4000
random = np.random.default_rng(0)
dates = [date(year, 1, 1) + timedelta(16 * step) for year in (2021, 2022) for step in range(23)]
across = -(-side // PATCH)
greenness, cleared = random.uniform(5000, 8000, (across, across)), random.integers(0, 500, (across, across))
# Each step takes another window of the same noise, as drawing it all would take longer than the race.
noise = random.normal(0, 250, (side + 512, side + 512)).astype(np.int16)


def spread(patches: np.ndarray) -> np.ndarray:
    return patches.repeat(PATCH, 0).repeat(PATCH, 1)[:side, :side]


folder.mkdir(exist_ok=True)
for step, day in enumerate(dates):
    level = greenness + 600 * np.sin(2 * np.pi * step / 23) - 3500 * (cleared <= step)
    top, left = random.integers(0, 512, 2)
    values = spread(level.astype(np.int16)) + noise[top : top + side, left : left + side]
    values[spread(random.random((across, across)) < 0.15)] = NODATA
    options = ["TILED=YES", "COMPRESS=DEFLATE", "ZLEVEL=1"]
    file = gdal.GetDriverByName("GTiff").Create(folder / f"ndvi-{day}.tif", side, side, 1, gdal.GDT_Int16, options)
    file.SetGeoTransform([-65, 0.0025, 0, -5, 0, -0.0025])
    file.SetProjection("EPSG:4326")
    file.GetRasterBand(1).SetNoDataValue(NODATA)
    file.WriteArray(values)
    file.Close()
