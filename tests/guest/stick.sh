# Runs in the guest with photos in /given and the ground on /dev/ttyS2. The host pulls the sticks.
. /given/packaged.sh
for module in xhci-pci usb-storage sd_mod vfat exfat nls_cp437 nls_ascii nls_utf8; do /given/busybox modprobe $module; done
chown root:dialout /dev/ttyS2; chmod 660 /dev/ttyS2
cd /var/lib/sarspot
tar -xf /given/photos.tar; chown -R sarspot photos
cat > $config <<'CONFIG'
[camera]
source = "command"
command = ["sh", "-c", "for photo in photos/*; do [ -e landed ] || { cat $photo; rm $photo; }; sleep 2; done"]
[link]
url = "serial:/dev/ttyS2:115200"
bytes_per_s = 5000
[onboard]
out = "/var/lib/sarspot/mission"
CONFIG
use_small_model
systemctl enable --now sarspot

# The host plugs in a keyboard when the flight is to end.
set +x
until grep -qs Keyboard /sys/bus/usb/devices/*/product; do sleep 5; done
set -x
touch landed
sleep 20
await 'journalctl --unit sarspot | grep STICK | tail -n 1 | grep -q "safe to pull"'
[ "$(shown NRestarts)" = 0 ]
logs "STICK BAD OR PULLED"
echo "ALERTS ON BOARD: $(ls mission/crops | wc -l)."
