# Each target installs what it lacks. It needs Rust, and apt with root or sudo if anything is missing.
.PHONY: build demo test test-camera test-arm test-training lint bench tools peers

PYTHON := .venv/bin/python
TRAINING := .venv-training

build: tools
	cargo build --release --locked

demo: build
	cargo run --release --locked --quiet -- demo

# Without the peers, the tests that need them say SKIPPED. They have no 32-bit builds, for one.
test: tools
	@$(MAKE) --no-print-directory peers || echo "going on without some peers"
	cargo test --release --locked

# V4L2 against the kernel's own test camera, in a guest under qemu. For x86-64 Debian, as root.
test-camera: tools
	SARSPOT_CAMERA_VM=1 cargo test --release --locked --test cli the_kernels_test_camera

# The kernels, as a Pi Zero 2 and a Pi 5 run them. For x86-64 Debian.
test-arm: tools
	CPU=a53 SARSPOT_EXPECTED_KERNEL=neon $(ARM_TEST)
	CPU=a76 SARSPOT_EXPECTED_KERNEL=neon-sdot $(ARM_TEST)
ARM_TEST := cross/arm-env cargo test --locked --target aarch64-unknown-linux-gnu \
	--target-dir target/arm --lib -- infer:: detect::

test-training: build $(TRAINING)/installed
	cd models && ../$(TRAINING)/bin/python -m pytest

lint: tools $(TRAINING)/installed
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	$(TRAINING)/bin/python -m ruff check
	$(TRAINING)/bin/python -m ruff format --check
	cd models && ../$(TRAINING)/bin/python -m mypy sarspot_train ../benches

# For example: make bench PHOTOS=/media/card TLOG=flight.tlog
bench: build peers
	@scripts/install-missing djpeg:libjpeg-turbo-progs
	$(PYTHON) benches/networks.py
	$(PYTHON) benches/scan.py $(PHOTOS)
	$(PYTHON) benches/scaling.py
	$(PYTHON) benches/review.py
	$(PYTHON) benches/video.py
	$(PYTHON) benches/radio.py $(TLOG)
	$(PYTHON) benches/soak.py $(PHOTOS)

# libjpeg-turbo is built from source, and its x86 code is in nasm's assembly. v4l needs libclang.
tools:
	@scripts/install-missing cc:build-essential cmake:cmake clang:clang $(if $(filter x86_64,$(shell uname -m)),nasm:nasm)

# Other people's programs, which the tests check sarspot against.
peers:
	@scripts/install-missing ffmpeg:ffmpeg ogrinfo:gdal-bin chromium:chromium
	@$(MAKE) --no-print-directory .venv/installed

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
