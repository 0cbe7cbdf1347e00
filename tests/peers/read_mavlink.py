"""Usage: read_mavlink.py udpin|udpout|tcpin|pty COUNT [PORT]

Prints the URL for sarspot's --link, then each message as JSON until COUNT alerts have had a text.
"""

import json
import os
import pty
import signal
import sys
import time
import tty

os.environ["MAVLINK20"] = "1"
from pymavlink import mavutil

signal.alarm(120)
kind, count = sys.argv[1], int(sys.argv[2])
port = int(sys.argv[3]) if len(sys.argv) > 3 else 0

if kind == "pty":
    master, slave = pty.openpty()
    tty.setraw(slave)
    parser = mavutil.mavlink.MAVLink(None)
    url = f"serial:{os.ttyname(slave)}:57600"
else:
    link = mavutil.mavlink_connection(f"{kind}:127.0.0.1:{port}")
    if kind != "udpout":
        port = (link.listen if kind == "tcpin" else link.port).getsockname()[1]
    url = {"udpin": "udpout", "udpout": "udpin", "tcpin": "tcp"}[kind] + f":127.0.0.1:{port}"
print(url, flush=True)


def receive():
    if kind == "pty":
        return parser.parse_buffer(os.read(master, 4096)) or []
    if message := link.recv_msg():
        return [message]
    if kind == "udpout":
        link.mav.heartbeat_send(mavutil.mavlink.MAV_TYPE_GCS, 8, 0, 0, 0)
    time.sleep(0.01)
    return []


alerts = set()
while len(alerts) < count:
    for message in receive():
        sender = {"system": message.get_srcSystem(), "component": message.get_srcComponent()}
        print(json.dumps(message.to_dict() | sender), flush=True)
        if message.get_type() == "STATUSTEXT":
            alerts.add(message.text.split()[1])
