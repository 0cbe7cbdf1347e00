# The guest's scripts start with this, under systemd and with the package in /given.
set -eux
trap '[ $? = 0 ] || journalctl --no-pager --lines 80 --unit "sarspot*"' EXIT

await() {
  for _ in $(seq 60); do
    if eval "$1"; then echo "$(cut -d. -f1 /proc/uptime) s: $1"; return; fi
    sleep 1
  done
  echo "never true: $1"
  exit 1
}
shown() { systemctl show --value --property "$1" "${2:-sarspot}"; }
says() { shown StatusText "${2:-}" | grep -q "$1"; }
logs() { journalctl --unit sarspot | grep -q "$1"; }

# This machine's list of packages would take minutes to read, so dpkg starts a new one.
mount -t tmpfs dpkg /var/lib/dpkg
install_package() { dpkg --force-depends --install /given/sarspot_amd64.deb; }
install_package
config=/etc/sarspot/sarspot.toml
# An emulated CPU takes a minute to start the built-in model.
use_small_model() { printf '\n[search]\nmodel = "/given"\n' >> $config; }
