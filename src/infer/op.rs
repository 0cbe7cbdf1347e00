//! A fused program as one tract op. Its activations live in the op's state, one set per thread.

use std::sync::Arc;

use tract_onnx::tract_core::internal::*;

use super::fused::{Fused, Scratch};

#[derive(Clone, Debug)]
pub struct FusedInt8(pub Arc<Fused>);

impl PartialEq for FusedInt8 {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for FusedInt8 {}

#[derive(Clone, Debug, Default)]
struct State(Scratch);

impl FusedInt8 {
    fn run(&self, State(scratch): &mut State, input: &Tensor) -> TractResult<TVec<TValue>> {
        let shape @ [_, rows, columns, channels] = input.shape().try_into()?;
        let (output_shape, size) = (self.0.output_shape(shape)?, [rows, columns]);
        let mut output = Tensor::zero::<f32>(&output_shape)?;
        let mut values = output.try_as_plain_ram_mut()?;
        let results = values.as_slice_mut::<f32>()?.chunks_mut(output_shape[1..].iter().product());
        let pixels = input.try_as_plain_ram()?;
        for (picture, result) in pixels.as_slice()?.chunks(rows * columns * channels).zip(results) {
            self.0.run(scratch, size, picture, result)?;
        }
        Ok(tvec![output.into()])
    }
}

impl Op for FusedInt8 {
    fn name(&self) -> StaticName {
        "FusedInt8".into()
    }

    op_as_typed_op!();
}

impl EvalOp for FusedInt8 {
    fn eval_out_of_plan(&self, inputs: TVec<TValue>) -> TractResult<Option<TVec<TValue>>> {
        self.run(&mut State::default(), &inputs[0]).map(Some)
    }

    fn state(&self, _: &EvalContext) -> TractResult<Option<Box<dyn OpState>>> {
        Ok(Some(Box::new(State::default())))
    }
}

impl OpState for State {
    fn eval(
        &mut self,
        _: &EvalContext,
        op: &dyn Op,
        inputs: TVec<TValue>,
    ) -> TractResult<TVec<TValue>> {
        op.downcast_ref::<FusedInt8>()
            .context("the state belongs to another op")?
            .run(self, &inputs[0])
    }

    fn reset_lanes(&mut self, _: &[LaneId]) -> TractResult<()> {
        Ok(())
    }
}

impl TypedOp for FusedInt8 {
    fn output_facts(&self, inputs: &[&TypedFact]) -> TractResult<TVec<TypedFact>> {
        let shape = inputs[0].shape.as_concrete().context("the input's shape is unknown")?;
        Ok(tvec![f32::fact(self.0.output_shape(shape.try_into()?)?)])
    }

    as_op!();
}
