# Each target installs what it lacks. It needs Rust, and apt with root or sudo if anything is missing.
.PHONY: build dev-build demo packages test test-guest test-slow test-arm arm-build test-windows test-windows-quickly windows-build test-install test-training models calibrate-models lint fuzz bench bench-arm tools peers

PYTHON := .venv/bin/python
TRAINING := .venv-training
# Without micromamba, install cargo-deny yourself.
CARGO_DENY := $(or $(shell command -v cargo-deny),target/cargo-deny/bin/cargo-deny)
PYTEST := cd models && SARSPOT=$(CURDIR)/target/debug/sarspot ../$(TRAINING)/bin/python -m pytest

build: tools
	cargo build --release --locked

# The demo and the tests share a build that takes half as long. Cargo.toml says what it leaves out.
dev-build: tools
	cargo build --locked

demo: dev-build
	cargo run --locked --quiet -- demo

# Binaries and .deb packages for aarch64, armv7 and x86_64, and a zip for Windows, in dist/. For x86-64 Debian.
packages:
	cross/release

# Without the peers, the tests that need them say SKIPPED, and fail if CI is set.
# They have no 32-bit builds, for one.
test: dev-build
	@$(MAKE) --no-print-directory peers || echo "going on without some peers"
	cargo test --locked

# V4L2, in a guest under qemu. For x86-64 Debian, as root.
test-guest: dev-build
	cargo test --locked --test cli -- --ignored the_kernels_test_camera

# These do not fit in CI's hour: the packaged service and its stick in such a guest, and most quantized models of other makers.
test-slow: dev-build $(TRAINING)/installed
	@scripts/install-missing udevadm:udev /sbin/mkfs.vfat:dosfstools /sbin/mkfs.exfat:exfatprogs tsk_recover:sleuthkit
	cargo test --locked --test cli -- --ignored in_a_guest
	$(PYTEST) -m slow

# The aarch64 package and its kernels, as a Pi Zero 2 and a Pi 5 run them. For x86-64 Debian.
test-arm: tools arm-build
	CPU=a53 SARSPOT_EXPECTED_KERNEL=neon $(ARM_KERNELS)
	CPU=a76 SARSPOT_EXPECTED_KERNEL=neon-sdot $(ARM_KERNELS)
	SARSPOT_ARM_PACKAGE=$(ARM_PACKAGE) cargo test --locked --test cli -- --ignored the_arm_package
arm-build:
	PROFILE=$(PROFILE) cross/release aarch64
	$(ARM_KERNELS) --no-run
# `make test-arm PROFILE=release` tests the very package that is shipped.
PROFILE := quick
PACKAGES = $(if $(filter release,$(PROFILE)),dist,target/cross/$(PROFILE)-dist)
ARM_PACKAGE = $(PACKAGES)/sarspot_arm64.deb
ARM_KERNELS = PROFILE=$(PROFILE) cross/cargo aarch64 test --test kernels

# The Windows zip under Wine. tests/windows-skips.txt lists the tests that need Unix.
test-windows: dev-build peers
	PROFILE=$(PROFILE) cross/release windows
	SARSPOT_ZIP=$(PACKAGES)/sarspot-windows.zip cargo test --locked --test cli -- --ignored windows::
	SARSPOT_EXE=$(CURDIR)/target/windows/x86_64-pc-windows-gnu/$(PROFILE:dev=debug)/sarspot.exe \
		cargo test --locked --test cli -- $(addprefix --skip ,$(shell grep -v '^\#' tests/windows-skips.txt))
test-windows-quickly: windows-build
	SARSPOT_ZIP=target/cross/unoptimised-dist/sarspot-windows.zip cargo test --locked --test cli -- --ignored windows::quickly
windows-build:
	PROFILE=unoptimised cross/release windows

# Before a release, after `make packages`: cargo install, the crate and the .deb, away from the checkout.
test-install: tools
	tests/install.sh dist/sarspot_amd64.deb

test-training: dev-build $(TRAINING)/installed
	$(PYTEST) -m 'not slow'

