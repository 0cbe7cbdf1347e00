"""Usage: read_plan.py FILE

Prints a waypoint file's items as pymavlink loads them. Of the other formats it checks what their
readers require, and prints each waypoint's latitude, longitude and height.
"""

import json
import sys
from pathlib import Path
from zipfile import ZipFile

from defusedxml import ElementTree
from pymavlink import mavwp

SPACES = {"": "http://www.opengis.net/kml/2.2", "wpml": "http://www.dji.com/wpmz/1.0.2"}


def waypoints(path):
    loader = mavwp.MAVWPLoader()
    return [loader.wp(index).to_dict() for index in range(loader.load(str(path)))]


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
        assert item["autoContinue"] is True and isinstance(item["frame"], int)
        if "Altitude" in item:
            assert (item["AltitudeMode"], item["AMSLAltAboveTerrain"]) == (1, None)
    return [item["params"][4:] for item in mission["items"] if item["command"] == 16]


def kmz(path):
    def places(name, height):
        document = ElementTree.fromstring(ZipFile(path).read(name)).find("Document", SPACES)
        for key in ("flyToWaylineMode", "finishAction", "exitOnRCLost", "takeOffSecurityHeight"):
            assert document.findtext(f"wpml:missionConfig/wpml:{key}", namespaces=SPACES)
        for index, mark in enumerate(document.iterfind("Folder/Placemark", SPACES)):
            assert int(mark.find("wpml:index", SPACES).text) == index
            lon, lat = map(float, mark.find("Point/coordinates", SPACES).text.split(","))
            yield [lat, lon, float(mark.find(height, SPACES).text)]

    flown = list(places("wpmz/waylines.wpml", "wpml:executeHeight"))
    assert flown == list(places("wpmz/template.kml", "wpml:height"))
    return flown


def geojson(path):
    (line,) = json.loads(path.read_text())["features"]
    pairs = zip(line["geometry"]["coordinates"], line["properties"]["above_launch_m"], strict=True)
    return [[lat, lon, height_m] for (lon, lat), height_m in pairs]


file = Path(sys.argv[1])
read = {reader.__name__: reader for reader in (waypoints, plan, kmz, geojson)}[file.suffix[1:]]
print(json.dumps(read(file)))
