use fastrand::Rng;

use super::program::Program;
use super::quantized::{Conv, Operation, OutputRange, QuantizedNetwork, Residual, Step, Window};
use super::*;
use crate::needs;

const SHIPPED: [(&[u8], Shape); 3] = [
    (include_bytes!("../../models/rgb/first-pass.onnx"), [1, 72, 104, 3]),
    (include_bytes!("../../models/rgb/second-look.onnx"), [2, 64, 64, 3]),
    (include_bytes!("../../models/rgb/judge.onnx"), [1, 98, 98, 3]),
];

/// Bytes as `[row][column][channel]`.
#[derive(Clone)]
struct Map {
    size: [usize; 2],
    channels: usize,
    bytes: Vec<u8>,
}

impl Map {
    fn from_fn(size: [usize; 2], channels: usize, byte: impl Fn([usize; 2], usize) -> u8) -> Map {
        let at = |index: usize| {
            byte([index / channels / size[1], index / channels % size[1]], index % channels)
        };
        Map { size, channels, bytes: (0..size[0] * size[1] * channels).map(at).collect() }
    }

    /// `None` in the padding.
    fn under(&self, window: &Window, output: [usize; 2], tap: usize, channel: usize) -> Option<u8> {
        let tap = [tap / window.size[1], tap % window.size[1]];
        let along = |axis: usize| {
            (output[axis] * window.stride[axis] + tap[axis])
                .checked_sub(window.pad_before[axis])
                .filter(|&at| at < self.size[axis])
        };
        Some(self.bytes[(along(0)? * self.size[1] + along(1)?) * self.channels + channel])
    }
}

fn to_byte(steps: f32, range: OutputRange) -> u8 {
    (steps.round_ties_even() + f32::from(range.zero)).clamp(range.low.into(), range.high.into())
        as u8
}

/// The definition, sharing no code with packing, kernels or `Program`.
fn by_the_book(network: &QuantizedNetwork, input: Map) -> Vec<u8> {
    let mut maps = vec![input];
    for step in &network.steps {
        let input = &maps[step.input];
        maps.push(match &step.operation {
            Operation::MaxPool(window) => Map::from_fn(
                window.output_size(input.size).unwrap(),
                input.channels,
                |at, channel| {
                    (0..window.size[0] * window.size[1])
                        .filter_map(|tap| input.under(window, at, tap, channel))
                        .max()
                        .unwrap()
                },
            ),
            Operation::Conv(conv, residual) => {
                let (size, taps) = (
                    conv.window.output_size(input.size).unwrap(),
                    conv.window.size[0] * conv.window.size[1],
                );
                Map::from_fn(size, conv.bias.len(), |at, channel| {
                    let filter =
                        &conv.weights[channel * input.channels * taps..][..input.channels * taps];
                    let product = |(index, &weight): (usize, &i8)| {
                        let byte = input
                            .under(&conv.window, at, index % taps, index / taps)
                            .unwrap_or(conv.input_zero);
                        i32::from(weight) * (i32::from(byte) - i32::from(conv.input_zero))
                    };
                    let sum =
                        conv.bias[channel] + filter.iter().enumerate().map(product).sum::<i32>();
                    let main = to_byte(sum as f32 * conv.multipliers[channel], conv.output);
                    residual.map_or(main, |add| {
                        let skip = maps[add.skip].bytes
                            [(at[0] * size[1] + at[1]) * conv.bias.len() + channel];
                        let real = |byte: u8, zero: u8, gain: f32| {
                            (f32::from(byte) - f32::from(zero)) * gain
                        };
                        to_byte(
                            real(main, add.main_zero, add.main_gain)
                                + real(skip, add.skip_zero, add.skip_gain),
                            add.output,
                        )
                    })
                })
            }
        });
    }
    maps.pop().unwrap().bytes
}

