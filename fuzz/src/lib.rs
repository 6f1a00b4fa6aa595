//! What the fuzz targets share.
//!
//! An input is text in which the bytes 0xFF, which no UTF-8 holds, enclose pieces to repeat. In such a piece, 0xFE is
//! the number of the repetition. So a short input can show deep nesting, and work that grows faster than the text.

pub mod project;

use std::fs::File;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::os::unix::fs::FileExt;
use std::sync::LazyLock;
use std::time::Duration;

use hookgate_shell::{Dialect, parse};
use nix::time::ClockId;

const REPEAT: u8 = 0xFF;
const NUMBER: u8 = 0xFE;

/// Each is four times the last, so linear work grows 4 times at each step, and quadratic work 16 times.
const SIZES: [usize; 5] = [4 << 10, 16 << 10, 64 << 10, 256 << 10, 1 << 20];
const SUSPECT_GROWTH: f64 = 5.0;
const FAILING_GROWTH: f64 = 9.0;
/// What any call may take, with the fuzzer's counters, before it meets the limit on expanded text.
const ALLOWANCE: Duration = Duration::from_secs(5);

/// Declares a target that is a function of text.
#[macro_export]
macro_rules! fuzz_text {
    ($target:expr) => {
        libfuzzer_sys::fuzz_target!(|data: &[u8]| $crate::run(data, $target));
        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
            $crate::mutate(data, size, most, seed)
        });
    };
}

/// Runs the target on ever longer texts, and fails if its CPU time grows faster than they do.
pub fn run(data: &[u8], target: impl Fn(&str)) {
    keep(data);
    if !data.contains(&REPEAT) {
        return target(&String::from_utf8_lossy(data));
    }
    // A few inputs go on although they look linear: cheap quadratic work only shows in a long text.
    let lucky_steps = hash(data).trailing_zeros() as usize / 2;
    let mut last = Duration::MAX;
    for (step, size) in SIZES.into_iter().enumerate() {
        let text = stretched(data, size);
        let mut time = cpu_time(|| target(&text));
        let fails = |time: Duration| time > ALLOWANCE && time.div_duration_f64(last) > FAILING_GROWTH;
        if fails(time) {
            time = time.min(cpu_time(|| target(&text)));
        }
        assert!(!fails(time), "super-linear: {time:.1?} for {size} bytes, and {last:.1?} for a quarter of that");
        if step > lucky_steps && time.div_duration_f64(last) < SUSPECT_GROWTH {
            return;
        }
        last = time;
    }
}

/// Now and then marks a piece to repeat, which libFuzzer's own mutations would seldom do.
pub fn mutate(data: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    let [choice, start, length, _] = [0, 16, 32, 48].map(|shift| usize::from((hash(seed) >> shift) as u16));
    if choice % 64 != 0 || size == 0 || size + 2 > most {
        return libfuzzer_sys::fuzzer_mutate(data, size, most);
    }
    let start = start % size;
    let end = size.min(start + 1 + length % 24);
    let marked = [&data[..start], &[REPEAT], &data[start..end], &[REPEAT], &data[end..size]].concat();
    data[..marked.len()].copy_from_slice(&marked);
    marked.len()
}

pub fn read_command(text: &str, dialect: Dialect) {
    if let Ok(list) = parse(text, dialect) {
        std::hint::black_box(list.steps());
    }
}

fn stretched(data: &[u8], size: usize) -> String {
    let pieces = || data.split(|&byte| byte == REPEAT);
    let times = size / pieces().skip(1).step_by(2).map(<[u8]>::len).sum::<usize>().max(1);
    let mut text = Vec::new();
    for (index, piece) in pieces().enumerate() {
        let parts: Vec<&[u8]> = piece.split(|&byte| byte == NUMBER).collect();
        for number in 0..if index % 2 == 1 { times } else { 1 } {
            match parts.len() {
                1 => text.extend_from_slice(piece),
                _ => text.extend(parts.join(format!("{number:05x}").as_bytes())),
            }
        }
    }
    String::from_utf8_lossy(&text).into_owned()
}

/// Unlike the time on the clock, this does not depend on what else the machine runs.
fn cpu_time(work: impl FnOnce()) -> Duration {
    let now = || Duration::from(ClockId::CLOCK_THREAD_CPUTIME_ID.now().unwrap());
    let start = now();
    work();
    now() - start
}

/// A stack overflow ends the process before libFuzzer can save the input.
fn keep(data: &[u8]) {
    static FILE: LazyLock<Option<File>> =
        LazyLock::new(|| std::env::var_os("HOOKGATE_FUZZ_LAST_INPUT").map(|path| File::create(path).unwrap()));
    if let Some(file) = &*FILE {
        file.write_all_at(data, 0).and_then(|()| file.set_len(data.len() as u64)).unwrap();
    }
}

fn hash(value: impl std::hash::Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}
