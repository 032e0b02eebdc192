// What tracing hands to covering. One of plain.wgsl and styled.wgsl says how it is stored.

// Ends are in 256ths of a pixel. Whole numbers make the edges of neighbours cancel exactly.
const SUBPIXELS: f32 = 256.0;

// How an edge, or a piece of one, is drawn.
struct Pen {
    // How much more of each channel lies on its left than on its right.
    weight: vec4i,
    ink: f32,
    // The rest serves styled edges alone. Of two colours, the greater lies on top.
    colour: i32,
    width: f32,
    // Dashes counted to its start, and along it.
    dashes: vec2f,
}
