//! What a file says that a band measures.

use rustc_hash::FxHashMap;

/// The label of each band that has one, by its index.
pub(super) type Labels = FxHashMap<usize, Label>;

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Label {
    pub title: Option<String>,
    pub units: Option<String>,
    pub packing: Packing,
}

/// How stored numbers become measurements.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Packing {
    pub scale: f64,
    pub offset: f64,
}

impl Default for Packing {
    fn default() -> Self {
        Self { scale: 1.0, offset: 0.0 }
    }
}

impl Packing {
    pub fn unpack(self, stored: f64) -> f64 {
        stored * self.scale + self.offset
    }
}

/// The label of a raster of one band. CF writes `1` for a quantity without units.
#[cfg(feature = "netcdf")]
pub(super) fn of_one(title: Option<String>, units: Option<String>) -> Labels {
    let units = units.filter(|units| !["", "1"].contains(&units.trim()));
    Labels::from_iter([(0, Label { title, units, ..Label::default() })])
}

/// Reads the XML that GDAL keeps in a TIFF tag.
pub(super) fn from_gdal(xml: &str) -> Labels {
    let mut labels = Labels::default();
    let Ok(document) = roxmltree::Document::parse(xml.trim_end_matches('\0')) else { return labels };
    for item in document.descendants().filter(|node| node.has_tag_name("Item")) {
        let band = item.attribute("sample").and_then(|band| band.parse().ok());
        let (Some(band), Some(text)) = (band, item.text().map(str::trim).filter(|text| !text.is_empty())) else {
            continue;
        };
        // GDAL escapes the text once more than XML needs.
        let text = quick_xml::escape::unescape(text).unwrap_or(text.into()).into_owned();
        let (label, number) = (labels.entry(band).or_default(), text.parse().ok().filter(|at: &f64| at.is_normal()));
        match (item.attribute("role").or(item.attribute("name")), number) {
            (Some("description"), _) => label.title = Some(text),
            (Some("long_name"), _) => _ = label.title.get_or_insert(text),
            (Some("unittype"), _) => label.units = Some(text),
            (Some("units"), _) => _ = label.units.get_or_insert(text),
            (Some("scale"), Some(scale)) => label.packing.scale = scale,
            (Some("offset"), Some(offset)) => label.packing.offset = offset,
            _ => {}
        }
    }
    labels
}
