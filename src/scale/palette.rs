//! Named and listed colours.

use crate::error::suggestion;
use crate::{Error, Result};

const GRADIENTS: [(&str, colorous::Gradient); 38] = {
    use colorous::*;
    [
        ("viridis", VIRIDIS),
        ("inferno", INFERNO),
        ("magma", MAGMA),
        ("plasma", PLASMA),
        ("cividis", CIVIDIS),
        ("turbo", TURBO),
        ("warm", WARM),
        ("cool", COOL),
        ("cubehelix", CUBEHELIX),
        ("rainbow", RAINBOW),
        ("sinebow", SINEBOW),
        ("blues", BLUES),
        ("greens", GREENS),
        ("greys", GREYS),
        ("oranges", ORANGES),
        ("purples", PURPLES),
        ("reds", REDS),
        ("bugn", BLUE_GREEN),
        ("bupu", BLUE_PURPLE),
        ("gnbu", GREEN_BLUE),
        ("orrd", ORANGE_RED),
        ("pubugn", PURPLE_BLUE_GREEN),
        ("pubu", PURPLE_BLUE),
        ("purd", PURPLE_RED),
        ("rdpu", RED_PURPLE),
        ("ylgnbu", YELLOW_GREEN_BLUE),
        ("ylgn", YELLOW_GREEN),
        ("ylorbr", YELLOW_ORANGE_BROWN),
        ("ylorrd", YELLOW_ORANGE_RED),
        ("brbg", BROWN_GREEN),
        ("prgn", PURPLE_GREEN),
        ("piyg", PINK_GREEN),
        ("puor", PURPLE_ORANGE),
        ("rdbu", RED_BLUE),
        ("rdgy", RED_GREY),
        ("rdylbu", RED_YELLOW_BLUE),
        ("rdylgn", RED_YELLOW_GREEN),
        ("spectral", SPECTRAL),
    ]
};
/// The gradients from this one on are palest in the middle.
const FIRST_DIVERGING: usize = 29;

/// Sets for categories that colour-blind readers can tell apart, by Okabe and Ito (2008) and Paul Tol (2021). Their
/// greys and black are left out, as grey stands for other values and for no data.
const SETS: [(&str, &[u32]); 5] = [
    ("okabe-ito", &[0xE69F00, 0x56B4E9, 0x009E73, 0xF0E442, 0x0072B2, 0xD55E00, 0xCC79A7]),
    ("tol-bright", &[0x4477AA, 0xEE6677, 0x228833, 0xCCBB44, 0x66CCEE, 0xAA3377]),
    ("tol-vibrant", &[0xEE7733, 0x0077BB, 0x33BBEE, 0xEE3377, 0xCC3311, 0x009988]),
    ("tol-muted", &[0xCC6677, 0x332288, 0xDDCC77, 0x117733, 0x88CCEE, 0x882255, 0x44AA99, 0x999933, 0xAA4499]),
    ("tol-light", &[0x77AADD, 0xEE8866, 0xEEDD88, 0xFFAABB, 0x99DDFF, 0x44BB99, 0xBBCC33, 0xAAAA00]),
];

/// The names of all palettes. Each may end in `-r` to run the other way.
pub fn palette_names() -> impl Iterator<Item = &'static str> {
    GRADIENTS.into_iter().map(|(name, _)| name).chain(SETS.map(|(name, _)| name))
}

pub(super) struct Palette {
    colours: Colours,
    pub is_reversed: bool,
    pub is_diverging: bool,
}

enum Colours {
    Gradient(colorous::Gradient),
    /// Unrelated colours, taken in order.
    Set(Vec<[u8; 4]>),
    /// The user's colours, which blend.
    List(Vec<[u8; 4]>),
}

impl Palette {
    pub fn parse(text: &str) -> Result<Self> {
        let lower = text.trim().to_ascii_lowercase();
        let reversed = lower.strip_suffix("-r").or_else(|| lower.strip_suffix("_r"));
        let name = reversed.unwrap_or(&lower);
        let gradient = GRADIENTS.iter().position(|(known, _)| *known == name);
        let colours = match (gradient, SETS.iter().find(|(known, _)| *known == name)) {
            (Some(index), _) => Colours::Gradient(GRADIENTS[index].1),
            (_, Some((_, set))) => Colours::Set(set.iter().map(|rgb| (rgb << 8 | 255).to_be_bytes()).collect()),
            _ => Colours::List(listed(name)?),
        };
        Ok(Self { colours, is_reversed: reversed.is_some(), is_diverging: gradient >= Some(FIRST_DIVERGING) })
    }

    /// How many colours it has, unless it is a gradient.
    pub fn size(&self) -> Option<usize> {
        match &self.colours {
            Colours::Gradient(_) => None,
            Colours::Set(colours) | Colours::List(colours) => Some(colours.len()),
        }
    }

    /// The colour at a share of the way along.
    pub fn at(&self, share: f64) -> [u8; 4] {
        let share = if self.is_reversed { 1.0 - share } else { share }.clamp(0.0, 1.0);
        match &self.colours {
            Colours::Gradient(gradient) => {
                let colorous::Color { r, g, b } = gradient.eval_continuous(share);
                [r, g, b, 255]
            }
            Colours::Set(colours) | Colours::List(colours) => {
                let position = share * (colours.len() - 1) as f64;
                let before = (position as usize).min(colours.len() - 2);
                let ([from, to], along) = ([colours[before], colours[before + 1]], position - before as f64);
                let blend = |from: u8, to: u8| f64::from(from) * (1.0 - along) + f64::from(to) * along;
                std::array::from_fn(|channel| blend(from[channel], to[channel]).round() as u8)
            }
        }
    }

    /// Colours for ordered classes, from one end to the other.
    pub fn spread(&self, count: usize) -> Vec<[u8; 4]> {
        match &self.colours {
            Colours::Set(colours) if count <= colours.len() => self.first(count),
            _ if count == 1 => vec![self.at(0.5)],
            _ => (0..count).map(|index| self.at(index as f64 / (count - 1) as f64)).collect(),
        }
    }

    /// Colours for categories, of which there are no more than [`Palette::size`].
    pub fn first(&self, count: usize) -> Vec<[u8; 4]> {
        match self.size() {
            Some(size) => (0..count).map(|index| self.at(index as f64 / (size - 1) as f64)).collect(),
            None => self.spread(count),
        }
    }
}

fn listed(text: &str) -> Result<Vec<[u8; 4]>> {
    let mut depth = 0i64;
    let is_separator = |letter| {
        depth += i64::from(letter == '(') - i64::from(letter == ')');
        letter == ',' && depth == 0
    };
    let names: Vec<_> = text.split(is_separator).map(str::trim).collect();
    if names.len() < 2 {
        let (names, hint) = (Vec::from_iter(palette_names()).join(", "), suggestion(text, palette_names()));
        return Err(Error::Usage(format!("`{text}` is not a palette ({names}) or two or more colours{hint}")));
    }
    let colour = |name| {
        let refusal = |_| Error::Usage(format!("`{name}` in the palette is not a CSS colour such as teal or #1b9e77"));
        csscolorparser::parse(name).map(|colour| colour.to_rgba8()).map_err(refusal)
    };
    names.into_iter().map(colour).collect()
}
