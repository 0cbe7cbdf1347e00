"""Usage: read_plan.py FILE

Prints a waypoint file's items as pymavlink loads them. Of the other formats it checks what their
readers require, and prints each waypoint's latitude, longitude and height.
"""

import json
import sys
from pathlib import Path

from pymavlink import mavwp
from wpml_rules import checked_route

# PX4's parse_mavlink_mission_item takes each of these commands only in these frames.
PX4_FRAMES = {16: (0, 3), 22: (0, 3), 20: (2,), 178: (2,), 205: (2,), 206: (2,)}


def waypoints(path):
    loader = mavwp.MAVWPLoader()
    items = [loader.wp(index).to_dict() for index in range(loader.load(str(path)))]
    assert all(item["frame"] in PX4_FRAMES[item["command"]] for item in items)
    return items


def plan(path):
    """These are the keys that QGroundControl's MissionController and MissionItem ask for."""
    whole = json.loads(path.read_text())
    assert (whole["fileType"], whole["version"]) == ("Plan", 1)
    assert whole["groundStation"] and whole["geoFence"]["version"] == 2
    assert whole["rallyPoints"] == {"version": 2, "points": []}
    mission = whole["mission"]
    assert len(mission["plannedHomePosition"]) == 3 and isinstance(mission["firmwareType"], int)
    for number, item in enumerate(mission["items"], 1):
        assert (item["type"], item["doJumpId"], len(item["params"])) == ("SimpleItem", number, 7)
        assert item["autoContinue"] is True and item["frame"] in PX4_FRAMES[item["command"]]
        if "Altitude" in item:
            assert (item["AltitudeMode"], item["AMSLAltAboveTerrain"]) == (1, None)
    return [item["params"][4:] for item in mission["items"] if item["command"] == 16]


def kmz(path):
    return checked_route(path)["places"]


def geojson(path):
    (line,) = json.loads(path.read_text())["features"]
    pairs = zip(line["geometry"]["coordinates"], line["properties"]["above_launch_m"], strict=True)
    return [[lat, lon, height_m] for (lon, lat), height_m in pairs]


file = Path(sys.argv[1])
read = {reader.__name__: reader for reader in (waypoints, plan, kmz, geojson)}[file.suffix[1:]]
print(json.dumps(read(file)))
