// Passes on, once, the path of each module that is loaded and each file that is read. worker.js follows this file.

function watchReads(take) {
  const [fs, Module, path, url] = ["fs", "module", "path", "url"].map((name) => require(name));
  // One more than Terrella keeps track of.
  const MOST = 100001;
  const seen = new Set();

  function note(file) {
    if (file instanceof URL && file.protocol === "file:") file = url.fileURLToPath(file);
    if (seen.size >= MOST || (typeof file !== "string" && !Buffer.isBuffer(file))) return;
    const whole = path.resolve(Buffer.from(file).toString());
    if (seen.has(whole) || /^\/(proc|sys|dev)\//.test(whole)) return;
    seen.add(whole);
    take(whole);
  }

  function before(owner, name, look) {
    const original = owner[name];
    owner[name] = function (...given) {
      look(...given);
      return original.apply(this, given);
    };
  }

  // Only the debugger hears of ES modules in every version of Node, and it takes 40 ms to start.
  let session;
  function watchImports() {
    if (session) return;
    session = new (require("inspector").Session)();
    session.connect();
    session.on("Debugger.scriptParsed", ({ params }) => params.url.startsWith("file:") && note(new URL(params.url)));
    session.post("Debugger.enable");
    session.post("Debugger.setSkipAllPauses", { skip: true });
  }

  const isForReading = (flags) => (typeof flags === "string" ? flags[0] === "r" : typeof flags !== "number" || !(flags & 1));
  for (const [owner, ending] of [[fs, "Sync"], [fs, ""], [fs.promises, ""]]) {
    before(owner, `readFile${ending}`, note);
    before(owner, `open${ending}`, (file, flags) => isForReading(flags) && note(file));
  }
  before(process, "dlopen", (_, file) => note(file));
  before(Module.prototype, "_compile", (text, file) => {
    note(file);
    if (/\bimport\s*\(|(^|;)\s*(import|export)\b/m.test(text)) watchImports();
  });
  Module.syncBuiltinESMExports();
  // JSON that is imported is no script, but lands in the cache.
  const catchUp = () => session && Object.keys(require.cache).forEach((file) => seen.has(file) || note(file));
  return { watchImports, catchUp };
}
