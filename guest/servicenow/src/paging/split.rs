//! Cuts bounds into parts that can be read at once. Estimates only steer the cuts: wherever they fall,
//! the parts hold exactly the rows of the whole.

use super::bounds::{Bounds, Mark, Order, Place};

/// An estimate above this comes from ids that are not evenly spread.
const MOST_PLAUSIBLE_ROWS: f64 = 2e9;

/// A place on the line that an order follows: seconds, or a hex sys_id less its last bit.
type Point = i128;

fn id_point(id: &str) -> Option<Point> {
    let hex = id.len() == 32 && id.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
    u128::from_str_radix(id, 16).ok().filter(|_| hex).map(|id| (id >> 1) as Point)
}

fn point(order: Order, place: &Place) -> Option<Point> {
    match order {
        Order::Time => Some(place.stamp.into()),
        Order::Id => id_point(&place.id),
    }
}

/// Rows per unit of the order's line, judged from a page that ran from `first` to `last`.
pub fn density(order: Order, first: &Place, last: &Place, rows: u32) -> Option<f64> {
    let width = point(order, last)? - point(order, first)?;
    (width > 0).then(|| f64::from(rows - 1) / width as f64)
}

/// The stretch of the line that is left. It ends at `now` if the bounds have no end in time.
fn stretch(bounds: &Bounds, now: i64) -> Option<(Point, Point)> {
    let start = match &bounds.mark {
        Some(mark) => point(bounds.order, &mark.place)?,
        None if bounds.order == Order::Id => 0,
        None => bounds.after?.into(),
    };
    let end = match (bounds.order, &bounds.before_id) {
        (Order::Time, _) => bounds.until.unwrap_or(now).into(),
        (Order::Id, Some(id)) => id_point(id)?,
        (Order::Id, None) => Point::MAX,
    };
    Some((start, end.max(start)))
}

pub fn rows_left(bounds: &Bounds, density: f64, now: i64) -> Option<f64> {
    stretch(bounds, now).map(|(start, end)| density * (end - start) as f64)
}

pub fn plausible(rows: f64) -> Option<u64> {
    (rows < MOST_PLAUSIBLE_ROWS).then_some(rows as u64)
}

/// Cuts `bounds` into at most `parts`, keeps the first, and returns the others. Each but the last is
/// no wider than `widest`.
pub fn cut(bounds: &mut Bounds, parts: u32, widest: f64, now: i64) -> Vec<Bounds> {
    let Some((start, end)) = stretch(bounds, now) else { return Vec::new() };
    let width = ((end - start) / Point::from(parts.max(1))).min(widest as Point);
    if width == 0 {
        return Vec::new();
    }
    (1..Point::from(parts)).rev().map(|part| cut_at(bounds, start + part * width)).collect()
}

fn cut_at(bounds: &mut Bounds, point: Point) -> Bounds {
    let mut rest = bounds.clone();
    match bounds.order {
        Order::Time => {
            (rest.after, rest.mark) = (Some(point as i64), None);
            bounds.until = rest.after;
        }
        Order::Id => {
            let id = format!("{:032x}", (point as u128) << 1);
            bounds.before_id = Some(id.clone());
            rest.mark = Some(Mark { place: Place { stamp: 0, id }, inclusive: true });
        }
    }
    rest
}

/// Keeps the rest of the mark's second, in `Id` order so that it can be cut, and returns what follows.
pub fn isolate_second(bounds: &mut Bounds) -> Option<Bounds> {
    let second = bounds.mark.as_ref()?.place.stamp;
    let later = Bounds::new(Order::Time, Some(second), bounds.until);
    let has_later = bounds.until.is_none_or(|until| until > second);
    (bounds.order, bounds.after, bounds.until) = (Order::Id, Some(second - 1), Some(second));
    has_later.then_some(later)
}

#[cfg(test)]
mod tests {
    use wasm_bindgen_test::wasm_bindgen_test;

    use super::*;
    use crate::paging::bounds::{Fit, Stamp, Zone};

    #[wasm_bindgen_test(unsupported = test)]
    fn parts_hold_each_row_of_the_whole_once() {
        let mut rng = fastrand::Rng::with_seed(3);
        let place =
            |rng: &mut fastrand::Rng| Place { stamp: rng.i64(1..60), id: format!("{:032x}", rng.u128(..)) };
        for _ in 0..300 {
            let order = if rng.bool() { Order::Time } else { Order::Id };
            let mut whole = Bounds::new(order, Some(0), rng.bool().then_some(60));
            whole.mark = rng.bool().then(|| Mark { place: place(&mut rng), inclusive: false });
            let mut parts = vec![whole.clone()];
            for _ in 0..4 {
                let chosen = rng.usize(..parts.len());
                let part = &mut parts[chosen];
                let others = match part.order {
                    Order::Time if rng.bool() => isolate_second(part).into_iter().collect(),
                    _ => cut(part, rng.u32(1..6), 10f64.powi(rng.i32(0..40)), 50),
                };
                parts.extend(others);
            }
            for _ in 0..100 {
                let Place { stamp, id } = place(&mut rng);
                let holds =
                    |bounds: &Bounds| bounds.fit(&id, Stamp::At(stamp), Zone::Offset(0)) == Fit::Inside;
                assert_eq!(parts.iter().filter(|part| holds(part)).count(), usize::from(holds(&whole)));
            }
        }
    }
}
