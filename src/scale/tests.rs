use super::palette::palette_names;
use super::{Classify, ColorScale, Key, Options, breaks, labels, number, round_values};

fn by(method: &str) -> Options {
    Options { classify: Some(method.parse().unwrap()), ..Options::default() }
}

fn ticks(values: &[f64], options: &Options) -> (String, [bool; 2]) {
    let Key::Bar { ticks, is_open, .. } = ColorScale::of_numbers(values, options).unwrap().key() else { panic!() };
    (ticks.into_iter().map(|(_, label)| label).collect::<Vec<_>>().join(" "), is_open)
}

fn spread(from: f64, to: f64) -> Vec<f64> {
    (0..=200).map(|step| from + (to - from) * f64::from(step) / 200.0).collect()
}

#[test]
fn numbers_are_written_for_a_legend() {
    let values = [0.0, -0.25, 1200.0, 3.5e6, 1_234_567.0, 123_456.0, 999_999.9, 1.4e9, 0.1 + 0.2, 2e-7, -1e18];
    assert_eq!(values.map(number).join(" "), "0 −0.25 1,200 3.5M 1.23M 123,456 1M 1.4B 0.3 2e−7 −1e18");
    assert_eq!(labels(&[1990.0, 2000.0]), ["1990", "2000"]);
    assert_eq!(labels(&[1_000_001.0, 1_000_002.0]), ["1.000001M", "1.000002M"]);
    assert_eq!(labels(&[0.0, 100.0 / 3.0, 200.0 / 3.0]), ["0", "33.3", "66.7"]);
    assert_eq!(round_values(0.07, 0.52, 5), [0.1, 0.2, 0.3, 0.4, 0.5]);
    assert_eq!((round_values(3.0, 3.0, 5), round_values(f64::NAN, f64::INFINITY, 5)), (vec![3.0], vec![]));
}

#[test]
fn defaults_suit_the_values() {
    let none = Options::default();
    assert_eq!(ticks(&spread(3.0, 97.0), &none), ("20 40 60 80".into(), [false; 2]));
    assert_eq!(ticks(&[spread(0.0, 100.0), vec![1e6]].concat(), &none).1, [false, true]);

    let populations: Vec<_> = spread(4.3, 8.9).into_iter().map(|power| 10f64.powf(power)).collect();
    assert_eq!(ticks(&populations, &none).0, "10,000 100,000 1M 10M 100M 800M");

    let change = ColorScale::of_numbers(&spread(-2.0, 5.0), &none).unwrap();
    let [low, zero, high] = [-2.0, 0.0, 5.0].map(|value| change.of_number(value).unwrap());
    assert!(low[2] > low[0] && zero.iter().all(|channel| *channel > 230) && high[0] > high[2]);
    let heights = ColorScale::of_numbers(&spread(-30.0, 4000.0), &none).unwrap();
    assert_eq!((heights.of_number(-30.0), heights.of_number(f64::NAN)), (Some([0x44, 0x01, 0x54, 255]), None));
}

#[test]
fn each_method_has_round_breaks() {
    let values = spread(3.0, 97.0);
    assert_eq!(ticks(&values, &Options { classes: Some(4), ..by("equal") }).0, "0 25 50 75 100");
    assert_eq!(ticks(&values, &Options { classes: Some(4), ..by("quantile") }).0, "0 25 50 75 100");
    assert_eq!(ticks(&values, &by("log")).0, "5 10 20 50");
    assert_eq!(ticks(&values, &Options { classes: Some(4), ..by("diverging") }).0, "−100 −50 0 50 100");
    assert_eq!(ticks(&values, &by("0,10,50")), ("0 10 50".into(), [false, true]));
    let clusters = [1.0, 2.0, 3.0, 18.0, 19.0, 21.0, 77.0, 80.0];
    assert_eq!(ticks(&clusters, &Options { classes: Some(3), ..by("natural") }).0, "0 10 50 80");
    let mostly_zero = [vec![0.0; 900], spread(1.0, 100.0)].concat();
    assert_eq!(ColorScale::of_numbers(&mostly_zero, &by("quantile")).unwrap().colours().len(), 5);
}

#[test]
fn the_same_breaks_give_the_same_colours_whatever_the_values() {
    let [narrow, wide] =
        [[12.0, 25.0], [1.0, 99.0]].map(|values| ColorScale::of_numbers(&values, &by("10,20,30")).unwrap());
    assert_eq!((narrow.colours(), narrow.of_number(20.0)), (&wide.colours()[1..3], wide.of_number(29.0)));
}

