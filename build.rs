//! Fails the build if a program that it will need is not installed.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};

fn main() {
    let setting = |name: &str| env::var(name).unwrap_or_default();
    // The turbojpeg crate can be told to link the system's library instead of building its own.
    let builds_jpeg = ["", "vendor"].contains(&setting("TURBOJPEG_SOURCE").to_lowercase().as_str());
    let is_x86 = setting("CARGO_CFG_TARGET_ARCH").starts_with("x86");
    let has_cmake = has_program("cmake") || env::var_os("CMAKE").is_some();
    let has_nasm = has_program("nasm") || has_program("yasm") || env::var_os("ASM_NASM").is_some();
    let tools = [
        ("cmake", builds_jpeg && !has_cmake),
        ("nasm", builds_jpeg && is_x86 && !has_nasm),
        ("clang", setting("CARGO_CFG_TARGET_OS") == "linux" && !has_libclang()),
    ];
    let missing: Vec<&str> =
        tools.into_iter().filter_map(|(tool, is_missing)| is_missing.then_some(tool)).collect();
    if !missing.is_empty() {
        let (names, packages) = (missing.join(" and "), missing.join(" "));
        println!(
            "cargo::error=sarspot needs {names} to build. On Debian, Ubuntu or Raspberry Pi OS, \
             run `sudo apt install {packages}`, and then build again."
        );
    }
    println!("cargo::rerun-if-changed=build.rs");
}

fn has_program(name: &str) -> bool {
    let file = format!("{name}{}", env::consts::EXE_SUFFIX);
    env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .any(|folder| folder.join(&file).is_file())
}

/// The V4L2 bindings need only clang's library, which may be installed without the program.
fn has_libclang() -> bool {
    let within = |folder: &Path| -> Vec<PathBuf> {
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
    };
    let is_libclang = |file: &PathBuf| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with("libclang") && name.contains(".so") && !name.contains("-cpp")
    };
    let roots = ["/usr/lib", "/usr/lib64", "/usr/local/lib"].map(Path::new);
    // Debian keeps it in /usr/lib/llvm-N/lib, or in a folder that is named for the architecture.
    let mut folders = roots
        .into_iter()
        .flat_map(within)
        .flat_map(|folder| [folder.join("lib"), folder])
        .chain(roots.map(PathBuf::from));
    has_program("clang")
        || env::var_os("LIBCLANG_PATH").is_some()
        || folders.any(|folder| within(&folder).iter().any(is_libclang))
}
