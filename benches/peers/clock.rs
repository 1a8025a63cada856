//! Wall time, or processor time for a machine that has other work.

use std::time::{Duration, Instant};

use clap::ValueEnum;

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Clock {
    Wall,
    /// The processor time of all threads
    #[cfg(unix)]
    Cpu,
}

impl Clock {
    /// What `work` gives, and the seconds that it takes.
    pub fn time<T>(self, work: impl FnOnce() -> T) -> (T, f64) {
        let origin = Instant::now();
        let now = || -> Duration {
            match self {
                Self::Wall => origin.elapsed(),
                #[cfg(unix)]
                Self::Cpu => processor_time(),
            }
        };
        let start = now();
        (work(), (now() - start).as_secs_f64())
    }
}

#[cfg(unix)]
fn processor_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call writes only to `time`.
    let status = unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &raw mut time) };
    assert_eq!(status, 0, "the system has no processor clock");
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}
