
showMap(async (zoom, x, y) => `${zoom}/${x}/${pyramid.scheme === "tms" ? 2 ** zoom - 1 - y : y}.${pyramid.format}`);
