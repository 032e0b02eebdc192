"""Holds `terrella count` to GEOS and `terrella trend` to NumPy, on any files. It exits with 1 if they differ.

    python bench/agree.py TERRELLA count POINTS REGIONS KEY
    python bench/agree.py TERRELLA trend STACK...

It needs the peers that bench/race installs.
"""

import csv
import subprocess
import sys
import tempfile

import numpy as np
from osgeo import gdal
from peers import geopandas_count, numpy_trend

TOLERANCE = 1e-4


def counts_agree(binary: str, points: str, regions: str, key: str) -> bool:
    table = subprocess.check_output([binary, "count", points, "--by", regions, "--key", key], encoding="utf-8")
    ours = {name: int(count) for name, count in list(csv.reader(table.splitlines()))[1:]}
    theirs = geopandas_count.count(points, regions, key).to_dict()
    names = [name for name in ours | theirs if ours.get(name, 0) != theirs.get(name, 0)]
    for name in names:
        print(f"{name or 'in no region'}: {ours.get(name, 0)} here, {theirs.get(name, 0)} by GEOS")
    print(f"{sum(ours.values())} points in {len(ours)} rows, of which {len(names)} differ")
    return not names


def trends_agree(binary: str, *stack: str) -> bool:
    """An error is relative to the value, or absolute where that is under 1."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([binary, "trend", *stack, "-o", f"{folder}/ours.tif"], check=True)
        numpy_trend.trend(f"{folder}/theirs.tif", list(stack))
        ours, theirs = gdal.Open(f"{folder}/ours.tif"), gdal.Open(f"{folder}/theirs.tif")
        agree = np.allclose(ours.GetGeoTransform(), theirs.GetGeoTransform(), rtol=1e-9)
        for band in range(1, ours.RasterCount + 1):
            found, wanted = (file.GetRasterBand(band).ReadAsArray() for file in (ours, theirs))
            same_gaps = np.array_equal(np.isnan(found), np.isnan(wanted))
            worst = np.nanmax(np.abs(found - wanted) / np.maximum(np.abs(wanted), 1))
            print(f"{ours.GetRasterBand(band).GetDescription()}: worst error {worst:.1e}, same gaps: {same_gaps}")
            agree = agree and same_gaps and worst <= TOLERANCE
    return bool(agree)


program, job, *inputs = sys.argv[1:]
sys.exit(not (counts_agree(program, *inputs) if job == "count" else trends_agree(program, *inputs)))
