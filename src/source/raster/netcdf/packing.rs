//! Scale factors, fill values and valid ranges, as the CF conventions define them.

use netcdf_reader::{NcAttrValue, NcType, NcVariable};

use super::{Sample, text};

/// What the NetCDF library writes where a float was never set, a little rounded down.
const UNSET_FLOAT: f64 = 9.969e36;

/// How stored numbers become measurements.
pub(super) struct Packing {
    /// Added to negative numbers of a type that `_Unsigned` says is not signed.
    wrap: f64,
    pub missing: Vec<f64>,
    valid: [f64; 2],
    scale: f64,
    offset: f64,
    /// The narrowest type that holds the measurements.
    pub sample: Sample,
}

impl Packing {
    /// A variable's packing, and the type in which it is stored.
    pub fn of(variable: &NcVariable) -> (Self, Sample) {
        let is_unsigned = text(variable, "_Unsigned").is_some_and(|value| value == "true");
        let (stored, unset) = match variable.dtype {
            NcType::Byte if !is_unsigned => (Sample::I8, None),
            NcType::Byte | NcType::UByte => (Sample::U8, None),
            NcType::Short if !is_unsigned => (Sample::I16, Some(-32767.0)),
            NcType::Short | NcType::UShort => (Sample::U16, Some(65535.0)),
            NcType::Int if !is_unsigned => (Sample::I32, Some(-2_147_483_647.0)),
            NcType::Int | NcType::UInt => (Sample::U32, Some(4_294_967_295.0)),
            NcType::Int64 => (Sample::I64, None),
            NcType::UInt64 => (Sample::U64, None),
            NcType::Float => (Sample::F32, None),
            _ => (Sample::F64, None),
        };
        let wrap = if matches!(stored, Sample::U8 | Sample::U16 | Sample::U32) {
            (8.0 * stored.size() as f64).exp2()
        } else {
            0.0
        };
        let as_stored = |attribute| {
            let rounded = |value: f64| if stored == Sample::F32 { f64::from(value as f32) } else { value };
            numbers(variable, attribute)
                .into_iter()
                .map(move |value| rounded(if value < 0.0 { value + wrap } else { value }))
        };
        let (scale, offset) = (numbers(variable, "scale_factor").pop(), numbers(variable, "add_offset").pop());
        // Limits of another type than packed numbers are in unpacked units, against the conventions. They are ignored.
        let limit = |attribute| {
            let is_real = variable
                .attribute(attribute)
                .is_some_and(|limit| matches!(limit.value, NcAttrValue::Floats(_) | NcAttrValue::Doubles(_)));
            let applies = matches!(stored, Sample::F32 | Sample::F64) || !is_real || scale.or(offset).is_none();
            as_stored(attribute).filter(move |_| applies)
        };
        let packing = Self {
            wrap,
            missing: as_stored("_FillValue").next().or(unset).into_iter().chain(as_stored("missing_value")).collect(),
            valid: [
                limit("valid_range").chain(limit("valid_min")).next().unwrap_or(f64::MIN),
                limit("valid_range").skip(1).chain(limit("valid_max")).next().unwrap_or(UNSET_FLOAT),
            ],
            scale: scale.unwrap_or(1.0),
            offset: offset.unwrap_or(0.0),
            sample: if stored == Sample::F32 || stored.size() <= 2 { Sample::F32 } else { Sample::F64 },
        };
        (packing, stored)
    }

    /// Turns stored numbers into measurements, or NaN. Each pass is simple enough for vector lanes.
    pub fn unpack(&self, values: &mut [f64]) {
        let Self { wrap, valid: [least, most], scale, offset, .. } = *self;
        for value in values.iter_mut() {
            let stored = if *value < 0.0 { *value + wrap } else { *value };
            *value = if (stored >= least) & (stored <= most) { stored } else { f64::NAN };
        }
        for &mark in &self.missing {
            values.iter_mut().for_each(|value| *value = if *value == mark { f64::NAN } else { *value });
        }
        values.iter_mut().for_each(|value| *value = *value * scale + offset);
    }
}

fn numbers(variable: &NcVariable, attribute: &str) -> Vec<f64> {
    variable.attribute(attribute).and_then(|attribute| attribute.value.as_f64_vec()).unwrap_or_default()
}
