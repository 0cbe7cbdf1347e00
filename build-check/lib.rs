//! The real `cfg-if` macro. Cargo.toml beside this file says why the build goes through here.

#![no_std]

pub use cfg_if::cfg_if;
