//! Every projection: one row here, and one file in `shaders/projections/`.

use super::entry::{Entry, Family, Limits, Lobes, Property};
use super::formula::{self, Parameters};
use crate::sphere::Center;

/// Where Mercator is as tall as it is wide.
const MERCATOR_LIMITS: Limits = Limits::band(85.051_128_779_806_6, 85.051_128_779_806_6);
/// The antipode is the whole rim of the map, so a cap of a kilometre is left out round it.
const SHORT_OF_ANTIPODE: Limits = Limits::north_of(-89.99, -89.99);

const CENTRED: &[(&str, f64)] = &[("lat_0", 0.0)];
const SECANT: &[(&str, f64)] = &[("lat_0", 0.0), ("lat_1", 20.0), ("lat_2", 50.0)];
const OCEAN_CENTRED: &[(&str, f64)] =
    &[("lon_0", 66.949_701_98), ("lat_0", -49.563_716_78), ("azi", 40.178_234_82), ("rot", 45.0), ("k_0", 1.0)];

const WHOLE_LAND: Lobes =
    Lobes::new(&[[-160.0, -100.0], [-60.0, -20.0], [20.0, 80.0], [140.0, 180.0]], &[[-100.0, -40.0], [30.0, 180.0]]);
const WHOLE_OCEANS: Lobes =
    Lobes::new(&[[-110.0, -60.0], [20.0, 90.0], [150.0, 180.0]], &[[-140.0, -90.0], [-10.0, 60.0], [130.0, 180.0]]);
const QUARTERS: &[[f64; 2]] = &[[-135.0, -90.0], [-45.0, 0.0], [45.0, 90.0], [135.0, 180.0]];
/// The caps begin where the sine of the latitude is 2/3.
const POLAR_TRIANGLES: Lobes = Lobes { slit_latitude: 41.810_314_895_778_6, ..Lobes::new(QUARTERS, QUARTERS) };
const QUINCUNX: Lobes = Lobes { is_folded: true, ..Lobes::new(QUARTERS, QUARTERS) };

fn transverse(_: Parameters) -> Center {
    Center { roll: 90.0, ..Center::default() }
}

fn oblique(parameters: Parameters) -> Center {
    Center { lon: 0.0, lat: parameters.lat_0.to_degrees(), roll: parameters.azi.to_degrees() }
}

fn perspective_limits(parameters: Parameters) -> Limits {
    let horizon = (1.0 + parameters.h).recip().asin().to_degrees();
    Limits::north_of(horizon, horizon)
}

fn conformal_cone_limits(parameters: Parameters) -> Limits {
    if parameters.lat_1 + parameters.lat_2 > 0.0 {
        Limits::north_of(-30.0, -85.0)
    } else {
        Limits { customary: [-90.0, 30.0], furthest: [-90.0, 85.0] }
    }
}

/// Krüger's series is a metre out at about 70° from the central meridian, and soon diverges.
fn transverse_mercator_limits(parameters: Parameters) -> Limits {
    Limits::band(68.0, if parameters.es > 0.0 { 68.0 } else { 85.0 })
}

