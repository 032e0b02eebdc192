//! NetCDF grids that follow the CF conventions: one variable, at one time and level.

mod packing;
mod slice;

use std::path::Path;

use glam::{DAffine2, DVec2, UVec2};
use netcdf_reader::cf::time::decode_time_exact;
use netcdf_reader::{NcFile, NcGroup, NcType, NcVariable};

use self::packing::Packing;
use self::slice::{File, Slice};
use super::bands::{Bands, Colour, Sample};
use super::cache::Cache;
use super::chunked::Grid;
use super::dataset::Choices;
use super::placement::Georeference;
use super::{Dataset, Options, Purpose, Store, check_size};
use crate::error::{InFile, suggestion};
use crate::projection::crs::{Crs, nearest_turn};
use crate::{Error, Result};

/// Unchunked variables, and small chunks, are read in pieces of about this many values.
const PIECE_VALUES: u32 = 1 << 17;

/// A variable with an x and a y among its dimensions.
struct Field<'a> {
    /// With its groups, as in `science/rain`.
    name: String,
    variable: &'a NcVariable,
    /// The position among the dimensions, and the name and variable of the coordinates, of x and of y.
    axes: [(usize, String, &'a NcVariable); 2],
}

pub(super) fn open(path: &Path, options: &Options, purpose: Purpose) -> Result<Dataset> {
    let file = File { path: path.to_owned(), cache: Cache::new() };
    let netcdf = file.open()?;
    let mut fields = Vec::new();
    find_fields(netcdf.root_group().map_err(|cause| damaged(path, "its header", cause))?, "", &[], &mut fields);
    let field = choose_field(path, &fields, options, purpose)?;
    let Field { name, variable, axes: [(x, ..), (y, ..)] } = field;
    let shape = variable.shape();
    let size = check_size(shape[*x], shape[*y]).in_file(path)?;
    let slices = (0..shape.len())
        .filter(|at| at != x && at != y)
        .fold(1usize, |count, at| count.saturating_mul(shape[at] as usize));
    if slices == 0 {
        return Err(Error::file(path, format!("`{name}` has no records")));
    }

    let times = times(&netcdf, field).map_err(|cause| damaged(path, "its times", cause))?;
    let indices = choose_slice(field, times.as_ref(), options, purpose)
        .map_err(|cause| Error::Usage(format!("{}: {cause}", path.display())))?;
    let georeference = georeference(&netcdf, field).map_err(|cause| Error::file(path, cause))?;

    let stored_chunk = netcdf.iter_variable_chunks(name).ok().and_then(|mut chunks| chunks.next()?.ok());
    let chunk =
        stored_chunk.map_or(size.with_y(1), |chunk| UVec2::new(chunk.shape()[*x] as u32, chunk.shape()[*y] as u32));
    let chunk = chunk.clamp(UVec2::ONE, size);
    let width = size.x.min(512).next_multiple_of(chunk.x);
    let chunk = UVec2::new(width, (PIECE_VALUES / width).next_power_of_two().next_multiple_of(chunk.y));

    let is_other = |at: &usize| at != x && at != y && shape[*at] > 1;
    let stepping = times.as_ref().map(|(position, _)| *position).or_else(|| (0..shape.len()).find(is_other));
    let (packing, stored_type) = Packing::of(variable);
    let choices = Choices {
        variables: fields.iter().map(|field| field.name.clone()).collect(),
        times: times.map(|(_, times)| times).unwrap_or_default(),
        slices,
        steps: stepping.map_or(1, |at| shape[at] as usize),
        stored_type,
        fill_value: packing.missing.first().copied(),
    };
    let bands = Bands::new(packing.sample, 1, Colour::Unstated);
    let slice = Slice {
        file,
        name: name.clone(),
        grids: [Grid::spanning(size, size, chunk)],
        indices,
        axes: [*x, *y],
        stepping,
        packing,
    };
    let dataset = Dataset::new(path, "NetCDF", size, bands, Store::Chunked(Box::new(slice)));
    let labels = super::labels::of_one(text(variable, "long_name").or(Some(name.clone())), text(variable, "units"));
    Ok(Dataset { georeference, labels, choices: Some(choices), ..dataset })
}

fn damaged(path: &Path, place: &str, cause: netcdf_reader::Error) -> Error {
    Error::file(path, format!("{place} cannot be read as NetCDF: {cause}; fetch or save it again"))
}

fn text(variable: &NcVariable, attribute: &str) -> Option<String> {
    variable.attribute(attribute)?.value.as_string()
}

/// 0 if a one-dimensional variable holds x or longitude, 1 if y or latitude.
fn axis_of(variable: &NcVariable) -> Option<usize> {
    const SIGNS: [&[&str]; 2] = [
        &["degrees_east", "degree_east", "degrees_e", "degree_e", "longitude", "lon", "projection_x_coordinate", "x"],
        &["degrees_north", "degree_north", "degrees_n", "degree_n", "latitude", "lat", "projection_y_coordinate", "y"],
    ];
    let signs = [text(variable, "units"), text(variable, "standard_name"), Some(variable.name.clone())];
    let axis = signs
        .into_iter()
        .flatten()
        .find_map(|sign| SIGNS.iter().position(|known| known.contains(&&*sign.to_lowercase())));
    axis.filter(|_| variable.ndim() == 1)
}

/// Collects the grids of a group and those below it. `outer` holds the coordinates that enclosing groups offer.
fn find_fields<'a>(
    group: &'a NcGroup,
    prefix: &str,
    outer: &[(usize, String, &'a NcVariable)],
    fields: &mut Vec<Field<'a>>,
) {
    let own = group
        .variables
        .iter()
        .filter_map(|variable| Some((axis_of(variable)?, format!("{prefix}{}", variable.name), variable)));
    let coordinates: Vec<_> = own.chain(outer.iter().cloned()).collect();
    for variable in group
        .variables
        .iter()
        .filter(|variable| variable.dtype.is_primitive() && !matches!(variable.dtype, NcType::Char | NcType::String))
    {
        let find = |wanted: usize| {
            coordinates.iter().filter(|(axis, ..)| *axis == wanted).find_map(|(_, name, coordinate)| {
                let position =
                    variable.dimensions.iter().position(|dimension| dimension.name == coordinate.dimensions[0].name)?;
                Some((position, name.clone(), *coordinate))
            })
        };
        if let (Some(x), Some(y)) = (find(0), find(1))
            && x.0 != y.0
            && !text(variable, "units").is_some_and(|units| ["degrees_east", "degrees_north"].contains(&&*units))
        {
            fields.push(Field { name: format!("{prefix}{}", variable.name), variable, axes: [x, y] });
        }
    }
    for inner in &group.groups {
        find_fields(inner, &format!("{prefix}{}/", inner.name), &coordinates, fields);
    }
}

fn choose_field<'a>(
    path: &Path,
    fields: &'a [Field<'a>],
    options: &Options,
    purpose: Purpose,
) -> Result<&'a Field<'a>> {
    let names = || fields.iter().map(|field| field.name.as_str());
    let list = names().collect::<Vec<_>>().join(", ");
    let cause = match (&options.layer, fields) {
        (_, []) => {
            return Err(Error::file(path, "it has no variable along a longitude and a latitude axis; regrid it first"));
        }
        (None, [first, others @ ..]) if others.is_empty() || purpose == Purpose::Describe => return Ok(first),
        (None, [first, ..]) => format!("it has several variables ({list}); choose one, as in FILE#{}", first.name),
        (Some(wanted), _) => match fields.iter().find(|field| field.name == wanted.trim_start_matches('/')) {
            Some(field) => return Ok(field),
            None => format!("it has no grid `{wanted}`, only {list}{}", suggestion(wanted, names())),
        },
    };
    Err(Error::Usage(format!("{}: {cause}", path.display())))
}

