"""Fits a line to each pixel with vectorised NumPy, in blocks of rows: OUT_TIF STACK...

The stack is files whose names end in a date, one file whose bands are steps, or NetCDF as FILE#VARIABLE.
"""

import sys
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
from osgeo import gdal, gdal_array

gdal.UseExceptions()
gdal.SetConfigOption("GDAL_NUM_THREADS", "ALL_CPUS")
ROWS = 256
# Few enough for the temporary arrays to stay in the cache.
PIXELS = 8192


def fit(stored: np.ndarray, valid: np.ndarray, times: np.ndarray, stamps: np.ndarray) -> np.ndarray:
    """The six bands, of values with a row for each step."""
    weights, values = valid.astype(np.float64), np.where(valid, stored, 0).astype(np.float64)
    powers = np.array([np.ones_like(times), times, times**2])
    count, sum_t, sum_tt = powers @ weights
    sum_y, sum_ty = powers[:2] @ values
    spread, both = sum_tt - sum_t**2 / count, sum_ty - sum_t * sum_y / count
    slope = np.where(count > 1, both / spread, np.nan)
    error = np.einsum("ij,ij->j", values, values) - sum_y**2 / count - slope * both
    t = np.where(count > 2, slope / np.sqrt(np.maximum(error, 0) / (count - 2) / spread), np.nan)

    last, drop, date = np.full_like(count, np.nan), np.zeros_like(count), np.full_like(count, np.nan)
    for step, is_valid, stamp in zip(values, valid, stamps, strict=True):
        fall = last - step
        is_deeper = is_valid & (fall > drop)
        np.copyto(drop, fall, where=is_deeper)
        np.copyto(date, stamp, where=is_deeper)
        np.copyto(last, step, where=is_valid)
    return np.array([slope, (sum_y - slope * sum_t) / count, t, count, np.where(count > 1, drop, np.nan), date])


def decimal_year(date: datetime) -> float:
    start = datetime(date.year, 1, 1)
    return date.year + (date - start) / (datetime(date.year + 1, 1, 1) - start)


def open_netcdf(argument: str) -> tuple[gdal.Dataset, list[datetime]]:
    """A variable along time, latitude and longitude, with north up."""
    import xarray  # Here, so that a race on GeoTIFFs does not pay for it.

    path, name = argument.split("#")
    variable = xarray.open_dataset(path)[name]
    variable = variable.sortby(variable.dims[1], ascending=False)
    times, rows, columns = (variable[axis].values for axis in variable.dims)
    width, height = float(columns[1] - columns[0]), float(rows[1] - rows[0])
    file = gdal_array.OpenArray(variable.values)
    file.SetGeoTransform([float(columns[0]) - width / 2, width, 0, float(rows[0]) - height / 2, 0, height])
    file.GetRasterBand(1).SetNoDataValue(np.nan)
    return file, times.astype("datetime64[s]").tolist()


def trend(output: str, stack: list[str]) -> None:
    if "#" in stack[0]:
        first, dates = open_netcdf(stack[0])
        files = [first]
    else:
        first, *_ = files = [gdal.Open(name) for name in stack]
        dates = [datetime.fromisoformat(Path(name).stem[-10:]) for name in stack if len(stack) > 1]
    stamps = np.array([decimal_year(date) for date in dates] or np.arange(1.0, first.RasterCount + 1))
    times = np.array([(date - dates[0]) / timedelta(365.25) for date in dates] or stamps - 1)

    width, height, nodata = first.RasterXSize, first.RasterYSize, first.GetRasterBand(1).GetNoDataValue()
    options = ["TILED=YES", "INTERLEAVE=BAND", "COMPRESS=DEFLATE", "PREDICTOR=3", "ZLEVEL=1"]
    made = gdal.GetDriverByName("GTiff").Create(output, width, height, 6, gdal.GDT_Float32, options)
    made.SetGeoTransform(first.GetGeoTransform())
    made.SetProjection(first.GetProjection())
    for top in range(0, height, ROWS):
        rows = min(ROWS, height - top)
        stored = np.concatenate([file.ReadAsArray(0, top, width, rows).reshape(-1, rows * width) for file in files])
        results = np.empty((6, rows * width), np.float32)
        for start in range(0, rows * width, PIXELS):
            part = stored[:, start : start + PIXELS]
            valid = part != part.dtype.type(nodata)
            if part.dtype.kind == "f":
                valid &= np.isfinite(part)
            with np.errstate(all="ignore"):
                results[:, start : start + PIXELS] = fit(part, valid, times, stamps)
        made.WriteArray(results.reshape(6, rows, width), 0, top)
    made.Close()


if __name__ == "__main__":
    trend(sys.argv[1], sys.argv[2:])
