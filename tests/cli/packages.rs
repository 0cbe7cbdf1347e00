//! What users install: the .deb, its configs, and the crate.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::efforts::EFFORTS;
use crate::flight::{HOME, Record, World};
use crate::needs::{in_repository, program, shared, skip};
use crate::program::{Folder, Run};
use crate::scene;

/// This build, for this machine.
pub fn package(folder: &Folder) -> Option<PathBuf> {
    program("dpkg-deb")?;
    let mut command = Command::new(in_repository("cross/package"));
    let arch = std::env::consts::ARCH.replace("arm", "armv7");
    command.env("COMPRESSOR", "none").args([&arch, env!("CARGO_BIN_EXE_sarspot"), "."]);
    Some(folder.tool(command, "").trim().into())
}

fn unpack(folder: &Folder, package: &Path) {
    let mut command = Command::new("dpkg-deb");
    command.arg("--raw-extract").arg(package);
    folder.tool(command, "root");
}

#[test]
fn the_package_holds_a_working_program_with_its_manual_and_keeps_its_configs() {
    let folder = Folder::new();
    let Some(package) = package(&folder) else { return };
    unpack(&folder, &package);
    assert_eq!(
        folder.read("root/DEBIAN/conffiles"),
        "/etc/sarspot/ground.toml\n/etc/sarspot/sarspot.toml\n"
    );
    folder.write("scene.jpg", scene::JPEG);
    let installed = Command::new(folder.path("root/usr/bin/sarspot"));
    assert!(folder.tool(installed, "scan scene.jpg --out mission").contains("5 alerts"));
    let page = folder.tool(Command::new("zcat"), "root/usr/share/man/man1/sarspot-fly.1.gz");
    assert!(page.contains("hold\\-below"), "{page}");

    let typed = "COMP_WORDS=(sarspot scan --thre) COMP_CWORD=2; _sarspot sarspot --thre scan";
    let script = "root/usr/share/bash-completion/completions/sarspot";
    let mut bash = Command::new("bash");
    bash.args(["-c", &format!(". {script}; {typed}; echo ${{COMPREPLY[@]}}")]);
    assert_eq!(folder.tool(bash, ""), "--threads --threshold\n");
}

#[test]
fn every_ready_config_is_accepted_and_guesses_no_lens() {
    let folder = Folder::new();
    for name in ["pi-csi", "pi-usb", "jetson", "thermal", "ground"] {
        let text = fs::read_to_string(in_repository(&format!("configs/{name}.toml"))).unwrap();
        folder.write("own.toml", text);
        let record = Record { focal_35mm: None, ..Record::dji(HOME, 20.0, [0.0, -90.0, 0.0]) };
        folder.write(
            "photo.jpg",
            record.on(&scene::jpeg(&World::with(&[]).picture([0.0; 2], 0.0, 20.0))),
        );
        folder.run(&format!("scan photo.jpg --out {name} --config own.toml")).exits(0);
        assert_eq!(folder.searched_ha(name), 0.0, "{name}");
    }
}

#[test]
fn the_crate_holds_every_file_that_the_build_reads() {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(in_repository("")).args(["package", "--list", "--allow-dirty", "--offline"]);
    let listed = Run::from(cargo.output().unwrap()).exits(0).stdout;
    let read = fs::read_to_string(concat!(env!("CARGO_BIN_EXE_sarspot"), ".d")).unwrap_or_default();
    let root = concat!(env!("CARGO_MANIFEST_DIR"), "/");
    let sources: Vec<&str> =
        read.split_whitespace().skip(1).filter_map(|path| path.strip_prefix(root)).collect();
    if sources.is_empty() {
        return skip("cargo's list of what it read; run `make dev-build`");
    }
    for path in sources {
        let path = in_repository(path).canonicalize().unwrap();
        let is_listed =
            |line: &str| in_repository(line).canonicalize().is_ok_and(|listed| listed == path);
        assert!(listed.lines().any(is_listed), "{} is not in the crate", path.display());
    }
}