/// The position of the time dimension, and its steps in ISO 8601.
fn times(netcdf: &NcFile, field: &Field) -> netcdf_reader::Result<Option<(usize, Vec<String>)>> {
    // Steps in units that are no dates can still be chosen with --band.
    let Ok(Some(time)) = netcdf.cf_variable_time_coordinate(&field.name) else { return Ok(None) };
    let position = field.variable.dimensions.iter().position(|dimension| dimension.name == time.dimension.name);
    let group = &field.name[..field.name.len() - field.variable.name.len()];
    let values = netcdf.read_variable_as_f64(&format!("{group}{}", time.variable.name))?;
    let label = |value: &f64| match decode_time_exact(*value, &time.time_ref) {
        Ok(date) => date.to_string().replace(' ', "T").trim_end_matches("T00:00:00").to_owned(),
        Err(_) => value.to_string(),
    };
    Ok(position.map(|position| (position, values.iter().map(label).collect())))
}

/// The index along each dimension. `--time` settles time, and `--band` counts through the rest, last fastest.
fn choose_slice(
    field: &Field,
    times: Option<&(usize, Vec<String>)>,
    options: &Options,
    purpose: Purpose,
) -> Result<Vec<u64>, String> {
    let Field { name, variable, axes } = field;
    let shape = variable.shape();
    let mut indices = vec![0; shape.len()];
    let mut open: Vec<_> =
        (0..shape.len()).filter(|at| shape[*at] > 1 && axes.iter().all(|axis| axis.0 != *at)).collect();
    let list = |times: &[String]| match times {
        [first, second, .., last] if times.len() > 24 => {
            format!("{} steps: {first}, {second}, ... {last}", times.len())
        }
        _ => times.join(", "),
    };
    match (&options.time, times) {
        (Some(_), None) => return Err(format!("`{name}` has no dates; drop --time")),
        (Some(wanted), Some((position, times))) => {
            let wanted = wanted.trim().trim_end_matches('Z').replace(' ', "T");
            let in_full = |time: &String| if time.contains('T') { time.clone() } else { format!("{time}T00:00:00") };
            let is_exact = times.contains(&wanted);
            let fits = |time: &String| if is_exact { *time == wanted } else { in_full(time).starts_with(&wanted) };
            let found: Vec<_> = (0..times.len()).filter(|index| fits(&times[*index])).collect();
            indices[*position] = match found[..] {
                [index] => index as u64,
                [] => return Err(format!("`{name}` has no time {wanted}, only {}", list(times))),
                _ => {
                    let found: Vec<_> = found.iter().map(|index| times[*index].clone()).collect();
                    return Err(format!("--time {wanted} fits several steps ({}); give more of it", list(&found)));
                }
            };
            open.retain(|at| at != position);
        }
        _ => {}
    }
    let count = open.iter().fold(1u64, |count, at| count.saturating_mul(shape[*at]));
    let mut band = match options.band.map(|band| band as u64) {
        Some(band) if (1..=count).contains(&band) => band - 1,
        Some(band) => return Err(format!("`{name}` has no band {band}; its bands are 1 to {count}")),
        None if count == 1 || purpose == Purpose::Describe => 0,
        None => {
            let along: Vec<_> =
                open.iter().map(|at| format!("{} {}", shape[*at], variable.dimensions[*at].name)).collect();
            let dated = times.filter(|(position, _)| open.contains(position));
            let dated = dated.map_or_else(String::new, |(_, times)| format!(", or --time ({})", list(times)));
            return Err(format!(
                "`{name}` has {count} slices ({}); choose with --band 1 to {count}{dated}",
                along.join(" x ")
            ));
        }
    };
    for at in open.into_iter().rev() {
        (indices[at], band) = (band % shape[at], band / shape[at]);
    }
    Ok(indices)
}

