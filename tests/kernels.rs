//! The `infer` module's tests on their own, which build for ARM in a fraction of the library's time.

#![allow(dead_code, unused_imports)]

#[path = "../src/infer/mod.rs"]
mod infer;
mod needs;
