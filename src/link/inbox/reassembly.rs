//! Puts pictures and reports together from their pieces, in at most 64 × 12 kB of memory.

use std::collections::VecDeque;

use crate::link::protocol::{
    AlertKey, Message, PIECE_BYTES, Piece, PiecesHeld, RadioPicture, decode, digest,
};

/// Past this, the one that has waited longest is forgotten, and its aircraft sends it again.
const MAX_PICTURES: usize = 64;

struct Partial {
    key: AlertKey,
    digest: [u8; 4],
    pieces: Vec<Option<Vec<u8>>>,
    has_given_preview: bool,
}

/// At most one picture for each alert, with the latest last.
#[derive(Default)]
pub struct Reassembly(VecDeque<Partial>);

impl Reassembly {
    /// Gives the whole, if this was its last piece.
    pub fn add<M: Message>(
        &mut self,
        Piece { key, size, digest: whole, index, count, bytes }: Piece,
    ) -> Option<M> {
        if index >= count || usize::from(count) > size.most_pieces() || bytes.len() > PIECE_BYTES {
            return None;
        }
        let earlier =
            self.0.iter().position(|partial| partial.key == key).and_then(|at| self.0.remove(at));
        let mut partial = earlier
            .filter(|partial| partial.digest == whole && partial.pieces.len() == usize::from(count))
            .unwrap_or_else(|| Partial {
                key,
                digest: whole,
                pieces: vec![None; count.into()],
                has_given_preview: false,
            });
        partial.pieces[usize::from(index)] = Some(bytes);
        if partial.pieces.iter().any(Option::is_none) {
            self.0.drain(..self.0.len().saturating_sub(MAX_PICTURES - 1));
            self.0.push_back(partial);
            return None;
        }
        let bytes: Vec<u8> = partial.pieces.into_iter().flatten().flatten().collect();
        decode(&bytes).filter(|_| digest(&bytes) == whole)
    }

    /// Gives a rough picture once, as soon as enough of the first pieces have come.
    pub fn take_preview(&mut self, key: AlertKey) -> Option<RadioPicture> {
        let partial =
            self.0.iter_mut().find(|partial| partial.key == key && !partial.has_given_preview)?;
        let start: Vec<u8> =
            partial.pieces.iter().map_while(Option::as_ref).flatten().copied().collect();
        RadioPicture::preview(&start).inspect(|_| partial.has_given_preview = true)
    }

    pub fn pieces_held(&self, key: AlertKey) -> Option<PiecesHeld> {
        let partial = self.0.iter().find(|partial| partial.key == key)?;
        let bits = |eight: &[Option<Vec<u8>>]| {
            eight.iter().rev().fold(0, |bits, piece| bits << 1 | u8::from(piece.is_some()))
        };
        Some((partial.digest, partial.pieces.chunks(8).map(bits).collect()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::{PictureSize, Run};
    use crate::imaging::{BBox, Picture, SCENE, alert_crop};
    use crate::link::protocol::encode;

    #[test]
    fn under_half_of_a_thumbnail_gives_one_preview_that_has_its_shapes_and_colours() {
        let decoded = |jpeg: &[u8]| image::load_from_memory(jpeg).unwrap().into_rgb8();
        let (scene, size) = (Picture::from(decoded(SCENE)), PictureSize::Thumbnail);
        for seed in 0..30 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let centre = [(); 2].map(|()| rng.u32(100..900).into());
            let person = BBox::around(centre, [rng.u32(20..150).into(); 2]);
            let whole =
                RadioPicture::fitted(person, &alert_crop(&scene, person).unwrap(), size).unwrap();
            let (bytes, key) = (encode(&whole), AlertKey { run: Run::default(), id: 1 });
            let (count, mut reassembly) =
                (bytes.chunks(PIECE_BYTES).len() as u8, Reassembly::default());
            let (mut previews, mut last) = (Vec::new(), None);
            for (index, part) in (0..).zip(bytes.chunks(PIECE_BYTES)) {
                last = reassembly.add(Piece {
                    key,
                    size,
                    digest: digest(&bytes),
                    index,
                    count,
                    bytes: part.to_vec(),
                });
                previews.extend(reassembly.take_preview(key).map(|preview| (index + 1, preview)));
            }
            let [(pieces, preview)] = &previews[..] else { panic!("seed {seed}: {previews:?}") };
            assert!(*pieces <= 10, "seed {seed}: {pieces}");
            assert_eq!(
                (preview.person(), preview.crop().view),
                (whole.person(), whole.crop().view)
            );
            // A preview lacks the fine grain, so the two are compared without it.
            let [rough, sharp] = [preview, &whole]
                .map(|picture| image::imageops::thumbnail(&decoded(&picture.jpeg), 8, 8));
            let errors = rough.iter().zip(sharp.iter()).map(|(a, &b)| usize::from(a.abs_diff(b)));
            assert!(errors.sum::<usize>() < 4 * sharp.len(), "seed {seed}");
            assert_eq!(last, Some(whole));
        }
    }

    #[test]
    fn pieces_that_never_add_up_take_bounded_memory() {
        let (mut rng, mut reassembly) = (fastrand::Rng::with_seed(1), Reassembly::default());
        for _ in 0..20_000 {
            let (key, bytes) =
                (AlertKey { run: Run::default(), id: rng.u32(..100) }, vec![1; rng.usize(..112)]);
            let (index, count) = (rng.u8(..), [1, 128, 255][key.id as usize % 3]);
            assert!(
                reassembly
                    .add::<RadioPicture>(Piece {
                        key,
                        size: PictureSize::Larger,
                        digest: [0; 4],
                        index,
                        count,
                        bytes
                    })
                    .is_none()
            );
            assert!(reassembly.0.len() <= MAX_PICTURES);
        }
        let bytes =
            |partial: &Partial| partial.pieces.iter().flatten().map(Vec::len).sum::<usize>();
        assert!(reassembly.0.iter().all(|partial| bytes(partial) <= 12_000));
    }
}
