//! Turns RGB bytes into whatever a graph declares as its input.

use anyhow::{Context, Result, bail, ensure};
use tract_onnx::pb::GraphProto;
use tract_onnx::pb::tensor_proto::DataType;
use tract_onnx::prelude::*;

use super::outline::{inputs_of, lengths_of, tensor_of};
use super::{RGB_CHANNELS, Shape};

/// A graph that takes floats gets `(byte - mean) / std`, in its own order of channels.
#[derive(Clone, Copy, Debug)]
pub struct Normalization {
    pub is_bgr: bool,
    pub mean: [f32; RGB_CHANNELS],
    pub std: [f32; RGB_CHANNELS],
}

#[derive(Clone, Copy, Debug)]
pub struct Input {
    normalization: Normalization,
    datum: DatumType,
    is_channels_first: bool,
    /// Where the graph fixes them.
    lengths: [Option<usize>; 4],
}

impl Input {
    /// What sarspot's own networks take.
    pub const BYTES: Input = Input {
        normalization: Normalization { is_bgr: false, mean: [0.0; 3], std: [1.0; 3] },
        datum: DatumType::U8,
        is_channels_first: false,
        lengths: [None; 4],
    };

    pub fn declared_by(graph: &GraphProto, normalization: Normalization) -> Result<Self> {
        let inputs: Vec<_> = inputs_of(graph).collect();
        let [input] = inputs[..] else {
            bail!("it has {} inputs; export it with the picture as its only one", inputs.len())
        };
        let tensor = tensor_of(input).context("its input is not a tensor")?;
        let datum = match DataType::try_from(tensor.elem_type) {
            Ok(DataType::Uint8) => DatumType::U8,
            Ok(DataType::Float) => DatumType::F32,
            Ok(DataType::Float16) => DatumType::F16,
            _ => bail!("its input is neither floats nor unsigned bytes; export it with floats"),
        };
        let lengths: [Option<usize>; 4] = lengths_of(input).try_into().ok().context(
            "its input does not have four dimensions; export it for a batch of one picture",
        )?;
        Ok(Input {
            normalization,
            datum,
            is_channels_first: lengths[3] != Some(RGB_CHANNELS),
            lengths,
        })
    }

    fn arranged(&self, shape @ [batch, rows, columns, channels]: Shape) -> Shape {
        if self.is_channels_first { [batch, channels, rows, columns] } else { shape }
    }

    pub fn fact(&self, shape: Shape) -> Result<TypedFact> {
        let given = self.arranged(shape);
        let wanted: Vec<usize> =
            self.lengths.iter().zip(given).map(|(fixed, length)| fixed.unwrap_or(length)).collect();
        ensure!(
            wanted == given,
            "it takes {wanted:?}, where `network.tile_px` implies {given:?}; correct that, or export it for one RGB picture"
        );
        Ok(self.datum.fact(given))
    }

    pub fn tensor(&self, shape: Shape, bytes: &Arc<Tensor>) -> Result<TValue> {
        let (Normalization { is_bgr, mean, std }, count) =
            (self.normalization, bytes.len() / RGB_CHANNELS);
        if self.datum == DatumType::U8 && !self.is_channels_first && !is_bgr {
            return Ok(bytes.clone().into_tvalue());
        }
        let pixels = bytes.try_as_plain_ram()?.as_slice::<u8>()?;
        let mut values = vec![0.0_f32; pixels.len()];
        for (index, pixel) in pixels.as_chunks::<RGB_CHANNELS>().0.iter().enumerate() {
            for channel in 0..RGB_CHANNELS {
                let byte = f32::from(pixel[if is_bgr { 2 - channel } else { channel }]);
                let place = match self.is_channels_first {
                    true => channel * count + index,
                    false => index * RGB_CHANNELS + channel,
                };
                values[place] = match self.datum {
                    DatumType::U8 => byte,
                    _ => (byte - mean[channel]) / std[channel],
                };
            }
        }
        let floats = Tensor::from_shape(&self.arranged(shape), &values)?;
        Ok(floats.cast_to_dt(self.datum)?.into_owned().into())
    }
}
