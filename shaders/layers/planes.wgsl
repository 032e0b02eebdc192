// Coverage planes: one number for each pixel of a block, for each fill and each stroke.
//
// A stroke's plane holds the greatest coverage by any segment, so overlaps do not darken. A fill's holds the change in
// coverage from the pixel above, so the edges of neighbours cancel and leave no seam.

struct Block {
    size: vec2u,
    // The size rounded up to whole workgroups and strips.
    padded: vec2u,
}

const COVERED: f32 = 4096.0;
// A styled stroke's plane holds coverage up to this in its top byte, and the colour below that.
const INKED: f32 = 127.0;
// Pixels lie in columns this wide, so that those near each other share cache lines.
const COLUMN: u32 = 8u;
// Fills are summed in strips this tall, each from the totals of the strips above.
const STRIP: u32 = 128u;

fn plane_index(block: Block, plane: u32, pixel: vec2u) -> u32 {
    return (plane * block.padded.x + (pixel.x & ~(COLUMN - 1u))) * block.padded.y + pixel.y * COLUMN + pixel.x % COLUMN;
}

// The summary starts with a bit for each row of each column, set if any plane may differ there from the row above.
fn mark_index(block: Block, column: u32, word: u32) -> u32 {
    return column * (block.padded.y / 32u) + word;
}

// After the marks come the totals of each strip of each plane.
fn total_index(block: Block, plane: u32, x: u32, strip: u32) -> u32 {
    return mark_index(block, block.padded.x / COLUMN, 0u) + (plane * (block.padded.y / STRIP) + strip) * block.padded.x + x;
}
