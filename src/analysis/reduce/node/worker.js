// Runs a map script of tile-reduce as a worker of `terrella reduce --exec`. Arguments: SCRIPT, and the raw sources' names.

(async () => {
  // The exit status that program.rs knows by the same name.
  const WROTE_LATE = 79;
  const [script, raw] = [process.argv[1], JSON.parse(process.argv[2])];
  const send = process.stdout.write.bind(process.stdout);
  // What the script has written for the tile in hand, and how that tile is ended.
  let written = null;
  let fail = null;

  // Terrella reads only while a tile is in hand, and a full pipe would stop both.
  const unsent = [];
  const sendReads = () => unsent.length && send(`${JSON.stringify({ read: unsent.splice(0) })}\n`);
  const reads = watchReads((file) => unsent.push(file) && written && sendReads());

  // As under tile-reduce, what a script prints is output. With no tile in hand, it is taken for a log.
  process.stdout.write = (chunk, ...rest) => {
    if (!written) return process.stderr.write(chunk, ...rest);
    written.push(typeof chunk === "string" ? chunk : Buffer.from(chunk).toString());
    if (typeof rest.at(-1) === "function") queueMicrotask(rest.at(-1));
    return true;
  };
  process.stdout.on("error", () => process.exit(1));

  globalThis.mapOptions = JSON.parse(process.env.TERRELLA_MAP_OPTIONS);
  let map;
  try {
    map = require(script);
  } catch (error) {
    if (!["ERR_REQUIRE_ESM", "ERR_REQUIRE_ASYNC_MODULE"].includes(error.code)) throw error;
    reads.watchImports();
    map = await import(require("url").pathToFileURL(script));
  }
  if (typeof map !== "function") map = map?.default;
  if (typeof map !== "function") {
    console.error(`${script} must export function (sources, tile, write, done)`);
    process.exit(1);
  }

  // Its message, and the place in the script.
  function describe(error) {
    const place = String(error?.stack).split("\n").find((line) => /^\s+at /.test(line) && !line.includes("[eval]"));
    return `${error}${place ? `,${place.replace(/^\s+/, " ")}` : ""}`;
  }

  function mapTile({ tile, sources }) {
    const own = (written = []);
    let ending = null;
    sendReads();
    const write = (data) => {
      if (written !== own) process.exit(WROTE_LATE);
      own.push(typeof data === "string" ? data : JSON.stringify(data));
    };
    const reply = () => {
      reads.catchUp();
      const text = own.length ? `"write":${JSON.stringify(Buffer.from(own.join("")).toString())},` : "";
      written = fail = null;
      process.stdin.ref();
      send(`{${text}${ending}}\n`);
    };
    const refusal = (cause) => `"error":${JSON.stringify(describe(cause))}`;
    const done = (error, result) => {
      if (ending) return;
      try {
        ending = error ? refusal(error) : `"result":${JSON.stringify(result) ?? "null"}`;
      } catch (cause) {
        ending = refusal(cause);
      }
      // What is written just after still belongs to the tile.
      setImmediate(reply);
    };
    fail = (error) => {
      if (written !== own) throw error;
      error ||= new Error(`it threw ${error}`);
      if (ending) ending = refusal(error);
      else done(error);
    };
    const failThis = fail;
    try {
      for (const name in sources) sources[name] = vectorTile(Buffer.from(sources[name], "base64"), tile, raw.includes(name));
      map(sources, tile, write, done)?.catch?.(failThis);
      // With nothing else to wait for, Node will now say so.
      if (!ending) process.stdin.unref();
    } catch (error) {
      failThis(error);
    }
  }

  // Timers, requests and connections that keep Node alive: how many there usually are, and how long more are waited for.
  const pending = () => process.getActiveResourcesInfo().length;
  let usual = null;
  let patience = 1000;
  // It would otherwise be counted from the script's first use of it.
  process.stderr;

  // After a task's last tile, a late write must show before the task is taken for done.
  function settle() {
    const answer = () => send('{"result":null}\n');
    if (pending() <= usual) return answer();
    const end = Date.now() + patience;
    const watch = setInterval(() => {
      if (pending() > usual && Date.now() < end) return;
      // What never ends must not slow every task.
      if (pending() > usual) [usual, patience] = [pending(), patience / 2];
      clearInterval(watch);
      answer();
    }, 2).unref();
  }

  process.on("beforeExit", () => fail?.("the script never called done()"));
  // A request is not sent until the last is answered, so one ends where a chunk does.
  let chunks = [];
  process.stdin.on("data", (chunk) => {
    chunks.push(chunk);
    if (chunk[chunk.length - 1] !== 10) return;
    const line = (chunks.length > 1 ? Buffer.concat(chunks) : chunk).toString();
    chunks = [];
    usual ??= pending();
    if (line === "\n") settle();
    else mapTile(JSON.parse(line));
  });
  // Work that the script has begun may end, but a timer or a connection does not hold the process for long.
  process.stdin.on("end", () => setTimeout(process.exit, 1000).unref());
})();
