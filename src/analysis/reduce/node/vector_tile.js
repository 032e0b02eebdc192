// Decodes Mapbox Vector Tiles into the objects that tile-reduce's map scripts expect. worker.js follows this file.
"use strict";

const vectorTile = (() => {
  class Reader {
    constructor(bytes) {
      this.bytes = bytes;
      this.at = 0;
    }

    varint() {
      let byte = this.bytes[this.at++];
      if (byte < 0x80) return byte;
      let value = byte & 0x7f;
      for (let scale = 0x80; this.at <= this.bytes.length; scale *= 0x80) {
        byte = this.bytes[this.at++];
        value += (byte & 0x7f) * scale;
        if (byte < 0x80) return value;
      }
      throw new Error("the tile is cut short");
    }

    // A number's low bits hold its sign, and a double would lose them.
    bigVarint() {
      const start = this.at;
      this.varint();
      return this.bytes.subarray(start, this.at).reduceRight((sum, byte) => (sum << 7n) | BigInt(byte & 0x7f), 0n);
    }

    // Where a field of some length ends.
    end() {
      const end = this.varint() + this.at;
      if (end > this.bytes.length) throw new Error("the tile is cut short");
      return end;
    }

    text() {
      const end = this.end();
      return this.bytes.toString("utf8", this.at, (this.at = end));
    }

    skip(key) {
      const type = key & 7;
      if (type === 0) this.varint();
      else if (type === 2) this.at = this.end();
      else if (type === 1 || type === 5) this.at += type === 1 ? 8 : 4;
      else throw new Error("the tile is malformed");
    }

    value() {
      let value = null;
      for (const end = this.end(); this.at < end; ) {
        const key = this.varint();
        const start = this.at;
        if (key === 0x0a) value = this.text();
        else if (key === 0x15) value = this.bytes.readFloatLE((this.at += 4) - 4);
        else if (key === 0x19) value = this.bytes.readDoubleLE((this.at += 8) - 8);
        else if (key === 0x28) value = this.varint();
        else if (key === 0x38) value = this.varint() !== 0;
        else if (key === 0x20 || key === 0x30) {
          value = this.varint();
          if (value > Number.MAX_SAFE_INTEGER) {
            this.at = start;
            const big = this.bigVarint();
            value = Number(key === 0x20 ? BigInt.asIntN(64, big) : (big >> 1n) ^ -(big & 1n));
          } else if (key === 0x30) value = value % 2 ? -(value + 1) / 2 : value / 2;
        } else this.skip(key);
      }
      return value;
    }
  }

  class Point {
    constructor(x, y) {
      this.x = x;
      this.y = y;
    }

    clone() { return new Point(this.x, this.y); }
    add({ x, y }) { return new Point(this.x + x, this.y + y); }
    sub({ x, y }) { return new Point(this.x - x, this.y - y); }
    multByPoint({ x, y }) { return new Point(this.x * x, this.y * y); }
    divByPoint({ x, y }) { return new Point(this.x / x, this.y / y); }
    mult(factor) { return new Point(this.x * factor, this.y * factor); }
    div(divisor) { return new Point(this.x / divisor, this.y / divisor); }
    matMult([a, b, c, d]) { return new Point(a * this.x + b * this.y, c * this.x + d * this.y); }
    rotate(angle) { return this.matMult([Math.cos(angle), -Math.sin(angle), Math.sin(angle), Math.cos(angle)]); }
    rotateAround(angle, pivot) { return this.sub(pivot).rotate(angle).add(pivot); }
    perp() { return new Point(-this.y, this.x); }
    round() { return new Point(Math.round(this.x), Math.round(this.y)); }
    unit() { return this.div(this.mag()); }
    mag() { return Math.sqrt(this.x * this.x + this.y * this.y); }
    equals({ x, y }) { return this.x === x && this.y === y; }
    distSqr({ x, y }) { return (x - this.x) ** 2 + (y - this.y) ** 2; }
    dist(other) { return Math.sqrt(this.distSqr(other)); }
    angle() { return Math.atan2(this.y, this.x); }
    angleTo(other) { return this.sub(other).angle(); }
    angleWith({ x, y }) { return this.angleWithSep(x, y); }
    angleWithSep(x, y) { return Math.atan2(this.x * y - this.y * x, this.x * x + this.y * y); }
  }

  const KINDS = ["Unknown", "Point", "LineString", "Polygon"];
  const MULTIPLE = KINDS.map((kind) => `Multi${kind}`);

  class Feature {
    #reader;
    #commands = -1;

    constructor(reader, { extent, _keys: keys, _values: values }) {
      this.#reader = reader;
      const properties = (this.properties = {});
      this.extent = extent;
      this.type = 0;
      for (const end = reader.end(); reader.at < end; ) {
        const key = reader.varint();
        if (key === 0x08) this.id = reader.varint();
        else if (key === 0x18) this.type = reader.varint();
        else if (key === 0x12) {
          for (const last = reader.end(); reader.at < last; ) properties[keys[reader.varint()]] = values[reader.varint()];
        } else {
          if (key === 0x22) this.#commands = reader.at;
          reader.skip(key);
        }
      }
    }

    // Runs of [x, y] in the tile's units. They are made as doubles, so that turning them to degrees copies nothing.
    #paths() {
      const paths = [];
      if (this.#commands < 0) return paths;
      const reader = this.#reader;
      reader.at = this.#commands;
      for (let end = reader.end(), x = 0, y = 0, path; reader.at < end; ) {
        const header = reader.varint();
        const command = header & 7;
        if (command === 7 && path) path.push(path[0].slice());
        else if (command === 1 || (command === 2 && path)) {
          for (let left = header >>> 3; left > 0; left--) {
            if (reader.at >= end) throw new Error("a feature's geometry is cut short");
            const across = reader.varint();
            const down = reader.varint();
            const point = [0.5, 0.5];
            point[0] = x += (across >>> 1) ^ -(across & 1);
            point[1] = y += (down >>> 1) ^ -(down & 1);
            if (command === 1) paths.push((path = [point]));
            else path.push(point);
          }
        } else throw new Error("a feature's geometry is malformed");
      }
      return paths;
    }

    loadGeometry() {
      return this.#paths().map((path) => path.map((point) => new Point(point[0], point[1])));
    }

    bbox() {
      const box = [Infinity, Infinity, -Infinity, -Infinity];
      for (const path of this.#paths()) {
        for (const point of path) {
          for (let axis = 0; axis < 2; axis++) {
            box[axis] = Math.min(box[axis], point[axis]);
            box[axis + 2] = Math.max(box[axis + 2], point[axis]);
          }
        }
      }
      return box;
    }

    toGeoJSON(column, row, zoom) {
      const paths = this.#paths();
      let parts = paths;
      if (this.type === 1) parts = paths.map((path) => path[0]);
      else if (this.type === 3) parts = polygons(paths);
      const world = this.extent * 2 ** zoom;
      for (const path of paths) {
        for (const point of path) {
          const mercator = 180 - ((point[1] + row * this.extent) * 360) / world;
          point[0] = ((point[0] + column * this.extent) * 360) / world - 180;
          point[1] = (360 / Math.PI) * Math.atan(Math.exp((mercator * Math.PI) / 180)) - 90;
        }
      }
      const isOne = parts.length === 1;
      const geometry = { type: (isOne ? KINDS : MULTIPLE)[this.type], coordinates: isOne ? parts[0] : parts };
      const feature = { type: "Feature", geometry, properties: this.properties };
      if (this.id !== undefined) feature.id = this.id;
      return feature;
    }
  }

  // A ring that winds as the first does begins a polygon.
  function polygons(rings) {
    if (rings.length < 2) return [rings];
    const found = [];
    let outer = 0;
    for (const ring of rings) {
      const swept = (sum, point, index) => sum + (ring.at(index - 1)[0] - point[0]) * (ring.at(index - 1)[1] + point[1]);
      const sign = Math.sign(ring.reduce(swept, 0));
      outer ||= sign;
      if (sign !== 0 && sign === outer) found.push([ring]);
      else if (sign !== 0) found.at(-1).push(ring);
    }
    return found;
  }

  class Layer {
    #reader;
    #starts = [];

    constructor(reader) {
      this.#reader = reader;
      this.version = 1;
      this.name = null;
      this.extent = 4096;
      this._keys = [];
      this._values = [];
      for (const end = reader.end(); reader.at < end; ) {
        const key = reader.varint();
        if (key === 0x22) this._values.push(reader.value());
        else if (key === 0x1a) this._keys.push(reader.text());
        else if (key === 0x0a) this.name = reader.text();
        else if (key === 0x28) this.extent = reader.varint();
        else if (key === 0x78) this.version = reader.varint();
        else {
          if (key === 0x12) this.#starts.push(reader.at);
          reader.skip(key);
        }
      }
      this.length = this.#starts.length;
    }

    feature(index) {
      if (!(index >= 0 && index < this.length)) throw new RangeError(`layer ${this.name} has no feature ${index}`);
      this.#reader.at = this.#starts[index];
      return new Feature(this.#reader, this);
    }
  }

  // The layers that have features, by name: as they are if `isRaw`, or else as GeoJSON. The bytes hold only layers.
  return (bytes, [column, row, zoom], isRaw) => {
    const layers = {};
    for (const reader = new Reader(bytes); reader.at < bytes.length; ) {
      reader.varint();
      const layer = new Layer(reader);
      if (layer.length === 0) continue;
      const next = reader.at;
      const features = [];
      for (let index = 0; !isRaw && index < layer.length; index++) {
        features.push(layer.feature(index).toGeoJSON(column, row, zoom));
      }
      layers[layer.name] = isRaw ? layer : { type: "FeatureCollection", features };
      reader.at = next;
    }
    return layers;
  };
})();