/// All projections. The first is the default.
#[rustfmt::skip]
pub static CATALOGUE: &[Entry] = {
    use Family::*;
    use Property::*;
    use formula::*;
    &[
        Entry::new(&EQEARTH, "Equal Earth", Pseudocylindrical, EqualArea).also(&["equal-earth"])
            .ellipsoidal(&ELLIPSOIDAL_EQEARTH),
        Entry::new(&ROBIN, "Robinson", Pseudocylindrical, Compromise).also(&["robinson"]),
        Entry::new(&NATEARTH, "Natural Earth", Pseudocylindrical, Compromise).also(&["natural-earth"]),
        Entry::new(&NATEARTH2, "Natural Earth II", Pseudocylindrical, Compromise).also(&["natural-earth-2"]),
        Entry::new(&MOLL, "Mollweide", Pseudocylindrical, EqualArea).also(&["mollweide"]),
        Entry::new(&SINU, "Sinusoidal", Pseudocylindrical, EqualArea).also(&["sinusoidal"]).spheres_only(),
        Entry::new(&KAV7, "Kavrayskiy VII", Pseudocylindrical, Compromise).also(&["kavrayskiy-7"]),
        Entry::new(&TIMES, "Times", Pseudocylindrical, Compromise),
        Entry::new(&ECK1, "Eckert I", Pseudocylindrical, Compromise).also(&["eckert-1"]),
        Entry::new(&ECK2, "Eckert II", Pseudocylindrical, EqualArea).also(&["eckert-2"]),
        Entry::new(&ECK3, "Eckert III", Pseudocylindrical, Compromise).also(&["eckert-3"]),
        Entry::new(&ECK4, "Eckert IV", Pseudocylindrical, EqualArea).also(&["eckert-4"]),
        Entry::new(&ECK5, "Eckert V", Pseudocylindrical, Compromise).also(&["eckert-5"]),
        Entry::new(&ECK6, "Eckert VI", Pseudocylindrical, EqualArea).also(&["eckert-6"]),
        Entry::new(&WAG4, "Wagner IV", Pseudocylindrical, EqualArea).also(&["wagner-4"]),
        Entry::new(&WAG6, "Wagner VI", Pseudocylindrical, Compromise).also(&["wagner-6"]),
        Entry::new(&WINK2, "Winkel II", Pseudocylindrical, Compromise).also(&["winkel-2"]).taking(&[("lat_1", 0.0)]),
        Entry::new(&HATANO, "Hatano", Pseudocylindrical, EqualArea),
        Entry::new(&MBTFPQ, "McBryde-Thomas flat-polar quartic", Pseudocylindrical, EqualArea)
            .also(&["flat-polar-quartic"]),
        Entry::new(&NELL_H, "Nell-Hammer", Pseudocylindrical, EqualArea).also(&["nell-hammer"]),
        Entry::new(&PUTP4P, "Putniņš P4′", Pseudocylindrical, EqualArea).also(&["putnins-p4-prime"]),
        Entry::new(&CRAST, "Craster parabolic", Pseudocylindrical, EqualArea).also(&["craster"]),
        Entry::new(&QUA_AUT, "Quartic authalic", Pseudocylindrical, EqualArea).also(&["quartic-authalic"]),
        Entry::new(&FAHEY, "Fahey", Pseudocylindrical, Compromise),
        Entry::new(&FOUC, "Foucaut", Pseudocylindrical, EqualArea).also(&["foucaut"]),
        Entry::new(&LOXIM, "Loximuthal", Pseudocylindrical, Compromise).also(&["loximuthal"]).taking(&[("lat_1", 0.0)]),
        Entry::new(&COLLG, "Collignon", Pseudocylindrical, EqualArea).also(&["collignon"]),
        Entry::new(&TOBMERC, "Tobler-Mercator", Pseudocylindrical, EqualArea).also(&["tobler-mercator"])
            .taking(&[("k_0", 1.0)]).within(|_| MERCATOR_LIMITS),
        Entry::new(&GOODE, "Goode homolosine", Pseudocylindrical, EqualArea).also(&["homolosine"]),

        Entry::new(&IGH, "Interrupted Goode homolosine", Pseudocylindrical, EqualArea)
            .interrupted("igh", WHOLE_LAND).also(&["interrupted-goode"]),
        Entry::new(&IGH, "Interrupted Goode homolosine, oceans", Pseudocylindrical, EqualArea)
            .interrupted("igh_o", WHOLE_OCEANS).also(&["interrupted-goode-ocean"]),
        Entry::new(&MOLL, "Interrupted Mollweide", Pseudocylindrical, EqualArea)
            .interrupted("imoll", WHOLE_LAND).also(&["interrupted-mollweide"]),
        Entry::new(&MOLL, "Interrupted Mollweide, oceans", Pseudocylindrical, EqualArea)
            .interrupted("imoll_o", WHOLE_OCEANS).also(&["interrupted-mollweide-ocean"]),
        Entry::new(&HEALPIX, "HEALPix", Pseudocylindrical, EqualArea)
            .interrupted("healpix", POLAR_TRIANGLES).spheres_only(),

        Entry::new(&EQC, "Equirectangular", Cylindrical, Equidistant).also(&["equirectangular", "plate-carree"])
            .taking(&[("lat_0", 0.0), ("lat_ts", 0.0)]),
        Entry::new(&MERC, "Mercator", Cylindrical, Conformal).also(&["mercator"])
            .taking(&[("lat_ts", 0.0), ("k_0", 1.0)]).within(|_| MERCATOR_LIMITS).ellipsoidal(&ELLIPSOIDAL_MERC),
        Entry::new(&CEA, "Cylindrical equal-area", Cylindrical, EqualArea).also(&["cylindrical-equal-area"])
            .taking(&[("lat_ts", 0.0)]).ellipsoidal(&ELLIPSOIDAL_CEA),
        Entry::new(&MILL, "Miller", Cylindrical, Compromise).also(&["miller"]).spheres_only(),
        Entry::new(&COMILL, "Compact Miller", Cylindrical, Compromise).also(&["compact-miller"]),
        Entry::new(&PATTERSON, "Patterson", Cylindrical, Compromise),
        Entry::new(&GALL, "Gall stereographic", Cylindrical, Compromise).also(&["gall-stereographic"]),
        Entry::new(&TMERC, "Transverse Mercator", Transverse, Conformal).also(&["transverse-mercator", "etmerc"])
            .taking(&[("lat_0", 0.0), ("k_0", 1.0)]).turned(transverse).within(transverse_mercator_limits)
            .ellipsoidal(&ELLIPSOIDAL_TMERC),
        Entry::new(&CASS, "Cassini", Transverse, Equidistant).also(&["cassini"])
            .taking(CENTRED).turned(transverse).spheres_only(),

        Entry::new(&WINTRI, "Winkel tripel", Lenticular, Compromise).also(&["winkel-tripel"])
            .taking(&[("lat_1", 50.459_776_252_189_81)]),
        Entry::new(&AITOFF, "Aitoff", Lenticular, Compromise),
        Entry::new(&HAMMER, "Hammer", Lenticular, EqualArea).taking(&[("W", 0.5), ("M", 1.0)]),
        Entry::new(&WAG7, "Wagner VII", Lenticular, EqualArea).also(&["wagner-7"]),
        Entry::new(&VANDG, "Van der Grinten", Lenticular, Compromise).also(&["van-der-grinten"]).spheres_only(),
        Entry::new(&LAGRNG, "Lagrange", Lenticular, Conformal).also(&["lagrange"])
            .taking(&[("W", 2.0), ("lat_1", 0.0)]),

        Entry::new(&ORTHO, "Globe (orthographic)", Azimuthal, Perspective).also(&["globe", "orthographic"])
            .taking(CENTRED).within(|_| Limits::north_of(0.0, 0.0)).spheres_only(),
        Entry::new(&LAEA, "Lambert azimuthal equal-area", Azimuthal, EqualArea).also(&["azimuthal-equal-area"])
            .taking(CENTRED).within(|_| SHORT_OF_ANTIPODE).ellipsoidal(&ELLIPSOIDAL_LAEA),
        Entry::new(&AEQD, "Azimuthal equidistant", Azimuthal, Equidistant).also(&["azimuthal-equidistant"])
            .taking(CENTRED).within(|_| SHORT_OF_ANTIPODE).spheres_only(),
        Entry::new(&STERE, "Stereographic", Azimuthal, Conformal).also(&["stereographic"])
            .taking(&[("lat_0", 0.0), ("lat_ts", 90.0), ("k_0", 1.0)]).within(|_| Limits::north_of(-20.0, -80.0))
            .ellipsoidal(&ELLIPSOIDAL_STERE),
        Entry::new(&GNOM, "Gnomonic", Azimuthal, Perspective).also(&["gnomonic"])
            .taking(CENTRED).within(|_| Limits::north_of(30.0, 5.0)).spheres_only(),
        Entry::new(&NSPER, "Satellite (vertical perspective)", Azimuthal, Perspective)
            .also(&["satellite", "perspective"])
            .taking(&[("lat_0", 0.0), ("h", 35_786_000.0)]).within(perspective_limits),
        Entry::new(&GEOS, "Geostationary", Azimuthal, Perspective).also(&["geostationary"])
            .taking(&[("h", 35_786_000.0), ("sweep", 0.0)]).within(perspective_limits).ellipsoidal(&GEOS),

        Entry::new(&AEA, "Albers equal-area conic", Conic, EqualArea).also(&["albers"])
            .taking(SECANT).ellipsoidal(&ELLIPSOIDAL_AEA),
        Entry::new(&LCC, "Lambert conformal conic", Conic, Conformal).also(&["lambert-conformal-conic"])
            .taking(&[("lat_0", 0.0), ("lat_1", 20.0), ("lat_2", 50.0), ("k_0", 1.0)]).within(conformal_cone_limits)
            .ellipsoidal(&ELLIPSOIDAL_LCC),
        Entry::new(&EQDC, "Equidistant conic", Conic, Equidistant).also(&["equidistant-conic"])
            .taking(SECANT).spheres_only(),
        Entry::new(&BONNE, "Bonne", Pseudoconic, EqualArea).taking(&[("lat_1", 45.0)]).spheres_only(),

        Entry::new(&SPILHAUS, "Spilhaus", Square, Conformal).taking(OCEAN_CENTRED).turned(oblique).spheres_only(),
        Entry::new(&PEIRCE_Q, "Peirce quincuncial", Square, Conformal).also(&["peirce-quincuncial", "peirce"])
            .taking(&[("shape", 0.0)]).interrupted("peirce_q", QUINCUNX).turned(|_| Center::new(45.0, 0.0)),
    ]
};
