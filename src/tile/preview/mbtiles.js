
// Reads our own MBTiles through `read(offset, length)`, and gives a function from a tile's id to its bytes. That takes
// only finding rows by their ids in two of SQLite's table b-trees (https://www.sqlite.org/fileformat2.html).
async function openArchive(read) {
  const INTERIOR = 5;
  const PAGES_AT_ONCE = 16;
  const header = await read(0, 100);
  if (new TextDecoder().decode(header.subarray(0, 6)) !== "SQLite") throw new Error("not SQLite");
  const number = (bytes, at, length) => bytes.subarray(at, at + length).reduce((sum, byte) => 256 * sum + byte, 0);
  const size = number(header, 16, 2);
  const runAt = remembered((run) => read(run * PAGES_AT_ONCE * size, PAGES_AT_ONCE * size));

  async function pageAt(page) {
    const start = ((page - 1) % PAGES_AT_ONCE) * size;
    return (await runAt(Math.floor((page - 1) / PAGES_AT_ONCE))).subarray(start, start + size);
  }

  // The number, and where it ends.
  function varint(bytes, at, sum = 0) {
    return bytes[at] < 128 ? [128 * sum + bytes[at], at + 1] : varint(bytes, at + 1, 128 * sum + bytes[at] - 128);
  }

  // What does not fit a leaf goes on in a chain of pages.
  async function payload(leaf, at, length) {
    const least = Math.floor(((size - 12) * 32) / 255) - 23;
    const surplus = least + ((length - least) % (size - 4));
    const local = [length, surplus, least].find((bytes) => bytes <= size - 35);
    const bytes = new Uint8Array(length);
    bytes.set(leaf.subarray(at, at + local));
    for (let done = local, next = number(leaf, at + local, 4); done < length; done += size - 4) {
      const page = await pageAt(next);
      bytes.set(page.subarray(4, 4 + length - done), done);
      next = number(page, 0, 4);
    }
    return bytes;
  }

  // A row's last column, which is a whole number or a blob.
  function lastColumn(record) {
    let [end, at] = varint(record, 0);
    let type;
    while (at < end) [type, at] = varint(record, at);
    if (type >= 12) return record.subarray(record.length - (type - 12) / 2);
    return type >= 8 ? type - 8 : number(record, record.length - type, type);
  }

  async function find(id, root) {
    const page = await pageAt(root);
    const first = page[0] === INTERIOR ? 12 : 8;
    const cells = Array.from({ length: number(page, 3, 2) }, (_, index) => number(page, first + 2 * index, 2));
    if (page[0] === INTERIOR) return find(id, number(page, cells.find((cell) => id <= varint(page, cell + 4)[0]) ?? 8, 4));
    for (const cell of cells) {
      const [length, afterLength] = varint(page, cell);
      const [row, start] = varint(page, afterLength);
      if (row === id) return lastColumn(await payload(page, start, length));
    }
    return null;
  }

  return async (id) => {
    const file = await find(id, pyramid.roots[0]);
    return file === null ? null : find(file, pyramid.roots[1]);
  };
}
