//! Threads that cut regions out of a picture and run a network on each.

use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::{Context, Result, ensure};
use crossbeam_channel::{Sender, bounded};

use super::cutter::{Cut, Cutter};
use super::region::ScaledPicture;
use crate::domain::Progress;
use crate::infer::{Network, Output, Session};

/// A job is a few words, and a deep queue spares the sender from waking for each one.
const QUEUED_JOBS: usize = 256;

type Job = Box<dyn FnOnce(&mut Cutter, &mut [Session]) + Send>;

/// The threads end when this is dropped.
pub struct Workers {
    jobs: Sender<Job>,
    count: usize,
    networks: Vec<Network>,
    /// This advances with each answer.
    progress: Progress,
}

impl Workers {
    pub fn start(
        networks: Vec<Network>,
        threads: NonZeroUsize,
        progress: Progress,
    ) -> Result<Self> {
        let (jobs, queue) = bounded::<Job>(QUEUED_JOBS);
        for number in 0..threads.get() {
            let (networks, queue) = (networks.clone(), queue.clone());
            let work = move || {
                let mut sessions: Vec<Session> = networks.iter().map(Network::session).collect();
                let mut cutter = Cutter::default();
                for job in queue {
                    // With no thread left, the jobs in the queue would never be answered.
                    if catch_unwind(AssertUnwindSafe(|| job(&mut cutter, &mut sessions))).is_err() {
                        sessions = networks.iter().map(Network::session).collect();
                    }
                }
            };
            let thread = std::thread::Builder::new().name(format!("detect-{number}"));
            thread.spawn(work).context("cannot start a thread; lower --threads")?;
        }
        Ok(Workers { jobs, count: threads.get(), networks, progress })
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// Whether the network's memory stays small however many rows a tile has.
    pub fn runs_in_bands(&self, network: usize) -> bool {
        matches!(self.networks[network], Network::Fused(_))
    }

    pub fn multiply_adds(&self, network: usize, regions: &[impl Cut]) -> u64 {
        regions.iter().map(|region| self.networks[network].multiply_adds(region.shape())).sum()
    }

    /// What `read` makes of each region's outputs, in the order of `regions` whichever thread ran
    /// them. It runs on that thread, so that large outputs never pile up.
    pub fn run<C: Cut, T: Send + 'static>(
        &self,
        network: usize,
        view: &ScaledPicture,
        regions: &[C],
        read: impl Fn(&[Output], C) -> Result<T> + Clone + Send + 'static,
    ) -> Result<Vec<T>> {
        let (answers, answered) = bounded(regions.len());
        for (index, &region) in regions.iter().enumerate() {
            let (view, read, answers) = (view.clone(), read.clone(), answers.clone());
            let progress = self.progress.clone();
            let job = move |cutter: &mut Cutter, sessions: &mut [Session]| {
                let outputs = sessions[network]
                    .run_on(region.shape(), |pixels| region.fill(cutter, &view, pixels));
                // Before the answer, so that the frame's memory is free as soon as it is searched.
                drop(view);
                _ = outputs.as_ref().inspect(|_| progress.advance());
                _ = answers.send((index, outputs.and_then(|outputs| read(&outputs, region))));
            };
            self.jobs.send(Box::new(job)).ok().context("every detector thread has failed")?;
        }
        drop(answers);
        let mut results: Vec<_> = answered.iter().collect();
        ensure!(results.len() == regions.len(), "a detector thread failed");
        results.sort_by_key(|&(index, _)| index);
        results.into_iter().map(|(_, answer)| answer).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::detect::region::Region;
    use crate::detect::{Effort, Model};
    use crate::infer::Kernel;

    #[test]
    fn a_panic_fails_its_frame_and_the_next_is_searched() {
        let model = Model::load("thermal".as_ref(), Effort::Quick, Kernel::fastest()).unwrap();
        let workers = Workers::start(
            vec![model.networks[0].network.clone()],
            NonZeroUsize::MIN,
            Progress::default(),
        )
        .unwrap();
        let picture = Arc::new(image::RgbImage::new(64, 64).into());
        let view = ScaledPicture { picture, shrink: 1, bits: 7, levels: None };
        let regions = [Region { left: 0, top: 0, width: 64, height: 64 }; 3];
        assert!(
            workers.run(0, &view, &regions, |_, _| -> Result<()> { panic!("on purpose") }).is_err()
        );
        assert_eq!(workers.run(0, &view, &regions, |_, _| Ok(1)).unwrap(), [1; 3]);
    }
}