fn arm_package() -> Folder {
    let package =
        std::env::var_os("SARSPOT_ARM_PACKAGE").expect("`make test-arm` names the package");
    let folder = Folder::new();
    unpack(&folder, &in_repository("").join(package));
    folder
}

#[test]
#[ignore = "it needs an aarch64 package; run `make test-arm`"]
fn the_arm_package_suits_glibc_2_27_and_pages_of_16_kib() {
    let folder = arm_package();
    let elf = folder.tool(Command::new("readelf"), "--wide -h -l -d -V root/usr/bin/sarspot");
    assert!(elf.contains("AArch64"), "{elf}");
    let minors =
        elf.split("GLIBC_2.").skip(1).map(|rest| rest.split([' ', '.', ')']).next().unwrap());
    assert!(minors.map(|minor| minor.parse::<u32>().unwrap()).max().unwrap() <= 27, "{elf}");
    let loads = elf.lines().filter(|line| line.trim_start().starts_with("LOAD"));
    let alignments =
        loads.map(|line| u64::from_str_radix(line.rsplit("0x").next().unwrap(), 16).unwrap());
    assert!(alignments.min().unwrap() >= 16 << 10, "{elf}");
    for needed in elf.lines().filter(|line| line.contains("(NEEDED)")) {
        let glibc = ["[libc.", "[libm.", "[libpthread.", "[libdl.", "[ld-linux"];
        assert!(glibc.iter().any(|name| needed.contains(name)), "{needed}");
    }
}

fn finds_what_this_machine_does(cpu: &str, kernel: &str) {
    let Some(photo) = shared("data/rgb/dev/train_ZRI_2004.JPG") else { return };
    let folder = arm_package();
    folder.link("quick.jpg", &photo);
    // A thorough search of a whole photo would take qemu too long.
    folder.write("thorough.jpg", scene::jpeg(&scene::close_up([200, 160], [80.0, 80.0])));
    for effort in EFFORTS {
        let scan = format!("scan {effort}.jpg --effort {effort} --out {effort}");
        folder.run(&format!("{scan}-here")).exits(0);
        let mut emulated = Command::new(in_repository("cross/emulate"));
        emulated
            .args([cpu, "root/usr/bin/sarspot"])
            .args(format!("{scan}-there --verbose").split(' '));
        Run::from(emulated.current_dir(folder.path("")).output().unwrap()).exits(0).logs(kernel);
        assert!(!folder.alerts(&format!("{effort}-here")).is_empty());
        let found = |place: &str| folder.read(&format!("{effort}-{place}/detections.jsonl"));
        assert_eq!(found("there"), found("here"));
    }
}

#[test]
#[ignore = "it needs an aarch64 package; run `make test-arm`"]
fn the_arm_package_finds_the_same_as_a_cortex_a53() {
    finds_what_this_machine_does("a53", "the neon kernel");
}

#[test]
#[ignore = "it needs an aarch64 package; run `make test-arm`"]
fn the_arm_package_finds_the_same_as_a_cortex_a76() {
    finds_what_this_machine_does("a76", "the neon-sdot kernel");
}

#[test]
fn the_build_script_names_the_tools_that_are_missing_and_no_others() {
    let (folder, mut rustc) = (Folder::new(), Command::new("rustc"));
    rustc.arg(in_repository("build.rs"));
    folder.tool(rustc, "--edition 2024 -o build-script");
    let says_with = |tools: &[&str]| {
        tools.iter().for_each(|tool| folder.write(&format!("bin/{tool}"), ""));
        let mut script = Command::new(folder.path("build-script"));
        script.env_clear().env("PATH", folder.path("bin")).env("CARGO_CFG_TARGET_ARCH", "x86_64");
        folder.tool(script, "")
    };
    assert!(says_with(&[]).contains("cargo::error=sarspot needs cmake and nasm to build"));
    assert!(says_with(&["cmake"]).contains("`sudo apt install nasm`"));
    assert!(!says_with(&["nasm"]).contains("cargo::error"));
}
