# Runs in the guest, under systemd, with the package in /given and an autopilot on /dev/ttyS2.
. /given/packaged.sh
sed 's/^# size = "3840x2160"/size = "320x180"\nfps = 0.5/' /usr/share/sarspot/pi-usb.toml > $config
use_small_model
mkdir -p /etc/systemd/system/sarspot.service.d
printf '[Service]\nWatchdogSec=15\n' > /etc/systemd/system/sarspot.service.d/impatient.conf
systemctl enable --now sarspot sarspot-ground
await 'says "0 aircraft heard" sarspot-ground'

# With neither a camera nor an autopilot, it waits for longer than the watchdog would.
await 'says "CAMERA STALLED" && says "is down"'
sleep 16
[ "$(shown NRestarts)" = 0 ]

# As udev would leave them.
/given/busybox modprobe vivid n_devs=1 node_types=0x1 num_inputs=1 input_types=0
chown root:video /dev/video0; chown root:dialout /dev/ttyS2; chmod 660 /dev/video0 /dev/ttyS2
ln -s ttyS2 /dev/serial0
await 'says "SARSPOT READY"'
[ "$(shown NRestarts)" = 0 ]
pid=$(shown MainPID)
[ "$(stat -c %U /proc/$pid)" = sarspot ]
grep -q '^Seccomp:.2' /proc/$pid/status
grep -q '^[0-9]' /sys/fs/cgroup/system.slice/sarspot.service/memory.max
await 'logs "SARSPOT READY"'

kill -STOP "$pid"
await '[ "$(shown NRestarts)" = 1 ] && [ "$(shown ActiveState)" = active ] && says "SARSPOT READY"'
await 'logs "Watchdog timeout"'

# A stand-in for rpicam-vid, which opens the camera from inside the sandbox before each frame.
cp "$(ls /var/lib/sarspot/mission/frames/*.jpg | head -n 1)" /var/lib/sarspot/frame.jpg
printf '#!/bin/sh\nwhile : <>/dev/video0 && cat frame.jpg; do touch piped; sleep 1; done\n' > /usr/local/bin/rpicam-vid
chmod 755 /usr/local/bin/rpicam-vid; chmod 644 /var/lib/sarspot/frame.jpg
{ cat /usr/share/sarspot/pi-csi.toml; echo '# edited'; } > $config
use_small_model

# Installing again restarts it, and keeps the config and the mission.
frames=$(wc -l < /var/lib/sarspot/mission/detections.jsonl)
install_package
grep -q '# edited' $config
await '[ -e /var/lib/sarspot/piped ] && says "FROZEN"'
[ "$(wc -l < /var/lib/sarspot/mission/detections.jsonl)" -gt "$frames" ]

dpkg --purge sarspot
[ "$(shown ActiveState)" = inactive ]
[ -s /var/lib/sarspot/mission/mission.db ]
echo ALL SERVED
