//! What the user can say about a scale.

use std::fmt;
use std::str::FromStr;

use super::STEPS;
use crate::error::suggestion;
use crate::{Error, Result};

/// How values are spread over colours.
#[derive(Clone, Debug, PartialEq)]
pub enum Classify {
    /// Evenly.
    Continuous,
    /// Evenly in their logarithm.
    Log,
    /// So that each colour is about as common as any other: histogram equalisation.
    Equalized,
    /// Evenly to either side of zero.
    Diverging,
    /// In classes that hold about as many values each.
    Quantile,
    /// In classes of equal width.
    Equal,
    /// In the classes within which values vary least.
    Natural,
    /// With a colour for each value.
    Categories,
    /// In classes that begin at these rising values.
    Breaks(Vec<f64>),
}

const NAMES: [(&str, Classify); 8] = [
    ("continuous", Classify::Continuous),
    ("log", Classify::Log),
    ("equalized", Classify::Equalized),
    ("diverging", Classify::Diverging),
    ("quantile", Classify::Quantile),
    ("equal", Classify::Equal),
    ("natural", Classify::Natural),
    ("categories", Classify::Categories),
];

/// How to colour values. What is not given suits them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    /// The method.
    pub classify: Option<Classify>,
    /// The number of classes, or the most categories.
    pub classes: Option<usize>,
    /// The name of a palette, or CSS colours with commas between.
    pub palette: Option<String>,
    /// The values of the first and the last colour.
    pub range: Option<[f64; 2]>,
}

impl Options {
    pub(crate) fn check(&self) -> Result<()> {
        let rise = |breaks: &[f64]| breaks.iter().all(|at| at.is_finite()) && breaks.is_sorted_by(|a, b| a < b);
        Err(Error::Usage(match (&self.classify, self.classes, self.range) {
            (.., Some([low, high])) if low == high || !(high - low).is_finite() => {
                "--range needs two different numbers, as in --range 0,3000".into()
            }
            (_, Some(classes), _) if !(2..STEPS).contains(&classes) => format!("--classes must be 2 to {}", STEPS - 1),
            (Some(Classify::Breaks(breaks)), ..) if !(1..STEPS).contains(&breaks.len()) || !rise(breaks) => {
                format!("--classify takes 1 to {} breaks, each above the last and without thousands marks", STEPS - 1)
            }
            (Some(Classify::Log), _, Some([low, high])) if low.min(high) <= 0.0 => {
                "a log scale needs a --range above zero, as in --range 1,1000".into()
            }
            _ => return Ok(()),
        }))
    }
}

/// Finite numbers with commas between them, and perhaps after them.
pub(crate) fn number_list(text: &str) -> Option<Vec<f64>> {
    let number = |text: &str| text.trim().parse().ok().filter(|number: &f64| number.is_finite());
    text.trim().trim_end_matches(',').split(',').map(number).collect()
}

impl FromStr for Classify {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let other_names = [("linear", Classify::Continuous), ("equalised", Classify::Equalized)];
        let named = NAMES.into_iter().chain(other_names).find(|(name, _)| name.eq_ignore_ascii_case(text.trim()));
        let classify = named.map(|(_, classify)| classify).or_else(|| number_list(text).map(Self::Breaks));
        let classify = classify.ok_or_else(|| {
            let names = NAMES.map(|(name, _)| name);
            let hint = suggestion(text, names);
            Error::Usage(format!("`{text}` is none of {}, nor breaks such as 10,20,50{hint}", names.join(", ")))
        })?;
        Options { classify: Some(classify.clone()), ..Options::default() }.check().map(|()| classify)
    }
}

impl fmt::Display for Classify {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let words: Vec<_> = match self {
            Self::Breaks(breaks) => breaks.iter().map(f64::to_string).collect(),
            _ => NAMES.into_iter().filter(|(_, known)| known == self).map(|(name, _)| name.to_owned()).collect(),
        };
        formatter.write_str(&words.join(","))
    }
}
