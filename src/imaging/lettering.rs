//! Where cameras and controllers draw their logos, text and cross hairs, and how those look.

use super::bbox::BBox;
use super::grey_grid::GreyGrid;

/// They keep within this share of the picture from its edges.
const BORDER_SHARE: f64 = 0.16;
/// A drawn edge rises by these shares of all the range round it within one pixel, where a lens
/// would spread it. The first holds one way, and the second both, since interlacing is sharp one way.
const DRAWN_SHARES: [f32; 2] = [0.7, 0.6];
const DRAWN_PLACES: usize = 6;
/// In a smaller range, grain would pass for such edges.
const LEAST_RANGE: f32 = 60.0;

pub fn is_in_text_border(bbox: BBox, [width, height]: [f64; 2]) -> bool {
    let [x, y] = bbox.centre();
    [x / width, y / height].iter().any(|share| share.min(1.0 - share) < BORDER_SHARE)
}

/// A burnt-out person can be as sharp, so this may not overrule a model that sees one.
pub fn looks_drawn(grid: &GreyGrid, bbox: BBox) -> bool {
    let size = [grid.width, grid.height()].map(|length| length as f64);
    let middle = BBox::around(size.map(|length| length / 2.0), [2.0; 2]);
    if !is_in_text_border(bbox, size) && bbox.shared_area(middle) == 0.0 {
        return false;
    }
    let pixels = (bbox.top as isize..bbox.bottom as isize)
        .flat_map(|y| (bbox.left as isize..bbox.right as isize).map(move |x| (x, y)));
    let levels = pixels.clone().map(|(x, y)| grid.at(x, y));
    let range = levels.clone().fold(0.0, f32::max) - levels.fold(f32::MAX, f32::min);
    let is_sharp = |[right, down]: [isize; 2], share: f32| {
        let bend = |(x, y)| {
            2.0 * grid.at(x, y) - grid.at(x - right, y - down) - grid.at(x + right, y + down)
        };
        pixels.clone().filter(|&at| bend(at).abs() >= share * range).count() >= DRAWN_PLACES
    };
    let ([one_way, both_ways], ways) = (DRAWN_SHARES, [[1, 0], [0, 1]]);
    range >= LEAST_RANGE
        && ways.iter().any(|&way| is_sharp(way, one_way))
        && ways.iter().all(|&way| is_sharp(way, both_ways))
}
