"""Counts points by region with GeoPandas's spatial join: POINTS REGIONS KEY OUT_CSV"""

import sys

import geopandas
import pandas as pd


def count(points: str, regions: str, key: str) -> pd.Series:
    """The points in each region that has any, and under an empty key those in none."""
    if points.endswith(".parquet"):
        table = pd.read_parquet(points, columns=["lon", "lat"])
    else:
        table = pd.read_csv(points, usecols=["longitude", "latitude"], float_precision="round_trip")
        table = table.rename(columns={"longitude": "lon", "latitude": "lat"})
    areas = geopandas.read_file(regions, columns=[key])
    places = geopandas.GeoDataFrame(geometry=geopandas.points_from_xy(table["lon"], table["lat"]), crs=areas.crs)
    # With `within` it indexes the points and prepares the polygons, which is by far its quickest way.
    joined = geopandas.sjoin(places, areas, predicate="within")
    counts = joined[key].value_counts()
    counts[""] = len(places) - joined.index.nunique()
    return counts


if __name__ == "__main__":
    count(*sys.argv[1:4]).to_csv(sys.argv[4])
