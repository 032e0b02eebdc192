//! From what was read to what is drawn: joins, filters, contours and periods.

use std::sync::Arc;

use rayon::prelude::*;

use super::Read;
use super::data::{Data, Origin, Source, Time, VectorData};
use super::packed::Selecting;
use super::shared::{Claim, share_out};
use crate::query::{self, Filter};
use crate::scene::{Reading, Scene};
use crate::source::vector::Vector;
use crate::source::{Features, Shape, Table};
use crate::{Error, Result};

/// A layer's data, and the features that it draws: its own, or a raster's contours.
pub(super) type Selected = (Data, Option<Arc<VectorData>>);

impl Reading {
    /// Whether it draws anything but just what a file holds.
    pub(super) fn selects(&self) -> bool {
        self.r#where.is_some() || self.join.is_some() || self.contours.is_some() || self.animate_by.is_some()
    }

    /// What bears on reading the file itself.
    pub(super) fn for_the_file(&self) -> Self {
        let on = self.on.clone().filter(|_| self.places.is_some());
        Self { r#where: None, join: None, contours: None, pack_memory: None, on, ..self.clone() }
    }
}

/// Features on their way to a mesh.
struct Draft {
    vector: Arc<Vector>,
    time: Time,
    notes: Vec<String>,
    /// If the features are only its sample.
    pack: Option<Selecting>,
}

/// `reused` gives the data of a layer from which nothing is selected, if that is at hand.
pub(super) fn select(
    scene: &Scene,
    read: &[Read],
    reused: impl Fn(&Read) -> Option<Data> + Sync,
) -> Result<Vec<Selected>> {
    fn claims<T>(
        scene: &Scene,
        own: impl Fn(&Reading) -> Option<T>,
        rank: impl Fn(usize) -> Option<u8>,
    ) -> Vec<Claim<T>> {
        let layers = scene.layers.iter().enumerate();
        layers.map(|(index, layer)| Claim { own: own(&layer.reading), rank: rank(index), is_meant: false }).collect()
    }
    let is_built_in = |index: usize| u8::from(read[index].input.path().is_none());
    let raster = |index: usize| if let Source::Raster(raster, _) = &read[index].source { Some(raster) } else { None };
    let wanted = claims(scene, |reading| reading.contours.clone(), |index| raster(index).map(|_| 0));
    let contours =
        share_out("contours", scene.reading.contours.clone(), &wanted, |index, levels| match &read[index].source {
            Source::Raster(raster, steps) if steps.is_empty() => raster.contours(levels),
            _ => Err(Error::Usage("contours cannot be animated; choose one --band or --time".into())),
        })?;
    let mut drafts: Vec<Option<Draft>> =
        read.iter().zip(contours).map(|(read, contours)| Draft::of(read, contours)).collect();
    fn table(drafts: &[Option<Draft>], index: usize) -> Result<&Table> {
        let draft = drafts[index].as_ref().ok_or_else(|| Error::Usage("a raster has no fields".into()))?;
        Ok(&draft.vector.features.table)
    }
    let unless_packed = |index: usize, option| match read[index].source {
        Source::Pack(..) => Err(Selecting::refusal(option)),
        _ => Ok(()),
    };
    let rank = |drafts: &[Option<Draft>], index: usize| drafts[index].as_ref().map(|_| is_built_in(index));

    // A table is far more often meant for areas than for the points over them.
    let lacks_areas = |draft: &Draft| !draft.vector.features.parts.iter().any(|part| part.shape == Shape::Outer);
    let areas_first =
        |index: usize| drafts[index].as_ref().map(|draft| 2 * u8::from(lacks_areas(draft)) + is_built_in(index));
    let joins = share_out(
        "join",
        scene.reading.join.clone(),
        &claims(scene, |reading| reading.join.clone(), areas_first),
        |index, path| {
            unless_packed(index, "join")?;
            let Reading { on, animate_by, r#where, .. } = &read[index].reading;
            let (shapes, on) = (table(&drafts, index)?, on.as_deref());
            match animate_by.as_ref().filter(|field| shapes.column(field).is_none() && !has_stack(read)) {
                Some(field) => {
                    query::join_over_time(shapes, path, on, field).map(|joined| (joined.steps, joined.notes))
                }
                None => query::join(shapes, path, on, r#where.as_ref())
                    .map(|joined| (vec![(String::new(), joined.table)], joined.notes)),
            }
        },
    )?;
    for (draft, (steps, notes)) in drafts.iter_mut().zip(joins).filter_map(|(draft, joined)| draft.as_mut().zip(joined))
    {
        draft.join(steps, notes);
    }

    let wanted = claims(scene, |reading| reading.r#where.clone(), |index| rank(&drafts, index));
    let filters = share_out("where", scene.reading.r#where.clone(), &wanted, |index, filter: &Filter| {
        let Some(Draft { time: Time::Tables(steps), .. }) = &drafts[index] else {
            return Ok((filter.clone(), vec![filter.rows(table(&drafts, index)?)?]));
        };
        Ok((filter.clone(), steps.iter().map(|(_, table, _)| filter.rows(table)).collect::<Result<_>>()?))
    })?;
    for (draft, (filter, passing)) in drafts.iter_mut().zip(filters).filter_map(|(draft, own)| draft.as_mut().zip(own))
    {
        match &mut draft.pack {
            Some(pack) => pack.filter = Some((filter, passing.concat())),
            None => draft.filter(passing),
        }
    }

    let is_timed = |index: usize| {
        has_stack(&read[index..=index]) || drafts[index].as_ref().is_some_and(|draft| !draft.time.captions().is_empty())
    };
    let mut wanted = claims(scene, |reading| reading.animate_by.clone(), |index| rank(&drafts, index));
    wanted
        .iter_mut()
        .enumerate()
        .filter(|(index, _)| is_timed(*index))
        .for_each(|(_, claim)| *claim = Claim { own: None, rank: None, is_meant: false });
    let shared = scene.reading.animate_by.clone().filter(|_| !(0..read.len()).any(is_timed));
    let periods = share_out("animate-by", shared, &wanted, |index, field| {
        unless_packed(index, "animate-by")?;
        let mut table = table(&drafts, index)?.clone();
        let (column, parts) =
            (query::column(&table, field)?, drafts[index].iter().flat_map(|draft| &draft.vector.features.parts));
        // Rows that were filtered out must not stretch the span of time.
        let mut places = vec![None; table.len()];
        parts.for_each(|part| places[part.feature as usize] = Some(0));
        table.retain(|row| places[row].is_some());
        let query::Periods { captions, of_row } = query::periods(&table, column)?;
        let mut kept = of_row.into_iter();
        Ok(query::Periods {
            captions,
            of_row: places.iter().map(|place| place.and_then(|_| kept.next().flatten())).collect(),
        })
    })?;
    for (draft, periods) in drafts.iter_mut().zip(periods).filter_map(|(draft, periods)| draft.as_mut().zip(periods)) {
        draft.time = Time::Rows(periods);
    }

    let selected = read.par_iter().zip(drafts).zip(&scene.layers).map(|((read, draft), layer)| {
        let features = draft.map(|Draft { vector, time, notes, pack }| match reused(read) {
            Some(Data::Vector(data)) if !read.reading.selects() => Ok(data),
            _ if let Some(pack) = pack => pack.data(vector, &read.reading, scene.framing.follows_data()).map(Arc::new),
            _ => {
                let is_colored =
                    scene.style_of(layer).color_by.is_some_and(|field| vector.features.table.column(&field).is_some());
                Ok(Arc::new(VectorData::of(Origin::Whole, vector, read.reading.edges, time, notes, is_colored)))
            }
        });
        Ok(match (&read.source, features.transpose()?) {
            (Source::Raster(raster, _), contours) => Some((Data::Raster(raster.clone()), contours)),
            (_, features) => features.map(|data| (Data::Vector(data.clone()), Some(data))),
        })
    });
    selected.filter_map(Result::transpose).collect()
}

fn has_stack(read: &[Read]) -> bool {
    read.iter().any(|read| matches!(&read.source, Source::Raster(_, steps) if !steps.is_empty()))
}

impl Draft {
    fn of(read: &Read, contours: Option<Features>) -> Option<Self> {
        let (vector, notes) = match &read.source {
            Source::Vector(vector, notes) => (vector.clone(), notes.clone()),
            Source::Pack(sample, _) => (sample.clone(), Vec::new()),
            Source::Plot(_) => return None,
            Source::Raster(..) => (Arc::new(Vector::made(contours?, "contours")), Vec::new()),
        };
        let pack = if let Source::Pack(_, pack) = &read.source { Some(pack.clone()) } else { None };
        Some(Self { vector, time: Time::None, notes, pack: pack.map(|pack| Selecting { pack, filter: None }) })
    }

    /// One step with no caption is a plain join.
    fn join(&mut self, mut steps: Vec<(String, Table)>, notes: Vec<String>) {
        self.notes.extend(notes);
        let table = match &steps[..] {
            [(caption, _)] if caption.is_empty() => steps.pop().map(|(_, table)| table),
            _ => steps.first().map(|(_, table)| table.clone()),
        };
        Arc::make_mut(&mut self.vector).features.table = table.unwrap_or_default();
        if !steps.is_empty() {
            self.time = Time::Tables(steps.into_iter().map(|(caption, table)| (caption, table, None)).collect());
        }
    }

    /// `passing` has one list of rows for each table. A feature that never passes loses its geometry.
    fn filter(&mut self, passing: Vec<Vec<bool>>) {
        let parts = &mut Arc::make_mut(&mut self.vector).features.parts;
        parts.retain(|part| passing.iter().any(|rows| rows[part.feature as usize]));
        if parts.is_empty() {
            self.notes.push("no feature passes --where".into());
        }
        if let Time::Tables(steps) = &mut self.time {
            steps.iter_mut().zip(passing).for_each(|((.., own), rows)| *own = Some(rows));
            let is_empty =
                |(.., rows): &(_, _, Option<Vec<bool>>)| rows.as_ref().is_some_and(|rows| !rows.contains(&true));
            if !steps.iter().all(is_empty) {
                steps.retain(|step| !is_empty(step));
            }
        }
    }
}
