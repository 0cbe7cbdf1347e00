//! A picture's brightness as numbers, for filters that need more than 8 bits between their steps.

use image::RgbImage;

pub(super) fn luma([red, green, blue]: [u8; 3]) -> f32 {
    0.299 * f32::from(red) + 0.587 * f32::from(green) + 0.114 * f32::from(blue)
}

#[derive(Clone)]
pub struct GreyGrid {
    pub width: usize,
    /// They run row by row.
    pub levels: Vec<f32>,
}

impl GreyGrid {
    pub fn of(picture: &RgbImage) -> Self {
        let levels = picture.as_chunks().0.iter().copied().map(luma).collect();
        GreyGrid { width: picture.width() as usize, levels }
    }

    pub fn height(&self) -> usize {
        self.levels.len() / self.width.max(1)
    }

    /// Beyond its edges, the nearest pixel goes on.
    pub fn at(&self, x: isize, y: isize) -> f32 {
        let within = |at: isize, length: usize| at.clamp(0, length as isize - 1) as usize;
        self.levels[within(y, self.height()) * self.width + within(x, self.width)]
    }

    pub fn map(&self, change: impl Fn(f32) -> f32) -> Self {
        GreyGrid {
            width: self.width,
            levels: self.levels.iter().map(|&level| change(level)).collect(),
        }
    }

    pub fn minus(mut self, other: &GreyGrid) -> Self {
        self.levels.iter_mut().zip(&other.levels).for_each(|(level, other)| *level -= other);
        self
    }

    /// Brings each pixel within the range of its eight neighbours, which takes a stuck one out.
    pub fn despeckled(&self) -> Self {
        let (mut levels, width) = (self.levels.clone(), self.width);
        for (y, row) in levels.chunks_mut(width).enumerate() {
            let line = |y: usize| &self.levels[y * width..][..width];
            let last = self.height() - 1;
            let [above, middle, below] = [y.abs_diff(1), y, last - last.abs_diff(y + 1)].map(line);
            for (x, level) in row.iter_mut().enumerate() {
                let [left, right] = [x.abs_diff(1), width - 1 - (width - 1).abs_diff(x + 1)];
                let around = [
                    above[left],
                    above[x],
                    above[right],
                    middle[left],
                    middle[right],
                    below[left],
                    below[x],
                    below[right],
                ];
                let [low, high] =
                    [f32::min, f32::max].map(|pick| around.into_iter().fold(around[0], pick));
                *level = level.max(low).min(high);
            }
        }
        GreyGrid { width, levels }
    }

    /// Gives each pixel the mean of the square that reaches `radius` pixels from it.
    pub fn box_mean(&self, radius: usize) -> Self {
        self.mean_down(radius).transposed().mean_down(radius).transposed()
    }

    /// Two box means in a row come near a Gaussian blur, at a cost that the radius does not change.
    pub fn blurred(&self, radius: usize) -> Self {
        let down = |grid: &GreyGrid| grid.mean_down(radius).mean_down(radius).transposed();
        down(&down(self))
    }

    fn transposed(&self) -> Self {
        let mut levels = vec![0.0; self.levels.len()];
        transpose::transpose(&self.levels, &mut levels, self.width, self.height());
        GreyGrid { width: self.height(), levels }
    }

    /// It works down the columns, so that whole rows are added at a time.
    fn mean_down(&self, radius: usize) -> Self {
        let (width, last, radius) = (self.width, self.height() as isize - 1, radius as isize);
        let row = |y: isize| &self.levels[y.clamp(0, last) as usize * width..][..width];
        let (mut sums, mut levels) = (vec![0.0_f32; width], Vec::with_capacity(self.levels.len()));
        for y in -radius..=radius {
            sums.iter_mut().zip(row(y)).for_each(|(sum, level)| *sum += level);
        }
        let share = ((2 * radius + 1) as f32).recip();
        for y in 0..=last {
            levels.extend(sums.iter().map(|sum| sum * share));
            let changes = row(y + radius + 1).iter().zip(row(y - radius));
            sums.iter_mut().zip(changes).for_each(|(sum, (new, old))| *sum += new - old);
        }
        GreyGrid { width, levels }
    }
}
