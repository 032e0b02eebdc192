"""Writes the features that have a name, and counts them by layer.

terrella reduce --source osm=osm.mbtiles --exec 'python3 named.py' -o named.geojsonl
"""

import json
import sys

for line in sys.stdin:
    counts: dict[str, int] = {}
    for layers in json.loads(line)["sources"].values():
        for name, layer in layers.items():
            for feature in layer["features"]:
                if feature["properties"].get("name"):
                    print(json.dumps({"write": feature}))
                    counts[name] = counts.get(name, 0) + 1
    print(json.dumps({"result": counts}), flush=True)
