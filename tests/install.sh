#!/bin/sh
# Usage: install.sh PACKAGE.deb
# Installs the last commit in each way that a user can, and runs it away from the checkout.
set -eu
repository=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
# cargo would take one copy's build of sarspot for another's.
forget_build() {
  cargo clean --quiet --release --package sarspot --manifest-path "$repository/Cargo.toml"
}
trap 'forget_build; rm -rf "$work"' EXIT
dpkg-deb --extract "$1" "$work/deb"
cp "$repository/models/demo/synthetic-scene.jpg" "$work"
cd "$work"

try() {
  "$1" scan synthetic-scene.jpg --out "$(mktemp -dp .)" | grep '5 alerts'
  "$1" demo --out "$(mktemp -dp .)" --listen 127.0.0.1:0 | grep '^Found [1-9]'
}
# The checkout's build folder spares each of them the dependencies.
install() {
  forget_build
  CARGO_TARGET_DIR=$repository/target cargo install --quiet --locked "$@"
}

try deb/usr/bin/sarspot
install --root git --git "file://$repository" sarspot
try git/bin/sarspot
(cd "$repository" && cargo package --quiet --locked --no-verify --target-dir "$work")
tar -xf package/sarspot-*.crate
install --root crate --path sarspot-*
try crate/bin/sarspot
