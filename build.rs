//! Names the programs that the build needs and cannot find.

use std::env;

fn main() {
    let setting = |name: &str| env::var(name).unwrap_or_default();
    // The turbojpeg crate can be told to link the system's library instead of building its own.
    let builds_jpeg = ["", "vendor"].contains(&setting("TURBOJPEG_SOURCE").as_str());
    // Each comes with the variable that can say where else it is, and whether this build needs it.
    let tools = [
        ("cmake", "CMAKE", builds_jpeg),
        ("nasm", "ASM_NASM", builds_jpeg && setting("CARGO_CFG_TARGET_ARCH").starts_with("x86")),
        ("clang", "LIBCLANG_PATH", setting("CARGO_CFG_TARGET_OS") == "linux"),
    ];
    let missing: Vec<&str> = tools
        .into_iter()
        .filter(|&(tool, place, is_needed)| {
            is_needed && setting(place).is_empty() && !is_on_path(tool)
        })
        .map(|(tool, ..)| tool)
        .collect();
    if !missing.is_empty() {
        let (names, packages) = (missing.join(" and "), missing.join(" "));
        println!(
            "cargo::error=sarspot needs {names} to build. On Debian, Ubuntu or Raspberry Pi OS, \
             run `sudo apt install {packages}`, and then build again."
        );
    }
    println!("cargo::rerun-if-changed=build.rs");
}

fn is_on_path(tool: &str) -> bool {
    let file = format!("{tool}{}", env::consts::EXE_SUFFIX);
    env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .any(|folder| folder.join(&file).is_file())
}
