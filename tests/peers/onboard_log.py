"""Usage: onboard_log.py FILE

Prints the positions and attitudes of a .BIN or a .ulg log as JSON lines, as pymavlink or
pyulog reads them.
"""

import json
import math
import sys

from pymavlink import mavutil
from pymavlink.quaternion import QuaternionBase
from pyulog import ULog

if sys.argv[1].endswith(".ulg"):
    log = ULog(sys.argv[1])
    gps = log.get_dataset("vehicle_gps_position").data
    ahead_us = int(gps["time_utc_usec"][-1]) - int(gps["timestamp"][-1])

    def rows(topic, *names):
        data = log.get_dataset(topic).data
        for time_us, *values in zip(
            data["timestamp"], *(data[name] for name in names), strict=True
        ):
            yield (int(time_us) + ahead_us) / 1e6, [float(value) for value in values]

    for time_s, place in rows("vehicle_global_position", "lat", "lon", "alt"):
        print(json.dumps({"time_s": time_s, "place": place}))
    for time_s, turn in rows("vehicle_attitude", *(f"q[{index}]" for index in range(4))):
        angles = [math.degrees(angle) for angle in reversed(QuaternionBase(turn).euler)]
        print(json.dumps({"time_s": time_s, "angles": angles}))
else:
    log = mavutil.mavlink_connection(sys.argv[1])
    while message := log.recv_match(type=["POS", "ATT"]):
        if message.get_type() == "POS":
            print(
                json.dumps(
                    {"time_s": message._timestamp, "place": [message.Lat, message.Lng, message.Alt]}
                )
            )
        else:
            print(
                json.dumps(
                    {
                        "time_s": message._timestamp,
                        "angles": [message.Yaw, message.Pitch, message.Roll],
                    }
                )
            )
