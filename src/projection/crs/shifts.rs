//! The Helmert shifts from a datum to WGS 84, and which of them holds where.

use glam::DVec2;
use proj4rs::Proj;

use super::{WGS84, convert};

/// Each shift is longitude and latitude on the datum. It is a step of its own because a projection may put a sphere
/// in place of the datum's ellipsoid.
#[derive(Clone, Default)]
pub(super) struct Shifts {
    /// For wherever no regional one holds. None if the datum is as good as WGS 84.
    pub usual: Option<Proj>,
    /// The best first, each with its west, south, east and north.
    regional: Vec<([f64; 4], Proj)>,
}

impl Shifts {
    /// `ellipsoid` is part of a PROJ string, and `usual` the value of `+towgs84`.
    pub fn new(ellipsoid: &str, usual: &str) -> proj4rs::errors::Result<Self> {
        Ok(Self { usual: Some(shift(ellipsoid, usual)?), regional: Vec::new() })
    }

    /// Adds shifts as the registry lists them: `AREA:TERMS;AREA:TERMS`.
    pub fn with_regional(&self, list: &str) -> Self {
        let Some((major, minor)) = self.usual.as_ref().map(Proj::ellipse_parameters) else { return Self::default() };
        let regional = list.split(';').filter_map(|item| {
            let (area, terms) = item.split_once(':')?;
            let sides: Vec<f64> = area.split(',').filter_map(|side| side.parse().ok()).collect();
            Some((sides.try_into().ok()?, shift(&format!("+a={major} +b={minor}"), terms).ok()?))
        });
        Self { usual: self.usual.clone(), regional: regional.collect() }
    }

    /// Only the shift that holds at a place, in radians.
    pub fn settled_at(&self, place: DVec2) -> Self {
        Self { usual: self.at(place).cloned(), regional: Vec::new() }
    }

    /// In radians.
    pub fn to_wgs84(&self, local: DVec2) -> Option<DVec2> {
        self.at(local).map_or(Some(local), |datum| convert(datum, &WGS84, local))
    }

    /// In radians.
    pub fn to_local(&self, place: DVec2) -> Option<DVec2> {
        self.at(place).map_or(Some(place), |datum| convert(&WGS84, datum, place))
    }

    fn at(&self, place: DVec2) -> Option<&Proj> {
        let holds = |[west, south, east, north]: [f64; 4]| {
            let (width, lon) = (if east < west { east - west + 360.0 } else { east - west }, place.x.to_degrees());
            (south..=north).contains(&place.y.to_degrees()) && (lon - west).rem_euclid(360.0) <= width
        };
        self.regional.iter().find(|(area, _)| holds(*area)).map(|(_, datum)| datum).or(self.usual.as_ref())
    }
}

fn shift(ellipsoid: &str, terms: &str) -> proj4rs::errors::Result<Proj> {
    Proj::from_proj_string(&format!("+proj=longlat {ellipsoid} +towgs84={terms}"))
}
