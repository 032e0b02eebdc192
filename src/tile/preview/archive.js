
// A tile's number: after all those of shallower zooms, and along a Hilbert curve in its own.
function idOf(zoom, x, y) {
  let distance = 0;
  for (let bit = zoom - 1; bit >= 0; bit--) {
    const [east, south] = [(x >> bit) & 1, (y >> bit) & 1];
    distance = 4 * distance + ((3 * east) ^ south);
    if (!south) [x, y] = east ? [~y, ~x] : [y, x];
  }
  return (4 ** zoom - 1) / 3 + distance;
}

// Remembers the last few hundred answers of a function of numbers.
function remembered(find) {
  const known = new Map();
  return (...numbers) => {
    if (known.size > 500) known.clear();
    if (!known.has(`${numbers}`)) known.set(`${numbers}`, find(...numbers));
    return known.get(`${numbers}`);
  };
}

async function showArchive(read) {
  const tileOf = await openArchive(read);
  showMap(async (zoom, x, y) => {
    const bytes = await tileOf(idOf(zoom, x, y));
    return bytes && URL.createObjectURL(new Blob([bytes]));
  });
}

function fromBlob(blob) {
  return async (offset, length) => new Uint8Array(await blob.slice(offset, offset + length).arrayBuffer());
}

async function fromServer() {
  const get = (offset, length) =>
    fetch(encodeURIComponent(pyramid.archive), { headers: { Range: `bytes=${offset}-${offset + length - 1}` } });
  const first = await get(0, 1);
  if (!first.ok) throw new Error(first.statusText);
  // A server that knows no ranges sends it all.
  if (first.status !== 206) return fromBlob(await first.blob());
  return async (offset, length) => new Uint8Array(await (await get(offset, length)).arrayBuffer());
}

// A page that is opened as a file may read another only once the person has chosen it.
function askForArchive(reason) {
  const label = document.querySelector("label");
  label.hidden = false;
  label.firstChild.textContent = `${reason} Choose ${pyramid.archive} to see it.\n`;
  label.lastChild.onchange = ({ target }) => {
    label.hidden = true;
    showArchive(fromBlob(target.files[0])).catch(() => askForArchive("That is another file."));
  };
}

fromServer().then(showArchive).catch(() => askForArchive("This page cannot open the tiles by itself."));
