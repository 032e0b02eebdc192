"""Writes 40,000 vector tiles of made-up roads at zoom 15, as dense as a county's in OpenStreetMap: OUT.mbtiles."""

import gzip
import random
import sqlite3
import sys
from collections.abc import Iterable

KINDS = ["residential", "service", "track", "tertiary", "primary"]
SIDE, DISTINCT = 200, 400


def varints(numbers: Iterable[int]) -> bytes:
    out = bytearray()
    for number in numbers:
        while number > 127:
            out.append(number & 127 | 128)
            number >>= 7
        out.append(number)
    return bytes(out)


def field(number: int, value: int | bytes) -> bytes:
    if isinstance(value, int):
        return varints([number << 3, value])
    return varints([number << 3 | 2, len(value)]) + value


def road(index: int) -> bytes:
    steps = 1 + int(random.expovariate(1 / 7))
    start = [2 * random.randrange(4096) for _ in "xy"]
    geometry = [9, *start, steps << 3 | 2, *(random.randrange(300) for _ in range(2 * steps))]
    tags = [0, random.randrange(len(KINDS)), 1, len(KINDS) + index]
    return field(2, field(2, varints(tags)) + field(3, 2) + field(4, varints(geometry)))


def tile() -> bytes:
    count = 1 + int(random.expovariate(1 / 60))
    values = [field(1, kind.encode()) for kind in KINDS] + [field(5, random.getrandbits(28)) for _ in range(count)]
    parts = [field(15, 2), field(1, b"roads"), field(5, 4096), field(3, b"type"), field(3, b"osm_id")]
    parts += [field(4, value) for value in values] + [road(index) for index in range(count)]
    return gzip.compress(field(3, b"".join(parts)), mtime=0)


random.seed(1)
tiles = [tile() for _ in range(DISTINCT)]
with sqlite3.connect(sys.argv[1]) as database:
    database.executescript("""
        CREATE TABLE metadata (name text, value text);
        INSERT INTO metadata VALUES ('name', 'roads'), ('format', 'pbf'), ('minzoom', '15'), ('maxzoom', '15');
        CREATE TABLE tiles (zoom_level integer, tile_column integer, tile_row integer, tile_data blob);
        CREATE UNIQUE INDEX tile_index ON tiles (zoom_level, tile_column, tile_row);""")
    rows = ((5200 + n // SIDE, 20000 + n % SIDE, tiles[n % DISTINCT]) for n in range(SIDE * SIDE))
    database.executemany("INSERT INTO tiles VALUES (15, ?, ?, ?)", rows)
