//! What a window is given: whatever has come so far, within a budget.

use terrella::map::Moment;
use terrella::pack::Arrivals;

use super::*;

pub fn settled(map: &Map, view: &View) -> Arrivals {
    let mut errors = Vec::new();
    loop {
        let arrivals = map.fetch(view, &Moment::default());
        errors.extend(arrivals.errors);
        if !arrivals.is_busy {
            return Arrivals { errors, ..arrivals };
        }
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
}

pub fn hurried(map: &Map, view: &View) -> RgbaImage {
    pixels(&map.drawing_at(&Moment { is_hurried: true, ..Moment::default() }), view)
}

#[test]
fn a_window_goes_from_nothing_by_way_of_coarse_cells_to_the_still() {
    for condition in [None, Some("height > 70")] {
        let [_, map] = both(&PACKED, "towns", &Style::default(), condition);
        let [first, views @ ..] = [200.0, 1.0, 20_000.0, 40.0].map(|zoom| near(&map, TOWNS[0].0, zoom));
        assert_eq!(ink(&hurried(&map, &first)), 0.0);
        assert!(settled(&map, &first).revision >= 2);
        for view in [first].iter().chain(&views) {
            let revision = settled(&map, view).revision;
            assert_alike(&[pixels(&map.drawing(), view), hurried(&map, view)], [0.01, 0.001], condition);
            assert_eq!(settled(&map, view).revision, revision);
        }
    }
}

#[test]
fn a_small_budget_makes_a_window_coarser_but_not_a_still() {
    let mut scene = bare(PACKED.path("towns.terrella"), &filled(0xff, 0));
    let roomy = Map::load(&scene).unwrap();
    scene.reading.pack_memory = Some(2.0);
    let (tight, view) = (Map::load(&scene).unwrap(), near(&roomy, TOWNS[0].0, 1500.0));
    let still = pixels(&roomy.drawing(), &view);
    assert!(pixels(&tight.drawing(), &view) == still);
    settled(&tight, &view);
    let coarse = hurried(&tight, &view);
    assert!(
        coarse != still && (0.9..1.1).contains(&(ink(&coarse) / ink(&still))),
        "{} of {}",
        ink(&coarse),
        ink(&still)
    );
}
