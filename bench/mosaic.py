"""Times `terrella tiles` on mosaics of generated GeoTIFFs, to show that time is linear in their size and memory flat.

    python bench/mosaic.py target/release/terrella [--counts 3 12] [--megabytes 500] [--data FOLDER]

The images are uncompressed RGB in UTM, with pixels of 0.3 m, side by side in rows of four. They and the tiles are
deleted afterwards; twelve of 500 MB need about 20 GB. It exits with 1 if a run takes 1.5 GB of memory, or if the
largest mosaic takes over 1.25 times as long for each image as the smallest.
"""

import argparse
import json
import math
import os
import random
import shutil
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CHUNK = 256
METRES = 0.3
UTM_31_NORTH = 32631
COLUMNS = 4
MOST_MEGABYTES = 1500
MOST_SLOWING = 1.25
SHORT, LONG, DOUBLE = (3, "H"), (4, "I"), (12, "d")


def chunks() -> list[bytes]:
    """A few squares of slopes and grain, which compress about as aerial photographs do."""
    numbers = random.Random(1)
    slopes = [round(60 * math.sin(math.tau * step / CHUNK)) for step in range(CHUNK)]
    return [
        bytes(
            90 + 25 * band + (slopes[x] + slopes[y]) // 2 + numbers.getrandbits(4)
            for y in range(CHUNK)
            for x in range(CHUNK)
            for band in range(3)
        )
        for _ in range(7)
    ]


def write_geotiff(path: Path, across: int, index: int, squares: list[bytes]) -> None:
    """Writes the image of a mosaic that is `across` chunks wide and high."""
    count, size, side = across * across, len(squares[0]), across * CHUNK
    west, north = 400_000 + index % COLUMNS * side * METRES, 5_000_000 - index // COLUMNS * side * METRES
    tags: dict[int, tuple[tuple[int, str], list[float]]] = {
        256: (LONG, [side]),
        257: (LONG, [side]),
        258: (SHORT, [8, 8, 8]),
        259: (SHORT, [1]),
        262: (SHORT, [2]),
        277: (SHORT, [3]),
        322: (SHORT, [CHUNK]),
        323: (SHORT, [CHUNK]),
        324: (LONG, [8 + size * chunk for chunk in range(count)]),
        325: (LONG, [size] * count),
        33550: (DOUBLE, [METRES, METRES, 0]),
        33922: (DOUBLE, [0, 0, 0, west, north, 0]),
        34735: (SHORT, [1, 1, 0, 2, 1024, 0, 1, 1, 3072, 0, 1, UTM_31_NORTH]),
    }
    start = 8 + size * count
    directory, values = struct.pack("<H", len(tags)), b""
    for tag, ((kind, letter), numbers) in tags.items():
        packed = struct.pack(f"<{len(numbers)}{letter}", *numbers)
        if len(packed) > 4:
            packed, values = struct.pack("<I", start + 6 + 12 * len(tags) + len(values)), values + packed
        directory += struct.pack("<HHI4s", tag, kind, len(numbers), packed)
    with path.open("wb") as file:
        file.write(struct.pack("<2sHI", b"II", 42, start))
        file.writelines(random.Random(index).choices(squares, k=count))
        file.write(directory + bytes(4) + values)


def tile(binary: Path, inputs: list[Path], output: Path, options: list[str]) -> tuple[float, float, dict[str, int]]:
    """Seconds, the most megabytes of memory, and what the run printed last."""
    start = time.perf_counter()
    process = subprocess.Popen(
        [binary.resolve(), "tiles", *inputs, *options, "--json", "-o", output], stdout=subprocess.PIPE
    )
    lines = process.stdout.readlines() if process.stdout else []
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("terrella failed")
    kilobytes = usage.ru_maxrss / (1024 if sys.platform == "darwin" else 1)
    return time.perf_counter() - start, kilobytes * 1024 / 1e6, json.loads(lines[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--counts", type=int, nargs="+", default=[3, 12], help="images in each mosaic")
    parser.add_argument("--megabytes", type=float, default=500, help="of each image")
    parser.add_argument("--format", default="png", help="of the tiles")
    parser.add_argument("--data", type=Path, help="where to work")
    options = parser.parse_args()
    squares, counts = chunks(), sorted(options.counts)
    across = math.ceil(math.sqrt(options.megabytes * 1e6 / len(squares[0])))

    print("| Images | GB in | Zooms | Tiles | GB out | Seconds | Seconds for each image | MB of memory |")
    print("|---|---|---|---|---|---|---|---|")
    paces, peaks = [], []
    with tempfile.TemporaryDirectory(dir=options.data) as name:
        inputs, output = [Path(name, f"{index}.tif") for index in range(counts[-1])], Path(name, "tiles")
        for index, path in enumerate(inputs):
            write_geotiff(path, across, index, squares)
        for count in counts:
            # What is still on its way to the disk would slow this run.
            os.sync()
            seconds, megabytes, made = tile(options.binary, inputs[:count], output, ["--format", options.format])
            shutil.rmtree(output)
            paces.append(seconds / count)
            peaks.append(megabytes)
            gigabytes = count * inputs[0].stat().st_size / 1e9
            print(
                f"| {count} | {gigabytes:.2f} | {made['minzoom']}-{made['maxzoom']} | {made['tiles']:,} "
                f"| {made['bytes'] / 1e9:.2f} | {seconds:.1f} | {paces[-1]:.2f} | {megabytes:.0f} |",
                flush=True,
            )
    sys.exit(max(peaks) >= MOST_MEGABYTES or paces[-1] > MOST_SLOWING * paces[0])


if __name__ == "__main__":
    main()
