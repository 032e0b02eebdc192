// What tracing hands to covering.

// Ends are in 256ths of a pixel. Whole numbers make the edges of neighbours cancel exactly.
struct Segment {
    x0: i32,
    y0: i32,
    x1: i32,
    y1: i32,
    // The fill's weight above the low byte, the stroke's ink in it.
    paint: i32,
}

const SUBPIXELS: f32 = 256.0;