fn random_window(rng: &mut Rng, input: [usize; 2]) -> Window {
    let size = input.map(|length| [1, 2, 3, 3, 5, 7][rng.usize(..6)].min(length));
    Window {
        size,
        stride: [rng.usize(1..=2), rng.usize(1..=3)],
        pad_before: size.map(|length| rng.usize(..length)),
        pad_after: size.map(|length| rng.usize(..length)),
    }
}

fn random_conv(
    rng: &mut Rng,
    window: Window,
    [input_channels, channels]: [usize; 2],
    high: u8,
) -> Conv {
    let count = input_channels * window.size[0] * window.size[1];
    // Small weights allow long 16-bit runs; constant ones fill those runs to the brim.
    let largest = [127, 127, 64, 43, 21, 14, 10, 7, 3][rng.usize(..9)];
    let constant = [None, None, Some(largest), Some(-largest - 1)][rng.usize(..4)];
    let typical_sum = f32::from(largest)
        * 64.0
        * if constant.is_some() { count as f32 } else { (count as f32).sqrt() };
    let mut multiplier = || match rng.usize(..8) {
        0 => 1.0,
        // Half of all sums then land exactly between two bytes.
        1 => 0.5,
        _ => (60.0 * (0.1 + rng.f32()) / typical_sum).min(1.0),
    };
    let multipliers = (0..channels).map(|_| multiplier()).collect();
    let zero = rng.u8(..=high);
    Conv {
        window,
        input_channels,
        input_zero: [0, 127, rng.u8(..128)][rng.usize(..3)],
        weights: (0..channels * count)
            .map(|_| constant.unwrap_or_else(|| rng.i8(-largest - 1..=largest)))
            .collect(),
        bias: (0..channels)
            .map(|_| {
                if rng.usize(..10) == 0 {
                    rng.i32(-(1 << 29)..=1 << 29)
                } else {
                    rng.i32(-500..500)
                }
            })
            .collect(),
        multipliers,
        output: OutputRange { zero, low: [0, zero][rng.usize(..2)], high },
    }
}

/// A convolution, alone or followed by a pool or by a convolution with a residual.
fn random_network(rng: &mut Rng, size: [usize; 2]) -> QuantizedNetwork {
    let [input_channels, channels] =
        [[1, 3, 3, 4, 7, 16, 33][rng.usize(..7)], [1, 5, 16, 17, 32, 48, 64, 80][rng.usize(..8)]];
    let (window, shape) = (random_window(rng, size), rng.usize(..4));
    let first =
        random_conv(rng, window, [input_channels, channels], if shape == 0 { 127 } else { 255 });
    let mut steps = vec![Step { input: 0, operation: Operation::Conv(first, None) }];
    if shape == 0 {
        let same_size =
            Window { size: [3, 3], stride: [1, 1], pad_before: [1, 1], pad_after: [1, 1] };
        let output = OutputRange { zero: rng.u8(..50), low: 0, high: 127 };
        let add = Residual {
            skip: 1,
            skip_zero: rng.u8(..128),
            skip_gain: rng.f32(),
            main_zero: rng.u8(..),
            main_gain: 0.5,
            output,
        };
        steps.push(Step {
            input: 1,
            operation: Operation::Conv(random_conv(rng, same_size, [channels; 2], 255), Some(add)),
        });
    } else if shape == 1 {
        steps.push(Step {
            input: 1,
            operation: Operation::MaxPool(random_window(rng, window.output_size(size).unwrap())),
        });
    }
    QuantizedNetwork {
        input_channels,
        input_limits: [0, 127],
        steps,
        output_scale: 1.0,
        output_zero: 0,
    }
}

