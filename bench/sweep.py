"""Times every feature on small inputs and on some a hundred times as large, to show which is the slowest.

    python bench/sweep.py TERRELLA [--frame-time PROGRAM] [--only REGEX] [--data FOLDER]

PROGRAM is the built example frame_time, which times the library. It needs NumPy, pyarrow, Shapely and GDAL, and a
display or xvfb-run.
"""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SCALES = (1, 100)
COMMANDS = {
    "Areas": "render areas.parquet -o out/map.png",
    "Areas by colour": "render areas.parquet --color-by value -o out/map.png",
    "Areas that overlap, by colour": "render discs.parquet --color-by value -o out/map.png",
    "Areas with labels": "render areas.parquet --label name -o out/map.png",
    "Areas joined to a table": "render areas.parquet --join table.csv --color-by rate -o out/map.png",
    "Areas by colour, as SVG": "render areas.parquet --color-by value -o out/map.svg",
    "Areas by colour, as PDF": "render areas.parquet --color-by value -o out/map.pdf",
    "Areas in a close-up": "render areas.parquet --bbox 5,45,15,50 -o out/map.png",
    "Lines": "render lines.parquet -o out/map.png",
    "Lines by colour and width": "render lines.parquet --color-by value --width-by value -o out/map.png",
    "Lines with dashes and labels": "render lines.parquet --dash 4,2 --label name -o out/map.png",
    "Flows": "render flows.csv -o out/map.png",
    "Points": "render points.csv -o out/map.png",
    "Points by colour and size": "render points.csv --color-by value --size-by value -o out/map.png",
    "Points with labels": "render points.csv --label name -o out/map.png",
    "Points that pass a filter": "render points.csv --where 'value > 50 and date >= 2024-06' -o out/map.png",
    "Points as PDF": "render points.csv -o out/map.pdf",
    "A grid": "render grid.tif -o out/map.png",
    "A grid with contours": "render grid.tif --contours auto -o out/map.png",
    "A grid as JPEG": "render grid.tif -o out/map.jpg",
    "A grid as WebP": "render grid.tif -o out/map.webp",
    "30 frames of areas spinning, as GIF": "animate areas.parquet --color-by value --frames 30 -o out/map.gif",
    "30 frames of lines morphing, as MP4": "animate lines.parquet --morph globe,robinson --frames 30 -o out/map.mp4",
    "30 frames of points by date, as APNG": "animate points.csv --animate-by date --frames 30 -o out/map.apng",
    "30 frames of 12 bands, as GIF": "animate stack.tif --animate-by band --frames 30 -o out/map.gif",
    "Tiles of areas to zoom 4": "tiles areas.parquet --color-by value --zoom 0-4 -o out/map.pmtiles",
    "Tiles of labelled points to zoom 4": "tiles points.csv --label name --zoom 0-4 -o out/map.mbtiles",
    "Tiles of a grid to zoom 4": "tiles grid.tif --zoom 0-4 -o out/map",
}
SPINNING = {
    "Areas": "areas.parquet",
    "Lines": "lines.parquet",
    "Points": "points.csv",
    "A grid": "grid.tif",
}
IN_THE_VIEWER_ONLY = {
    "Areas by colour, with labels": "areas.parquet --color-by value --label name",
    "Points with labels": "points.csv --label name",
}


def whole(command: list[str], folder: Path) -> str:
    """The time and memory of a process."""
    shutil.rmtree(folder / "out", ignore_errors=True)
    (folder / "out").mkdir()
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{shlex.join(command)} failed")
    return f"{time.perf_counter() - start:.2f} s, {usage.ru_maxrss // 1024} MB"


def found(pattern: str, command: list[str], folder: Path) -> str:
    """A figure that a process prints."""
    output = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=True).stdout
    return re.findall(pattern, output)[-1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("terrella", type=lambda text: str(Path(text).resolve()))
    parser.add_argument("--frame-time", type=lambda text: str(Path(text).resolve()))
    parser.add_argument("--only", default="")
    parser.add_argument("--data", type=Path, default=Path(tempfile.gettempdir(), "terrella-sweep"))
    options = parser.parse_args()
    folders = [options.data / str(scale) for scale in SCALES]
    for folder in folders:
        if not (folder / "stack.tif").exists():
            subprocess.run([sys.executable, Path(__file__).with_name("make_sweep.py"), folder, folder.name], check=True)

    screen = [] if os.environ.get("DISPLAY") else ["xvfb-run", "-a", "-s", "-screen 0 1400x900x24"]
    rows = [(name, "", [options.terrella, *shlex.split(command)]) for name, command in COMMANDS.items()]
    for name, scene in (SPINNING | IN_THE_VIEWER_ONLY).items():
        command = [*screen, options.terrella, "view", *scene.split(), "--fit", "world", "--benchmark", "20"]
        rows.append((f"Viewer: {name.lower()}", r"[\d.]+ frames a second", command))
    for name, scene in SPINNING.items() if options.frame_time else []:
        command = ["env", "PROJECTIONS=equal-earth", options.frame_time, "1280x720", scene]
        rows.append((f"Library: {name.lower()}", r"[\d.]+m?s", command))

    for name, pattern, command in rows:
        if re.search(options.only, name):
            figures = [found(pattern, command, folder) if pattern else whole(command, folder) for folder in folders]
            print(f"| {name} | {' | '.join(figures)} |", flush=True)


if __name__ == "__main__":
    main()