fn georeference(netcdf: &NcFile, field: &Field) -> Result<Georeference, String> {
    let mapping = text(field.variable, "grid_mapping").and_then(|name| netcdf.variable(&name).ok());
    let crs = mapping.and_then(|mapping| {
        let definition = ["crs_wkt", "spatial_ref", "proj4", "proj4text", "proj4_params"]
            .into_iter()
            .find_map(|key| text(mapping, key));
        let kind = text(mapping, "grid_mapping_name").filter(|kind| kind != "latitude_longitude");
        let undefined =
            kind.map(|kind| Err(format!("its {kind} grid mapping has no crs_wkt; name the system with --crs")));
        definition.map(|definition| Crs::parse(&definition)).or(undefined)
    });
    let [columns, rows] = [0, 1].map(|axis| {
        let (_, name, variable) = &field.axes[axis];
        let centres =
            netcdf.read_variable_unpacked(name).map_err(|cause| format!("`{name}` cannot be read: {cause}"))?;
        let units = text(variable, "units").unwrap_or_default();
        let mut centres: Vec<f64> =
            centres.iter().map(|centre| if units == "km" { centre * 1000.0 } else { *centre }).collect();
        let is_longitude =
            axis == 0 && (units.starts_with("degree") || variable.name.to_lowercase().starts_with("lon"));
        for index in (1..centres.len()).filter(|_| is_longitude) {
            centres[index] = nearest_turn(centres[index], centres[index - 1], 360.0);
        }
        let is_whole = centres.len() as u64 == field.variable.dimensions[field.axes[axis].0].size;
        let edges = edges_of(&centres, is_longitude).filter(|_| is_whole);
        edges.ok_or_else(|| format!("`{name}` must hold two or more coordinates that only rise or only fall"))
    });
    let ((columns, even_columns), (rows, even_rows)) = (columns?, rows?);
    let step = |edges: &[f64]| (edges[edges.len() - 1] - edges[0]) / (edges.len() - 1) as f64;
    let transform = DAffine2::from_translation(DVec2::new(columns[0], rows[0]))
        * DAffine2::from_scale(DVec2::new(step(&columns), step(&rows)));
    Ok(Georeference {
        transform: Some(transform),
        crs,
        edges: (!even_columns || !even_rows).then_some([columns, rows]),
    })
}

/// The edges of cells from their centres, and whether they are evenly spaced.
fn edges_of(centres: &[f64], is_longitude: bool) -> Option<(Vec<f64>, bool)> {
    let (&[first, second, ..], &[.., before, last]) = (centres, centres) else { return None };
    let count = centres.len() as f64;
    let mut step = (last - first) / (count - 1.0);
    if !centres.windows(2).all(|pair| (pair[1] - pair[0]) * step > 0.0) {
        return None;
    }
    // Coordinates are often float32, so that an even or global grid is so only roughly.
    let slack = (0.01 * step.abs()).max(first.abs().max(last.abs()) * f64::from(f32::EPSILON)).min(0.5 * step.abs());
    if centres.iter().enumerate().all(|(index, centre)| (first + index as f64 * step - centre).abs() <= slack) {
        if is_longitude && (count * step.abs() - 360.0).abs() <= slack {
            step = (360.0 / count).copysign(step);
        }
        return Some(((0..=centres.len()).map(|index| first + (index as f64 - 0.5) * step).collect(), true));
    }
    let between = centres.windows(2).map(|pair| pair[0].midpoint(pair[1]));
    Some((
        [first - (second - first) / 2.0].into_iter().chain(between).chain([last + (last - before) / 2.0]).collect(),
        false,
    ))
}
