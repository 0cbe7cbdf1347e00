//! Runs sarspot in a scratch folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

pub struct Folder(tempfile::TempDir);

pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

/// `make test-windows` names a sarspot.exe, which the tests then run in place of this build.
pub fn windows_program() -> Option<PathBuf> {
    std::env::var_os("SARSPOT_EXE").map(PathBuf::from)
}

pub fn under_wine(program: &Path) -> Command {
    let mut command = Command::new(crate::needs::in_repository("cross/wine"));
    command.arg(program);
    command
}

impl Folder {
    pub fn new() -> Self {
        Folder(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn link(&self, name: &str, target: &Path) {
        std::os::unix::fs::symlink(target, self.path(name)).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// `arguments` are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = windows_program().map_or_else(
            || Command::new(env!("CARGO_BIN_EXE_sarspot")),
            |program| under_wine(&program),
        );
        // No test may reach the real bucket, and nothing listens on this port.
        command.env("SARSPOT_TERRAIN_URL", "http://127.0.0.1:1");
        command.current_dir(self.0.path()).args(arguments.split_whitespace());
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        self.command(arguments).output().unwrap().into()
    }

    /// The built-in synthetic scene, which has five people and no position.
    #[track_caller]
    pub fn scan_scene(&self, out_and_more: &str) -> Run {
        self.write("scene.jpg", crate::scene::JPEG);
        self.run(&format!("scan scene.jpg --out {out_and_more}"))
    }

    pub fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{arguments} --json")).exits(0).stdout).unwrap()
    }

    /// Runs another program here, which must succeed, and gives what it printed.
    #[track_caller]
    pub fn tool(&self, mut command: Command, arguments: &str) -> String {
        Run::from(
            command.current_dir(self.0.path()).args(arguments.split_whitespace()).output().unwrap(),
        )
        .exits(0)
        .stdout
    }

    /// Each alert's properties, strongest first, with the dismissed ones.
    pub fn alerts(&self, missions: &str) -> Vec<Value> {
        self.exported(&format!("{missions} --only all"))
    }

    pub fn exported(&self, arguments: &str) -> Vec<Value> {
        let export: Value = serde_json::from_str(
            &self.run(&format!("export {arguments} --format geojson")).exits(0).stdout,
        )
        .unwrap();
        export["features"]
            .as_array()
            .unwrap()
            .iter()
            .map(|feature| feature["properties"].clone())
            .collect()
    }

    /// Gives the hectares that the missions call searched.
    pub fn searched_ha(&self, missions: &str) -> f64 {
        let areas = self.json(&format!("coverage {missions}"))["areas"].take();
        areas.as_array().unwrap().iter().map(|area| number(&area["searched_ha"])).sum()
    }

    pub fn frames(&self, mission: &str) -> Vec<Value> {
        json_lines(&self.read(&format!("{mission}/detections.jsonl")))
    }
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Run { status: output.status.code().expect("killed by a signal"), stdout, stderr }
    }
}

impl Run {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}{}", self.stdout, self.stderr);
        assert!(!self.stderr.contains("panicked"), "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn prints(self, words: &str) -> Self {
        assert!(self.stdout.contains(words), "{words:?} is not in:\n{}", self.stdout);
        self
    }

    #[track_caller]
    pub fn logs(self, words: &str) -> Self {
        assert!(self.stderr.contains(words), "{words:?} is not in:\n{}", self.stderr);
        self
    }
}

pub fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is not a number"))
}

pub fn edges(detection: &Value) -> [f64; 4] {
    serde_json::from_value(detection["box"].clone()).unwrap()
}

pub fn detections(frame: &Value) -> &[Value] {
    frame["detections"].as_array().unwrap()
}

/// TP, FP and FN.
pub fn counts(figures: &Value) -> [u64; 3] {
    ["tp", "fp", "fn"].map(|key| figures[key].as_u64().unwrap())
}

/// A guest under emulation would be too slow with the built-in model, so it is given this one.
pub fn small_model_files() -> impl Iterator<Item = PathBuf> {
    let files = fs::read_dir(crate::needs::in_repository("tests/fixtures/model-2")).unwrap();
    files.map(|file| file.unwrap().path())
}
