// Counts the features of every layer: terrella reduce --source osm=osm.mbtiles --map count.js
module.exports = function (sources, tile, write, done) {
  const layers = Object.values(sources).flatMap(Object.values);
  done(null, layers.reduce((sum, layer) => sum + layer.features.length, 0));
};
