"""Times jobs on this machine's cores, by themselves and through a queue, and compares the medians.

    python bench/cluster.py TERRELLA [JOB...] [--runs 3] [--processes 1] [--s3] [--inputs FOLDER]

The servers are those that `scripts/set-up test` installs, and share the cores with the workers. The inputs are those
that `bench/race all` makes. With --s3, the output and the shuffle of both runs are in a bucket. It exits with 1 if a
job takes over 1.25 times as long through the queue.
"""

import argparse
import os
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

SERVERS = Path(__file__).resolve().parent.parent / "target/servers"
RACES = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "terrella-race/inputs"
MOST_SLOWING = 1.25
JOBS = {
    "raster-tiles": "tiles marble.tif --zoom 0-6 -o OUT/tiles",
    "vector-tiles": "tiles builtin:countries --zoom 0-7 -o OUT/tiles.pmtiles",
    "plot": "render points.parquet --plot density --bare --projection merc --size 2048x2048 -o OUT/map.png",
    "pack": "pack buildings.fgb -o OUT/buildings.terrella",
    "reduce": "reduce --source osm=roads.mbtiles --zoom 15 --measure length -o OUT/tiles.geojson",
    "count": "count points.parquet --by builtin:countries --key name -o OUT/counts.csv",
    "trend": "trend ndvi/*.tif -o OUT/trend.tif",
}


@contextmanager
def running(*command: str | Path) -> Iterator[None]:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.kill()


def serve(stack: ExitStack, folder: str, name: str, *arguments: str) -> str:
    """Starts a server with a free port for PORT, and gives its address."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    program = shutil.which(name, path=SERVERS / folder / "bin") or name
    stack.enter_context(running(program, *(word.replace("PORT", str(port)) for word in arguments)))
    for _ in range(600):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return f"127.0.0.1:{port}"
        time.sleep(0.05)
    sys.exit(f"{name} does not start")


def seconds(command: str) -> float:
    os.sync()
    start = time.perf_counter()
    subprocess.run(command, shell=True, cwd=options.inputs, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def compare(name: str, queue: str, scratch: Path) -> bool:
    threads = -(-(len(os.sched_getaffinity(0)) + 1) // options.processes)
    local, queued = [], []
    for run in range(options.runs):
        outputs = [scratch / f"{name}-{run}-{way}" for way in ("local", "queued")]
        for output in outputs:
            output.mkdir()
        places = [f"s3://bench/{output.name}" if options.s3 else str(output) for output in outputs]
        here, there = (f"{terrella} {JOBS[name].replace('OUT', place)}" for place in places)
        local.append(seconds(here))
        # They are new, so they start their device and load the job's data as the local run does.
        with ExitStack() as workers:
            for _ in range(options.processes):
                workers.enter_context(running(terrella, "worker", "--queue", queue, "--workers", str(threads)))
            queued.append(seconds(f"{there} --queue {queue}"))
        for output in outputs:
            shutil.rmtree(output)
    alone, through = statistics.median(local), statistics.median(queued)
    print(f"{name}: {alone:.2f} s here, {through:.2f} s through the queue; {through / alone:.2f}x", flush=True)
    return through <= MOST_SLOWING * alone


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("terrella", type=Path)
parser.add_argument("jobs", nargs="*", metavar="JOB", help=", ".join(JOBS))
parser.add_argument("--runs", type=int, default=3)
parser.add_argument("--processes", type=int, default=1, help="workers, which share the local run's threads")
parser.add_argument("--s3", action="store_true")
parser.add_argument("--inputs", type=Path, default=RACES)
options = parser.parse_intermixed_args()
terrella = options.terrella.resolve()
with ExitStack() as stack:
    scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    nats = serve(stack, "nats", "nats-server", "-js", "-sd", str(scratch), "-a", "127.0.0.1", "-p", "PORT")
    if options.s3:
        key = os.urandom(8).hex()
        os.environ.update(MINIO_ROOT_USER=key, MINIO_ROOT_PASSWORD=key, MINIO_UPDATE="off", MINIO_BROWSER="off")
        (scratch / "s3/bench").mkdir(parents=True)
        minio = serve(stack, "s3", "minio", "server", "--address", "127.0.0.1:PORT", str(scratch / "s3"))
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            del os.environ[name]
        os.environ.update(AWS_ENDPOINT_URL=f"http://{minio}", AWS_ACCESS_KEY_ID=key, AWS_SECRET_ACCESS_KEY=key)
        os.environ.update(XDG_CACHE_HOME=str(scratch), MESA_SHADER_CACHE_DIR=str(RACES.parent.parent))
    met = [compare(name, f"nats://{nats}", scratch) for name in options.jobs or JOBS]
sys.exit(not all(met))
