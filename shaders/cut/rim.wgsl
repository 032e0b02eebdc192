// The rim: the closed curve round the cut-open sphere. It runs anticlockwise, along three sides of each lobe.
//
//      +---<---+ +---<---+
//      |   3   | |   2   |
//      v       ^ v       ^
//    start      +        |       Each side is divided into bins. A fill that leaves the map adds its weight to all
//      v    ^ v          ^       later bins, and takes it off where it comes back, so that the running sum closes it.
//      | 0  | |    1     |
//      +->--+ +---->-----+

const BINS_PER_SIDE: u32 = 32u;
const BINS_PER_LOBE: u32 = 3u * BINS_PER_SIDE;
const BINS: u32 = LOBES * BINS_PER_LOBE;
const POLE_SIDE: u32 = 1u;

// The two ends of a side, in the chart.
fn side_ends(lobe: u32, side: u32) -> vec4f {
    let is_north = lobe >= SOUTHERN_LOBES;
    let lons = select(lobe_at(lobe).sides, lobe_at(lobe).sides.yx, is_north);
    let pole = select(view.limits.x, view.limits.y, is_north);
    return vec4f(
        select(lons.x, lons.y, side == 2u),
        select(pole, waist(), side == 0u),
        select(lons.y, lons.x, side == 0u),
        select(pole, waist(), side == 2u),
    );
}

// Exact at both ends, and in a coordinate that does not change.
fn between(start: vec2f, end: vec2f, along: f32) -> vec2f {
    return select(start + (end - start) * along, end, along == 1.0);
}

// The two ends of a bin, in the chart.
fn bin_ends(bin: u32) -> vec4f {
    let side = side_ends(bin / BINS_PER_LOBE, bin / BINS_PER_SIDE % 3u);
    let along = vec2f(f32(bin % BINS_PER_SIDE)) + vec2f(0.0, 1.0);
    let fractions = along / f32(BINS_PER_SIDE);
    let ends = vec4f(between(side.xy, side.zw, fractions.x), between(side.xy, side.zw, fractions.y));
    // The end nearest to where an interruption opens moves there, so that the outline starts at the corner.
    let half_bin = 0.5 / f32(BINS_PER_SIDE) * abs(side.w - side.y);
    let is_nearest = abs(abs(ends) - view.slit_latitude) < vec4f(0.0, half_bin, 0.0, half_bin);
    return select(ends, sign(ends) * view.slit_latitude, is_nearest & vec4(LOBES > 2u));
}

// A cut is outlined only where it is open.
fn bin_ink(bin: u32) -> f32 {
    let lobe = lobe_at(bin / BINS_PER_LOBE);
    let ends = bin_ends(bin);
    let is_closed = abs(ends.x) < PI && abs(ends.y + ends.w) < 2.0 * view.slit_latitude;
    let side_ink = select(select(lobe.side_inks.y, lobe.side_inks.x, ends.x == lobe.sides.x), 0.0, is_closed);
    // Where the antimeridian is closed, a pole is a point within the map.
    let antimeridian_ink = select(lobe_at(0u).side_inks.x, lobe_at(SOUTHERN_LOBES).side_inks.y, ends.y > 0.0);
    let pole_ink = select(1.0, antimeridian_ink, abs(ends.y) > HALF_PI - 1e-5);
    return select(side_ink, pole_ink, bin / BINS_PER_SIDE % 3u == POLE_SIDE);
}

struct RimPoint {
    chart: vec2f,
    bin: u32,
}

// Where a spot beside the rim meets it: on the nearer cut, or on the limit of its hemisphere.
fn onto_rim(spot: Spot, is_at_cut: bool) -> RimPoint {
    let sides = lobe_at(spot.lobe).sides;
    let is_first_side = (2.0 * spot.chart.x < sides.x + sides.y) != (spot.lobe >= SOUTHERN_LOBES);
    let side = select(POLE_SIDE, select(2u, 0u, is_first_side), is_at_cut);
    let ends = side_ends(spot.lobe, side);
    let chart = clamp(spot.chart, min(ends.xy, ends.zw), max(ends.xy, ends.zw));
    let along = distance(chart, ends.xy) / distance(ends.zw, ends.xy);
    let bin = min(u32(along * f32(BINS_PER_SIDE)), BINS_PER_SIDE - 1u);
    return RimPoint(chart, (3u * spot.lobe + side) * BINS_PER_SIDE + bin);
}

// A bin at the north or the south pole, away from any corner.
fn pole_bin(is_north: bool) -> u32 {
    return select(0u, SOUTHERN_LOBES, is_north) * BINS_PER_LOBE + BINS_PER_SIDE + BINS_PER_SIDE / 2u;
}
