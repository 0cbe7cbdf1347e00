//! Algorithm 1 of the AIR paper: which predictions in one photo found which people.

use super::scheme::{Scheme, SchemeName};
use crate::imaging::{BBox, IndexedBox};

#[derive(Clone, Copy, Debug)]
pub struct Truth {
    pub bbox: BBox,
    /// Neither finding nor missing it counts. COCO calls it a crowd.
    pub difficult: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    /// One true positive for each person.
    Found(usize),
    FalseAlarm,
    Ignored,
}

pub struct Matches {
    /// One for each prediction.
    pub verdicts: Vec<Verdict>,
    /// For each truth, the prediction that found it.
    pub found_by: Vec<Option<usize>>,
}

/// For `predictions` of one class, strongest first.
pub fn match_boxes(
    predictions: &[BBox],
    truths: &[Truth],
    scheme: &Scheme,
    least_iou: f64,
) -> Matches {
    let extra_px = f64::from(u8::from(scheme.inclusive_pixels));
    let measured =
        |bbox: BBox| BBox { right: bbox.right + extra_px, bottom: bbox.bottom + extra_px, ..bbox };
    let tree = IndexedBox::tree(truths.iter().map(|truth| measured(truth.bbox)));
    let is_coco = scheme.name == SchemeName::Coco;
    let people_per_box = scheme.people_per_box.unwrap_or(usize::MAX);

    let mut matches = Matches {
        verdicts: Vec::with_capacity(predictions.len()),
        found_by: vec![None; truths.len()],
    };
    let mut near: Vec<(f64, usize)> = Vec::new();
    for (index, prediction) in predictions.iter().copied().map(measured).enumerate() {
        near.clear();
        for &IndexedBox { bbox, index } in
            tree.locate_in_envelope_intersecting(prediction.envelope())
        {
            // A box inside one of COCO's crowds matches it, however large the crowd.
            let iou = if is_coco && truths[index].difficult {
                prediction.shared_area(bbox) / prediction.area()
            } else {
                prediction.iou(bbox)
            };
            if iou >= least_iou && prediction.area() > scheme.min_area_ratio * bbox.area() {
                near.push((iou, index));
            }
        }
        // Between equals the devkit takes the first label, and pycocotools the last.
        near.sort_by(|a, b| {
            b.0.total_cmp(&a.0).then(if is_coco { b.1.cmp(&a.1) } else { a.1.cmp(&b.1) })
        });
        if scheme.name == SchemeName::Voc {
            // The devkit tries only the best label, even if it is taken; Algorithm 1 tries the next.
            near.truncate(people_per_box);
        }
        let mut people = 0;
        for &(_, truth) in &near {
            if people < people_per_box
                && !truths[truth].difficult
                && matches.found_by[truth].is_none()
            {
                matches.found_by[truth] = Some(index);
                people += 1;
            }
        }
        matches.verdicts.push(match people {
            0 if near.iter().any(|&(_, truth)| truths[truth].difficult) => Verdict::Ignored,
            0 => Verdict::FalseAlarm,
            _ => Verdict::Found(people),
        });
    }
    matches
}

#[cfg(test)]
mod tests {
    use super::Verdict::*;
    use super::*;

    fn square(x: f64, side: f64) -> BBox {
        BBox::around([x, 0.0], [side, side])
    }

    fn people(xs: &[f64]) -> Vec<Truth> {
        xs.iter().map(|&x| Truth { bbox: square(x, 60.0), difficult: false }).collect()
    }

    fn verdicts(predictions: &[BBox], truths: &[Truth], scheme: Scheme) -> Vec<Verdict> {
        match_boxes(predictions, truths, &scheme, scheme.ious()[0]).verdicts
    }

    #[test]
    fn a_box_of_1200_px_is_the_largest_that_finds_a_person_of_60() {
        let sar_apd = SchemeName::SarApd.preset();
        assert_eq!(verdicts(&[square(0.0, 1200.0)], &people(&[0.0]), sar_apd), [Found(1)]);
        assert_eq!(verdicts(&[square(0.0, 1200.1)], &people(&[0.0]), sar_apd), [FalseAlarm]);
    }

    #[test]
    fn a_box_must_exceed_the_minimum_area_ratio() {
        let (sar_apd, boxes) =
            (SchemeName::SarApd.preset(), [square(0.0, 30.0), square(0.0, 30.1)]);
        assert_eq!(verdicts(&boxes, &people(&[0.0]), sar_apd), [FalseAlarm, Found(1)]);
        assert_eq!(
            verdicts(&boxes, &people(&[0.0]), Scheme { min_area_ratio: 0.0, ..sar_apd }),
            [Found(1), FalseAlarm]
        );
    }

    #[test]
    fn people_per_box_limits_a_group() {
        let scheme = Scheme { people_per_box: Some(2), ..SchemeName::SarApd.preset() };
        assert_eq!(
            verdicts(&[square(0.0, 400.0); 3], &people(&[-70.0, 0.0, 70.0]), scheme),
            [Found(2), Found(1), FalseAlarm]
        );
    }

    #[test]
    fn the_devkit_does_not_try_the_second_best_label_but_algorithm_1_does() {
        let (boxes, truths) = ([square(0.0, 60.0), square(2.0, 60.0)], people(&[0.0, 10.0]));
        let voc = SchemeName::Voc.preset();
        assert_eq!(verdicts(&boxes, &truths, voc), [Found(1), FalseAlarm]);
        assert_eq!(
            verdicts(&boxes, &truths, Scheme { name: SchemeName::SarApd, ..voc }),
            [Found(1), Found(1)]
        );
    }

    #[test]
    fn a_difficult_label_excuses_any_number_of_boxes_and_hides_nobody_beside_it() {
        let mut truths = people(&[0.0, 100.0]);
        truths[0].difficult = true;
        for scheme in [SchemeName::Voc, SchemeName::SarApd, SchemeName::Coco] {
            assert_eq!(verdicts(&[square(0.0, 60.0); 2], &truths, scheme.preset()), [Ignored; 2]);
        }
        assert_eq!(
            verdicts(&[square(50.0, 200.0)], &truths, SchemeName::SarApd.preset()),
            [Found(1)]
        );
    }
}
