"""Usage: aircraft.py GROUND_PORT HABITS.json

An aircraft that hovers and misbehaves as real ones do. It routes between sarspot on board and the
ground. It prints the URL for sarspot's --link, `linked` once sarspot has spoken, and then each text
that a pilot's station would show, after its severity.
"""

import hashlib
import json
import math
import select
import socket
import sys
import time
from pathlib import Path

from pymavlink.dialects.v20 import ardupilotmega as mavlink
from pymavlink.quaternion import QuaternionBase

SYSTEM, GIMBAL = 17, 154
habits = json.loads(Path(sys.argv[2]).read_text())
key = hashlib.sha256(habits["signing"].encode()).digest() if "signing" in habits else None
board, radio = (socket.socket(type=socket.SOCK_DGRAM) for _ in range(2))
for end in board, radio:
    end.bind(("127.0.0.1", 0))
peers = {radio: ("127.0.0.1", int(sys.argv[1]))}
print(f"udpout:127.0.0.1:{board.getsockname()[1]}", flush=True)


class Wire:
    def write(self, packet):
        for end, peer in peers.items():
            end.sendto(packet, peer)


def speaker(system, component):
    link = mavlink.MAVLink(Wire(), system, component)
    link.signing.secret_key, link.signing.sign_outgoing = key, key is not None
    # Its clock is a day ahead of sarspot's, as a board without a clock finds it.
    link.signing.timestamp = int((time.time() + 86_400 - 1_420_070_400) * 1e5)
    return link


def position(link, boot_ms, place, height_m):
    lat, lon = (round(degrees * 1e7) for degrees in place)
    link.global_position_int_send(boot_ms, lat, lon, 0, round(height_m * 1e3), 0, 0, 0, 0)


def attitude(link, boot_ms, yaw_pitch_roll):
    yaw, pitch, roll = map(math.radians, yaw_pitch_roll)
    link.attitude_send(boot_ms, roll, pitch, yaw, 0, 0, 0)


def speak(boot_ms):
    if "neighbour" in habits:
        neighbour.heartbeat_send(2, mavlink.MAV_AUTOPILOT_ARDUPILOTMEGA, 128, 0, 4)
        position(neighbour, boot_ms, habits["neighbour"], 50)
        attitude(neighbour, boot_ms, [0, 0, 0])
    autopilot.heartbeat_send(2, 12 if habits.get("px4") else 3, 128, 0, 4)
    home = (round(degrees * 1e7) for degrees in habits["home"])
    autopilot.home_position_send(*home, 0, 0, 0, 0, [1, 0, 0, 0], 0, 0, 0)
    position(autopilot, boot_ms, habits["place"], habits["above_launch_m"])
    attitude(autopilot, boot_ms, habits.get("airframe", [0, 0, 0]))
    if "gimbal_attitude" in habits:
        attitude(parts[GIMBAL], boot_ms + 5000, habits["gimbal_attitude"])
    if mavlink.MAVLINK_MSG_ID_GPS_RAW_INT in asked:
        fix, accuracy_mm = habits.get("gps", [3, 800])
        autopilot.gps_raw_int_send(0, fix, 0, 0, 0, 90, 90, 0, 0, 12, 0, accuracy_mm)
    if "gps2" in habits:
        fix, accuracy_mm = habits["gps2"]
        autopilot.gps2_raw_send(0, fix, 0, 0, 0, 90, 90, 0, 0, 12, 0, 0, 0, 0, accuracy_mm)
    if "range_m" in habits:
        autopilot.distance_sensor_send(
            boot_ms, 20, 9000, round(100 * habits["range_m"]), 0, 0, 25, 0
        )
    if "terrain_m" in habits and mavlink.MAVLINK_MSG_ID_TERRAIN_REQUEST in asked:
        autopilot.terrain_report_send(1, 1, 100, 0, habits["terrain_m"], 0, 1)
    for component, device, flags, angles in habits.get("gimbals", []):
        turn = list(QuaternionBase([math.radians(angle) for angle in reversed(angles)]).q)
        parts[component].gimbal_device_attitude_status_send(
            0, 0, boot_ms, flags, turn, 0, 0, 0, 0, 0, 0, device
        )


def route(end):
    packet, sender = end.recvfrom(999)
    # Each start of sarspot speaks from another port.
    if peers.get(end) != sender:
        peers[end] = sender
        print("linked", flush=True)
    try:
        message = autopilot.decode(bytearray(packet))
    except mavlink.MAVError:
        return
    if message.get_type() == "COMMAND_LONG" and message.target_system == SYSTEM:
        asked.add(int(message.param1))
    if message.get_type() == "STATUSTEXT":
        print(message.severity, message.text, flush=True)
    if (other := board if end is radio else radio) in peers:
        other.sendto(packet, peers[other])


autopilot, neighbour = speaker(SYSTEM, 1), speaker(3, 1)
parts = {1: autopilot, GIMBAL: speaker(SYSTEM, GIMBAL)}
asked, start_s, spoken_s = set(), time.monotonic(), 0.0
while time.monotonic() < start_s + 300:
    for end in select.select([board, radio], [], [], 0.1)[0]:
        route(end)
    if time.monotonic() > spoken_s + 0.1:
        spoken_s = time.monotonic()
        speak(round(1e3 * (spoken_s - start_s)))
