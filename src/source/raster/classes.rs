//! What the colours of a raster with a palette stand for.

use std::collections::BTreeMap;

use roxmltree::Node;

use super::paint::Style;
use super::{Dataset, Options, Store, stretch};

/// A palette with more values in use than this, and no names for them, is a picture's.
const MOST_UNNAMED: usize = 32;
const MOST_NAMED: usize = 64;
/// GDAL's numbers for the uses of an attribute table's columns.
const USED_AS_NAME: &str = "2";
const USED_AS_VALUE: &str = "5";

/// The classes of a raster with a palette, as a legend needs them.
#[derive(Clone, Debug, PartialEq)]
pub struct Classes {
    /// What the file says is shown.
    pub title: Option<String>,
    /// The colour and the name of each class that occurs, in the order of their values.
    pub swatches: Vec<([u8; 4], String)>,
}

/// The names of values, from the root of GDAL's `.aux.xml`: its categories, or else its attribute table.
pub(super) fn names(root: Node) -> BTreeMap<usize, String> {
    fn all<'a>(parent: Node<'a, '_>, tag: &str) -> Vec<Node<'a, 'a>> {
        parent.descendants().filter(|node| node.has_tag_name(tag)).collect()
    }
    let text = |node: &Node| node.text().map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned);
    let uses = Vec::from_iter(all(root, "Usage").iter().map(text));
    let [name, value] =
        [USED_AS_NAME, USED_AS_VALUE].map(|used| uses.iter().position(|own| own.as_deref() == Some(used)));
    let rows = all(root, "Row").into_iter().enumerate().filter_map(|(index, row)| {
        let cells = all(row, "F");
        let value = value.map_or(Some(index), |column| text(cells.get(column)?)?.parse().ok())?;
        Some((value, text(cells.get(name?)?)?))
    });
    let categories =
        all(root, "Category").into_iter().enumerate().filter_map(|(value, node)| Some((value, text(&node)?)));
    rows.chain(categories).collect()
}

/// The classes that a mosaic shares, unless its palettes differ or are those of pictures.
pub(super) fn of_mosaic(datasets: &[Dataset], styles: &[Style], options: &Options) -> Option<Classes> {
    let (first, style @ Style::Classes { colours, .. }) = (datasets.first()?, styles.first()?) else { return None };
    let names = &first.class_names;
    if styles.iter().any(|other| other != style) || names.is_empty() && matches!(first.store, Store::Image(_)) {
        return None;
    }
    // A damaged block is reported when it is drawn, which need not end a long job.
    let values = stretch::distinct_values(datasets, options).ok()?;
    let swatch = |value: usize| {
        let colour = colours.get(value).filter(|colour| colour[3] > 0)?;
        Some((*colour, names.get(&value).cloned().unwrap_or_else(|| value.to_string())))
    };
    let swatches = Vec::from_iter(values.into_iter().filter_map(|value| swatch(value as usize)));
    let most = if names.is_empty() { MOST_UNNAMED } else { MOST_NAMED };
    (1..=most).contains(&swatches.len()).then(|| Classes { title: first.label(0).title, swatches })
}