#[test]
fn every_kernel_equals_the_definition_bit_for_bit() {
    for seed in 0..400 {
        let mut rng = Rng::with_seed(seed);
        let size = [rng.usize(1..16), rng.usize(1..24)];
        let network = random_network(&mut rng, size);
        let channels = network.input_channels;
        let brightest = vec![127; size[0] * size[1] * channels];
        let noise: Vec<u8> = brightest.iter().map(|_| rng.u8(..128)).collect();
        let cases = [noise, brightest].map(|bytes| {
            (by_the_book(&network, Map { size, channels, bytes: bytes.clone() }), bytes)
        });
        let band_bytes = [1, rng.usize(..3000), usize::MAX / 2][rng.usize(..3)];
        for kernel in Kernel::available() {
            let program = Program::new(&network, kernel);
            let mut scratch = program.scratch(size, band_bytes).unwrap();
            for (expected, input) in &cases {
                let mut output = vec![-1.0; expected.len()];
                program.run(&mut scratch, input, &mut output);
                assert!(
                    output.into_iter().eq(expected.iter().copied().map(f32::from)),
                    "{}, seed {seed}",
                    kernel.name
                );
            }
        }
    }
}

/// Without this, an emulated CPU that lacked `sdot` would pass by testing less.
#[test]
fn the_expected_kernel_is_chosen() {
    let cpu = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let by_flag = [
        ("avx512_vnni", "avx512-vnni"),
        ("avx_vnni", "avx-vnni"),
        ("avx2", "avx2"),
        ("asimddp", "neon-sdot"),
        ("asimd", "neon"),
    ];
    let on_this_cpu =
        by_flag.iter().find(|(flag, _)| cpu.contains(flag)).map(|(_, name)| name.to_string());
    match std::env::var("SARSPOT_EXPECTED_KERNEL").ok().or(on_this_cpu) {
        Some(name) => assert_eq!(Kernel::fastest().name, name),
        None => needs::skip("a CPU with a SIMD kernel"),
    }
}

fn noise(shape: Shape) -> Vec<u8> {
    let mut rng = Rng::with_seed(7);
    (0..shape.iter().product())
        .map(|index: usize| (index / 97 % 100) as u8 + rng.u8(..40))
        .collect()
}

#[test]
fn the_shipped_networks_are_fused_and_give_the_same_bytes_on_every_kernel() {
    for (onnx, shape) in SHIPPED {
        let run = |kernel: Kernel| {
            let network = Network::load("shipped", onnx, kernel).unwrap();
            assert_eq!(network.engine(), kernel.name, "the model fell off the fused path");
            network.session().run(shape, &noise(shape)).unwrap().remove(0).values
        };
        let outputs: Vec<Vec<f32>> = Kernel::available().into_iter().map(run).collect();
        // The judge gives a single value.
        let first = outputs[0].get(1).copied().unwrap_or(0.0);
        assert!(outputs[0].iter().any(|&value| value != first));
        assert!(outputs.iter().all(|output| *output == outputs[0]));
    }
}

/// Rounding differs between the two in rare ties, and a difference of one step spreads.
#[test]
fn the_shipped_networks_agree_with_onnx_runtime() {
    const OUTPUT_STEP: f32 = 14.0 / 127.0;
    let scene =
        image::open(needs::in_repository("models/demo/synthetic-scene.jpg")).unwrap().into_rgb8();
    for (file, shape @ [batch, rows, columns, _]) in
        [("first-pass", [1, 540, 960, 3]), ("second-look", [8, 64, 64, 3])]
    {
        let Some(mut peer) = needs::peer("run_onnx.py") else { return };
        let halved = |x: u32, y: u32| scene[(2 * x, 2 * y)].0.map(|byte| byte >> 1);
        let at = |pixel: usize| {
            halved(
                ((pixel % columns + pixel / (rows * columns) * 61) % 960) as u32,
                ((pixel / columns % rows + 248) % 540) as u32,
            )
        };
        let pixels: Vec<u8> = (0..batch * rows * columns).flat_map(at).collect();
        let (model, input) = (
            needs::in_repository(&format!("models/rgb/{file}.onnx")),
            tempfile::NamedTempFile::new().unwrap(),
        );
        std::fs::write(&input, &pixels).unwrap();
        let theirs = peer
            .arg(&model)
            .arg(input.path())
            .args(shape.map(|length| length.to_string()))
            .output()
            .unwrap()
            .stdout;
        let network =
            Network::load(file, &std::fs::read(model).unwrap(), Kernel::fastest()).unwrap();
        let ours = network.session().run(shape, &pixels).unwrap().remove(0).values;
        assert_eq!(theirs.len(), 4 * ours.len());
        let steps_apart = |(ours, theirs): (&f32, &[u8; 4])| {
            ((ours - f32::from_le_bytes(*theirs)).abs() / OUTPUT_STEP).round()
        };
        let steps: Vec<f32> = ours.iter().zip(theirs.as_chunks().0).map(steps_apart).collect();
        let (most, mean) = (
            steps.iter().copied().fold(0.0, f32::max),
            steps.iter().sum::<f32>() / steps.len() as f32,
        );
        println!("{file}: at most {most} steps apart, {mean} on average");
        assert!(most <= 3.0 && mean <= 0.5);
    }
}