# The shipped models, from public data and pretrained weights. models/README.md says what it takes.
DATA := ../shared/data
RGB_DATA = $(addprefix --data $(DATA)/,rgb/terrain rgb/people rgb/everyday rgb/swimmers thermal/train)
TRAIN := $(TRAINING)/bin/python -m sarspot_train train --seed 0 --threads 1 --device cpu --tuning-steps 0
THERMAL_DATA = $(addprefix --data $(DATA)/thermal/,train val wild) $(addprefix --daylight $(DATA)/rgb/,terrain everyday)
models: build $(TRAINING)/installed
	$(TRAIN) runs/rgb-wide $(RGB_DATA) --first-steps 13000 --judge-crops 2000 --second-steps 5000
	$(TRAIN) runs/rgb-slim $(RGB_DATA) --slim --start-from runs/rgb-wide/int8 --first-steps 20000 --second-steps 5000
	$(TRAIN) runs/rgb $(RGB_DATA) --start-from runs/rgb-slim/int8 --rounds 2 --first-steps 4000 --second-steps 4500
	$(TRAIN) runs/rgb-judge $(RGB_DATA) --start-from runs/rgb/int8 --seed 1 --first-steps 0 --second-steps 3000 --judge-crops 24000 --blend 0.3
	$(TRAIN) runs/thermal $(THERMAL_DATA) --recipe thermal --rounds 4 --first-steps 32000 --second-steps 34000
	for model in rgb thermal; do cp runs/$$model/int8/* models/$$model; done
	cp runs/rgb-judge/int8/judge.onnx models/rgb
	$(MAKE) calibrate-models

# Writes into each shipped manifest how many lying people it finds. Build again afterwards.
SARSPOT ?= target/release/sarspot
calibrate-models:
	$(SARSPOT) calibrate --save --model models/rgb --truth $(DATA)/rgb/dev-oblique
	$(SARSPOT) calibrate --save --model models/thermal --truth $(DATA)/thermal/dev-canopy

lint: tools $(TRAINING)/installed node_modules/installed $(CARGO_DENY)
	cargo fmt --check
	$(CARGO_DENY) --locked check licenses sources
	cargo clippy --locked --all-targets -- -D warnings
	$(TRAINING)/bin/python -m ruff check
	$(TRAINING)/bin/python -m ruff format --check
	cd models && ../$(TRAINING)/bin/python -m mypy sarspot_train ../benches
	npx eslint src
	npx tsc --project jsconfig.json

# All the targets run side by side. `make fuzz TARGETS=subtitles` runs only that one.
FUZZ_SECONDS := 600
fuzz: tools
	fuzz/run $(FUZZ_SECONDS) $(TARGETS)

# For example: make bench PHOTOS=/media/card TLOG=flight.tlog
bench: build peers $(TRAINING)/installed
	@scripts/install-missing djpeg:libjpeg-turbo-progs
	$(PYTHON) -m pip install --quiet --no-deps --requirement benches/requirements.txt
	$(PYTHON) benches/networks.py
	$(PYTHON) benches/scan.py $(DATA)/flight $(DATA)/rgb/terrain $(PHOTOS)
	$(PYTHON) benches/sizes.py $(PHOTOS)
	$(TRAINING)/bin/python benches/usual_recipe.py $(PHOTOS)
	$(PYTHON) benches/scaling.py
	$(PYTHON) benches/searching.py $(PHOTOS) ../shared/data/flight/DJI_0030.JPG
	$(PYTHON) benches/review.py
	$(PYTHON) benches/areas.py
	$(PYTHON) benches/video.py
	$(PYTHON) benches/following.py $(DATA)/rgb/terrain/*-0.jpg
	$(PYTHON) benches/watch.py ../shared/data/rgb/terrain/heridal-bra-0.jpg --minutes 2
	$(PYTHON) benches/radio.py $(TLOG)
	$(PYTHON) benches/soak.py $(PHOTOS)

# Instruction counts under qemu, and the kernels on models of the cores, after `make packages`.
bench-arm:
	@scripts/install-missing llvm-mca-19:llvm-19
	python3 benches/instructions.py --photos $(DATA)/rgb/terrain/[chl]*-[01].jpg
	python3 benches/pipelines.py

# libjpeg-turbo is built from source, and its x86 code is in nasm's assembly. v4l needs libclang.
tools:
	@scripts/install-missing cc:build-essential cmake:cmake clang:clang $(if $(filter x86_64,$(shell uname -m)),nasm:nasm)

# Other people's programs, which the tests check sarspot against.
peers:
	@scripts/install-missing ffmpeg:ffmpeg ogrinfo:gdal-bin chromium:chromium systemd-analyze:systemd strace:strace exiftool:libimage-exiftool-perl zbarimg:zbar-tools /usr/sbin/mosquitto:mosquitto mosquitto_pub:mosquitto-clients jq:jq
	@$(MAKE) --no-print-directory .venv/installed .venv/old-ffmpeg .venv/exiftool node_modules/installed

node_modules/installed: package.json
	@scripts/install-missing npm:npm
	npm install --silent --no-package-lock
	touch $@

target/cargo-deny/bin/cargo-deny:
	micromamba create --quiet --yes --prefix $(CURDIR)/target/cargo-deny --channel conda-forge cargo-deny=0.19.0

# It is a little older than JetPack 4's, and only conda-forge has it.
.venv/old-ffmpeg:
	micromamba create --quiet --yes --prefix $(CURDIR)/$@ --channel conda-forge ffmpeg=3.2.4 x264=20131218

# Debian's is too old to read DJI's track of poses.
.venv/exiftool:
	micromamba create --quiet --yes --prefix $(CURDIR)/$@ --channel conda-forge exiftool=13.54

.venv/installed: tests/peers/requirements.txt
	scripts/make-venv .venv
	$(PYTHON) -m pip install --quiet --requirement $<
	@# Without its maps and plots, which take a gigabyte.
	$(PYTHON) -m pip install --quiet --no-deps MAVProxy==1.8.75
	touch $@

# From conda-forge where possible: PyPI's PyTorch brings gigabytes of CUDA.
$(TRAINING)/installed: models/pyproject.toml models/tests/peers.txt
	if command -v micromamba >/dev/null; then \
		micromamba create --quiet --yes --prefix $(CURDIR)/$(TRAINING) --channel conda-forge \
			python=3.11 pip pytorch-cpu=2.13.0 torchvision=0.28.0; \
	else scripts/make-venv $(TRAINING); fi
	$(TRAINING)/bin/python -m pip install --quiet --editable 'models[dev]'
	$(TRAINING)/bin/python -m pip install --quiet --no-deps --requirement models/tests/peers.txt
	touch $@
