//! What some tests need from outside the repository. Without it they say so, and
//! pass everywhere but in CI.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Names the running test, past the harness's capture of its output.
pub fn skip(missing: &str) {
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    assert!(std::env::var_os("CI").is_none(), "{test} needs {missing}, and CI may skip nothing");
    std::io::stderr().write_all(format!("SKIPPED {test}: needs {missing}\n").as_bytes()).unwrap();
}

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Real photos and reference results, which may not be committed.
pub fn shared(path: &str) -> Option<PathBuf> {
    let whole = in_repository("../shared").join(path);
    whole.exists().then_some(whole).or_else(|| {
        skip(&format!("../shared/{path}"));
        None
    })
}

/// A program on the PATH.
pub fn program(name: &str) -> Option<Command> {
    let is_there =
        std::env::split_paths(&std::env::var_os("PATH")?).any(|folder| folder.join(name).is_file());
    is_there.then(|| Command::new(name)).or_else(|| {
        skip(name);
        None
    })
}

/// A script in tests/peers, which drives someone else's implementation.
pub fn peer(script: &str) -> Option<Command> {
    if !in_repository(".venv/installed").exists() {
        skip("the Python peers; run `make peers`");
        return None;
    }
    let mut command = Command::new(in_repository(".venv/bin/python"));
    command.arg(in_repository("tests/peers").join(script));
    Some(command)
}

/// Runs `program` in `folder` where it alone sees what `mount` makes of these options.
pub fn mounting(folder: &Path, options: &str, program: &str, arguments: &str) -> Option<Command> {
    if !Command::new("unshare").args(["-rm", "true"]).status().is_ok_and(|status| status.success())
    {
        skip("unshare");
        return None;
    }
    let (mut command, script) =
        (Command::new("unshare"), format!("mount {options} && exec \"$0\" {arguments}"));
    command.current_dir(folder).args(["-rm", "sh", "-c", &script, program]);
    Some(command)
}
