// Shows the tiles that `addressOf(zoom, x, y)` gives a URL for. Positions are shares of the grid, from its top left.
function showMap(addressOf) {
  const MOST_KEPT = 600;
  const canvas = document.querySelector("canvas");
  const context = canvas.getContext("2d");
  const tiles = new Map();
  const pointers = new Map();
  const view = { x: 0.5, y: 0.5, zoom: 0 };
  let isQueued = false;
  let remembering;

  const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
  const width = () => pyramid.tileSize * 2 ** view.zoom;
  const shareAt = (x, y) => [view.x + (x - innerWidth / 2) / width(), view.y + (y - innerHeight / 2) / width()];

  function moveTo(x, y, zoom) {
    Object.assign(view, { x: clamp(x, 0, 1), y: clamp(y, 0, 1), zoom: limited(zoom) });
    clearTimeout(remembering);
    remembering = setTimeout(() => history.replaceState(null, "", `#${+view.zoom.toFixed(2)}/${view.x}/${view.y}`), 300);
    redraw();
  }

  function limited(zoom) {
    return clamp(zoom, pyramid.minzoom - 2, pyramid.maxzoom + 3);
  }

  function pan(right, down) {
    moveTo(view.x + right / width(), view.y + down / width(), view.zoom);
  }

  function zoomBy(steps, x = innerWidth / 2, y = innerHeight / 2) {
    const [fixedX, fixedY] = shareAt(x, y);
    const shrink = 2 ** (view.zoom - limited(view.zoom + steps));
    moveTo(fixedX + (view.x - fixedX) * shrink, fixedY + (view.y - fixedY) * shrink, view.zoom + steps);
  }

  function showAll() {
    const [x, y, across, down] = pyramid.focus;
    const fit = Math.log2((0.95 * Math.min(innerWidth / across, innerHeight / down)) / pyramid.tileSize);
    moveTo(x, y, Math.min(fit, pyramid.maxzoom + 1));
  }

  // A tile is loading until it has an image, or null for none.
  function tileAt(zoom, x, y) {
    const key = `${zoom}/${x}/${y}`;
    const tile = tiles.get(key) ?? load(zoom, x, y);
    tiles.delete(key);
    tiles.set(key, tile);
    return tile;
  }

  function load(zoom, x, y) {
    const tile = {};
    const settle = (image) => {
      tile.image = image;
      redraw();
    };
    addressOf(zoom, x, y).then((address) => {
      if (!address) return settle(null);
      const image = new Image();
      image.onload = image.onerror = (event) => {
        if (address.startsWith("blob:")) URL.revokeObjectURL(address);
        settle(event.type === "load" ? image : null);
      };
      image.src = address;
    }, () => settle(null));
    return tile;
  }

  // Until a tile has come, part of an ancestor stands in for it.
  function drawTile(zoom, x, y, box) {
    const isLoading = tileAt(zoom, x, y).image === undefined;
    for (let up = 0; up <= (isLoading ? zoom - pyramid.minzoom : 0); up++) {
      const image = tiles.get(`${zoom - up}/${x >> up}/${y >> up}`)?.image;
      const side = pyramid.tileSize / 2 ** up;
      if (image) return context.drawImage(image, (x % 2 ** up) * side, (y % 2 ** up) * side, side, side, ...box);
    }
  }

  function draw() {
    isQueued = false;
    [canvas.width, canvas.height] = [innerWidth * devicePixelRatio, innerHeight * devicePixelRatio];
    const zoom = clamp(Math.ceil(view.zoom - 0.2), pyramid.minzoom, pyramid.maxzoom);
    const count = 2 ** zoom;
    const [left, top] = shareAt(0, 0);
    const [right, bottom] = shareAt(innerWidth, innerHeight);
    // Whole pixels leave no seam.
    const pixel = (index, start) => Math.round((index / count - start) * width() * devicePixelRatio);
    let shown = 0;
    for (let y = Math.max(Math.floor(top * count), 0); y < Math.min(bottom, 1) * count; y++) {
      for (let x = Math.max(Math.floor(left * count), 0); x < Math.min(right, 1) * count; x++, shown++) {
        const [boxX, boxY] = [pixel(x, left), pixel(y, top)];
        drawTile(zoom, x, y, [boxX, boxY, pixel(x + 1, left) - boxX, pixel(y + 1, top) - boxY]);
      }
    }
    [...tiles.keys()].slice(0, -Math.max(MOST_KEPT, shown)).forEach((key) => tiles.delete(key));
    const lat = (Math.atan(Math.sinh(Math.PI * (1 - 2 * view.y))) * 180) / Math.PI;
    const place = pyramid.isWebMercator ? `${+(view.x * 360 - 180).toFixed(5)}, ${+lat.toFixed(5)}` : pyramid.crs;
    document.querySelector("output").textContent =
      `${pyramid.name} · zoom ${zoom} of ${pyramid.minzoom}–${pyramid.maxzoom} · ${place}`;
  }

  function redraw() {
    if (!isQueued) requestAnimationFrame(draw);
    isQueued = true;
  }

  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, event);
  };
  canvas.onpointerup = canvas.onpointercancel = (event) => pointers.delete(event.pointerId);
  canvas.onpointermove = (event) => {
    const last = pointers.get(event.pointerId);
    if (!last) return;
    const other = [...pointers.values()].find((pointer) => pointer !== last);
    const reach = (pointer) => Math.hypot(pointer.x - other.x, pointer.y - other.y) + 1;
    pointers.set(event.pointerId, event);
    pan((last.x - event.x) / pointers.size, (last.y - event.y) / pointers.size);
    if (other) zoomBy(Math.log2(reach(event) / reach(last)), (event.x + other.x) / 2, (event.y + other.y) / 2);
  };
  canvas.onwheel = (event) => {
    event.preventDefault();
    zoomBy(-event.deltaY / (event.deltaMode ? 6 : 240), event.x, event.y);
  };
  canvas.ondblclick = (event) => zoomBy(event.shiftKey ? -1 : 1, event.x, event.y);
  onkeydown = (event) => {
    const step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (step) pan(100 * step[0], 100 * step[1]);
    zoomBy({ "+": 1, "=": 1, "-": -1 }[event.key] ?? 0);
  };
  document.querySelector("#in").onclick = () => zoomBy(1);
  document.querySelector("#out").onclick = () => zoomBy(-1);
  document.querySelector("#home").onclick = showAll;
  onresize = redraw;

  document.title = pyramid.name;
  const [zoom, x, y] = location.hash.slice(1).split("/").map(Number);
  if ([zoom, x, y].every(Number.isFinite)) moveTo(x, y, zoom);
  else showAll();
}
