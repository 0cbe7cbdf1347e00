# Sourced by the scripts beside it.
repository=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/sarspot
# JetPack 4's, the oldest that a supported board has.
glibc=2.27
profile=${PROFILE:-release}

# Sets rust_target and debian_arch.
choose_arch() {
  case $1 in
    aarch64) rust_target=aarch64-unknown-linux-gnu debian_arch=arm64 ;;
    armv7) rust_target=armv7-unknown-linux-gnueabihf debian_arch=armhf ;;
    x86_64) rust_target=x86_64-unknown-linux-gnu debian_arch=amd64 ;;
    *) echo "there is no architecture '$1'; give aarch64, armv7 or x86_64" >&2; exit 2 ;;
  esac
}

# Prints the highest version of any glibc symbol that a binary asks for.
newest_glibc() {
  readelf --version-info "$1" | grep -oP 'GLIBC_\K[0-9.]+' | sort -V | tail -1
}
