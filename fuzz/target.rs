//! Makes a function into a target for libFuzzer.
//!
//! The parsers are private, so each file of targets is a module of the folder whose parser it calls.

/// Exports `fuzz_NAME` for `fuzz/run` to link, and adds a test that gives it each of its seeds.
macro_rules! fuzz_target {
    ($name:ident) => {
        mod $name {
            #[allow(unsafe_code)]
            #[unsafe(export_name = concat!("fuzz_", stringify!($name)))]
            unsafe extern "C" fn entry(start: *const u8, length: usize) -> i32 {
                // SAFETY: libFuzzer passes a buffer of this length, which outlives the call.
                super::$name(unsafe { std::slice::from_raw_parts(start, length) });
                0
            }

            #[test]
            fn no_seed_breaks_the_parser() {
                let seeds = crate::needs::in_repository(concat!("fuzz/seeds/", stringify!($name)));
                for seed in std::fs::read_dir(seeds).unwrap() {
                    super::$name(&std::fs::read(seed.unwrap().path()).unwrap());
                }
            }
        }
    };
}
