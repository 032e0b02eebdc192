"""Packs a fifth of some files and then all, and times stills of the pack beside the built-in world map.

    for n in $(seq 10); do python bench/make_buildings.py /tmp/b$n.shp 2000000 $n; done
    python bench/packs.py target/release/terrella /tmp/b*.shp --street LON,LAT

It exits with 1 if packing takes 1.5 GB of memory, or over 1.25 times as long for each feature when there are more; or if
a still of the world or of the street takes twice as long as the built-in map, or reads 2% of the pack.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

MOST_MEGABYTES = 1500
MOST_SLOWING = 1.25
MOST_TIMES = 2
MOST_SHARE = 0.02
STILLS = 7


def run(*command: str | Path) -> tuple[float, float, str]:
    """Seconds, megabytes and what it printed."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        printed = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024, printed


def served(pack: Path, lengths: list[int]) -> str:
    """The address of a pack on loopback. The length of each answer is added to a list."""

    class Ranges(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
            with pack.open("rb") as file:
                file.seek(first)
                body = file.read(last + 1 - first)
            lengths.append(len(body))
            self.send_response_only(206)
            self.send_header("Content-Range", f"bytes {first}-{last}/{pack.stat().st_size}")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    server = ThreadingHTTPServer(("127.0.0.1", 0), Ranges)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}/{pack.name}"


def packs_in_linear_time(binary: str, files: list[str], pack: Path) -> bool:
    rates, peaks = [], []
    for some in files[: max(len(files) // 5, 1)], files:
        seconds, megabytes, printed = run(binary, "pack", *some, "--json", "-o", pack)
        summary = json.loads(printed.splitlines()[-1])
        rates.append(seconds / summary["read"])
        peaks.append(megabytes)
        print(
            f"{summary['read']:,} features: {seconds:.1f} s, {megabytes:.0f} MB; {summary['bytes'] / 1e6:.0f} MB written"
        )
    return max(peaks) < MOST_MEGABYTES and rates[1] <= MOST_SLOWING * rates[0]


def draws_quickly(binary: str, pack: Path, street: str) -> bool:
    lon, lat = map(float, street.split(","))
    views = {"world": ["--fit", "world"]} | {
        name: [f"--bbox={lon - half},{lat - half / 2},{lon + half},{lat + half / 2}"]
        for name, half in [("street", 0.003), ("town", 0.15), ("country", 5)]
    }
    render, lengths, met = [binary, "render", "-o", str(pack.with_suffix(".png"))], list[int](), True
    url = served(pack, lengths)
    plain = statistics.median(run(*render)[0] for _ in range(STILLS))
    print(f"the built-in world: {1000 * plain:.0f} ms")
    for name, view in views.items():
        seconds = statistics.median(run(*render, pack, *view)[0] for _ in range(STILLS))
        lengths.clear()
        run(*render, url, *view)
        times, share = seconds / plain, sum(lengths) / pack.stat().st_size
        print(f"{name}: {1000 * seconds:.0f} ms, {times:.2f} times; {share:.3%} of the pack in {len(lengths)} requests")
        met &= name not in ("world", "street") or (times < MOST_TIMES and share < MOST_SHARE)
    return met


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("binary")
parser.add_argument("files", nargs="+")
parser.add_argument("--street", default="121.43,31.22", help="a place among the features [default: in Shanghai]")
parser.add_argument("--keep", type=Path, help="where to leave the pack")
options = parser.parse_args()
with tempfile.TemporaryDirectory() as folder:
    output = options.keep or Path(folder) / "all.terrella"
    is_linear = packs_in_linear_time(options.binary, options.files, output)
    sys.exit(not (draws_quickly(options.binary, output, options.street) and is_linear))
