
// Reads PMTiles through `read(offset, length)`, and gives a function from a tile's id to its bytes.
async function openArchive(read) {
  const header = await read(0, 127);
  if (new TextDecoder().decode(header.subarray(0, 7)) !== "PMTiles") throw new Error("not PMTiles");
  const field = (at) => Number(new DataView(header.buffer).getBigUint64(at, true));

  const directoryAt = remembered(async (offset, length) => {
    const stream = new Blob([await read(offset, length)]).stream().pipeThrough(new DecompressionStream("gzip"));
    const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
    let at = 0;
    const next = () => (bytes[at] < 128 ? bytes[at++] : bytes[at++] - 128 + 128 * next());
    const entries = Array.from({ length: next() }, () => ({}));
    entries.forEach((entry, index) => (entry.id = next() + (entries[index - 1]?.id ?? 0)));
    entries.forEach((entry) => (entry.run = next()));
    entries.forEach((entry) => (entry.length = next()));
    entries.forEach((entry, index) => {
      const [stored, last] = [next(), entries[index - 1]];
      entry.offset = stored ? stored - 1 : last.offset + last.length;
    });
    return entries;
  });

  async function find(id, offset, length) {
    const entry = (await directoryAt(offset, length)).findLast((entry) => entry.id <= id);
    if (entry?.run === 0) return find(id, field(40) + entry.offset, entry.length);
    return entry && id < entry.id + entry.run ? read(field(56) + entry.offset, entry.length) : null;
  }
  return (id) => find(id, field(8), field(16));
}