/// As above, but here a difference spreads through twelve blocks.
#[test]
fn the_judge_agrees_with_onnx_runtime() {
    let (onnx, shape) = SHIPPED[2];
    let scene =
        image::open(needs::in_repository("models/demo/synthetic-scene.jpg")).unwrap().into_rgb8();
    let mut session = Network::load("judge", onnx, Kernel::fastest()).unwrap().session();
    // A person, and bare ground.
    let [person, scrub] = [[881, 511], [1200, 700]].map(|[left, top]| {
        let mut peer = needs::peer("run_onnx.py")?;
        let crop = image::imageops::crop_imm(&scene, left, top, 98, 98).to_image();
        let pixels: Vec<u8> = crop.iter().map(|byte| byte >> 1).collect();
        let input = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&input, &pixels).unwrap();
        peer.arg(needs::in_repository("models/rgb/judge.onnx")).arg(input.path());
        let theirs = peer.args(shape.map(|length| length.to_string())).output().unwrap().stdout;
        let ours = session.run(shape, &pixels).unwrap()[0].values[0];
        let theirs = f32::from_le_bytes(theirs.try_into().unwrap());
        assert!((ours - theirs).abs() < 0.6, "{ours} and {theirs}");
        Some(ours)
    });
    assert!(person.zip(scrub).is_none_or(|(person, scrub)| person > scrub + 4.0));
}

#[test]
fn a_transformer_with_any_node_rewired_is_not_fused() {
    let mut graph = parse(SHIPPED[2].0).unwrap().graph.unwrap();
    // The patches and the first block.
    for at in 1..84 {
        let input = std::mem::replace(&mut graph.node[at].input[0], "pixels".into());
        assert!(
            Fused::recognise(graph.clone(), Kernel::fastest()).is_err(),
            "{}",
            graph.node[at].name
        );
        graph.node[at].input[0] = input;
    }
}

#[test]
fn a_graph_that_could_saturate_runs_on_stock_tract() {
    let mut model = parse(SHIPPED[0].0).unwrap();
    let graph = model.graph.as_mut().unwrap();
    graph.node.iter_mut().rfind(|node| node.op_type == "Clip").unwrap().input.truncate(2);
    let reason = format!("{:#}", fuse::fuse(graph.clone(), RGB_CHANNELS).unwrap_err());
    assert!(reason.contains("not clipped to 127"), "{reason}");
}

#[test]
fn a_corrupted_file_is_refused_or_read_without_a_panic() {
    for seed in 0..300 {
        let (mut rng, mut onnx) = (Rng::with_seed(seed), SHIPPED[0].0.to_vec());
        // The nodes come first in the file, and the weights after them.
        for _ in 0..rng.usize(1..4) {
            onnx[rng.usize(..7000)] = rng.u8(..);
        }
        if let Ok(network @ Network::Fused(_)) =
            Network::load("corrupted", &onnx, Kernel::fastest())
        {
            let shape = [1, 16, 16, 3];
            let output = network.session().run(shape, &noise(shape));
            assert!(
                output
                    .iter()
                    .flatten()
                    .all(|output| output.values.len() == output.shape.iter().product::<usize>()),
                "seed {seed}"
            );
        }
    }
}