#[test]
fn natural_breaks_are_the_best_of_all_partitions() {
    let mut random = fastrand::Rng::with_seed(1);
    let spread = |class: &[f64]| {
        let mean = class.iter().sum::<f64>() / class.len() as f64;
        class.iter().map(|value| (value - mean).powi(2)).sum::<f64>()
    };
    for _ in 0..200 {
        let mut values: Vec<_> = (0..random.usize(3..25)).map(|_| f64::from(random.u8(..40)).powi(2)).collect();
        values.sort_by(f64::total_cmp);
        let edges = breaks::natural(&values, 3);
        let class = |value: &f64| edges[1..edges.len() - 1].partition_point(|edge| edge <= value);
        let found: f64 = values.chunk_by(|a, b| class(a) == class(b)).map(spread).sum();
        let cuts = (1..values.len()).flat_map(|second| (1..second).map(move |first| (first, second)));
        let best = cuts.map(|(a, b)| spread(&values[..a]) + spread(&values[a..b]) + spread(&values[b..]));
        assert!(found <= best.fold(f64::INFINITY, f64::min) + 1e-6, "{values:?}: {edges:?}");
    }
    let many: Vec<_> = (0..300_000).map(|at| f64::from(at / 100_000 * 100) + f64::from(at) * 1e-5).collect();
    let edges = breaks::natural(&many, 3);
    assert!((1.0..=101.0).contains(&edges[1]) && (102.0..=202.0).contains(&edges[2]), "{edges:?}");
}

#[test]
fn any_values_give_ordered_colours_and_distinct_labels() {
    let mut random = fastrand::Rng::with_seed(2);
    let methods = ["continuous", "log", "diverging", "quantile", "equal", "natural"];
    for _ in 0..1500 {
        let (size, power) = (10f64.powi(random.i32(-12..14)), random.i32(1..9));
        let (offset, grain) = (random.choice([0.0, 0.0, -0.4, 1e4]).unwrap(), random.choice([3.0, 1e6]).unwrap());
        let count = random.usize(1..80);
        let value = |_| (((random.f64().powi(power) * grain).round() + 1.0) / grain + offset) * size;
        let mut values: Vec<_> = (0..count).map(value).collect();
        values.sort_by(f64::total_cmp);
        let classify = methods.get(random.usize(..8)).map(|method| method.parse().unwrap());
        let options = Options { classify, classes: random.bool().then(|| random.usize(2..12)), ..Options::default() };
        let scale = match ColorScale::of_numbers(&values, &options) {
            Err(_) if options.classify == Some(Classify::Log) && values[count - 1] <= 0.0 => continue,
            scale => scale.unwrap(),
        };
        let Key::Bar { colours, ticks, .. } = scale.key() else { panic!() };
        let case = format!("{options:?} of {values:?}: {ticks:?}");
        assert!(colours.len() <= 255 && !ticks.is_empty(), "{case}");
        assert!(ticks.windows(2).all(|pair| pair[0].0 < pair[1].0 && pair[0].1 != pair[1].1), "{case}");
        assert!(values.iter().map(|value| scale.index(*value).unwrap()).is_sorted(), "{case}");
    }
}

#[test]
fn extreme_values_and_none_still_give_a_scale() {
    for values in [&[][..], &[f64::NAN], &[f64::MIN, f64::MAX], &[5e-324, 1e-323], &[1.0, 1f64.next_up()], &[0.0]] {
        for method in ["continuous", "diverging", "quantile", "equal", "natural", "categories", "1"] {
            let scale = ColorScale::of_numbers(values, &by(method)).unwrap();
            assert!(scale.of_number(1.0).is_some(), "{method} of {values:?}: {:?}", scale.key());
        }
    }
}

#[test]
fn the_rarest_categories_become_other() {
    let texts = ["Zone 10", "zone 2", "Zone 10", "rare", "zone 2", " ", "Other"];
    let options = Options { palette: Some("red, rgb(0, 0, 255)".into()), ..Options::default() };
    let scale = ColorScale::of_texts(texts.into_iter(), &options).unwrap();
    let swatches = [([255, 0, 0, 255], "zone 2"), ([0, 0, 255, 255], "Zone 10"), (super::OTHER, "Other")];
    assert_eq!(scale.key(), Key::Swatches(swatches.map(|(colour, name)| (colour, name.into())).into()));
    assert_eq!((scale.of_text("rare"), scale.of_text("")), (Some(super::OTHER), None));
    assert!(ColorScale::of_texts(texts.into_iter(), &by("log")).unwrap_err().to_string().contains("needs numbers"));
}

#[test]
fn palettes_reverse_and_bad_options_are_refused() {
    let with = |palette: &str| {
        ColorScale::of_numbers(&[1.0, 2.0], &Options { palette: Some(palette.into()), ..by("continuous") })
    };
    for name in palette_names() {
        let [forward, back] = [name.into(), format!("{name}-r")].map(|name| with(&name).unwrap());
        assert_eq!(forward.of_number(1.0), back.of_number(2.0), "{name}");
    }
    assert!(with("okabe").unwrap_err().to_string().contains("mean `okabe-ito`"));
    assert!(with("red,blurple").unwrap_err().to_string().contains("`blurple`"));
    assert!(["3,2", "1,000,000", "", "quantiles", "nan"].iter().all(|text| text.parse::<Classify>().is_err()));
    assert!(["natural", "-1,0.5"].iter().all(|text| text.parse::<Classify>().unwrap().to_string() == *text));
}
