"""Usage: read_exports.py FILE

Prints a .gpx, .cot or .csv file's alerts as JSON lines of lat, lon and text.
"""

import csv
import json
import re
import sys
from datetime import datetime
from xml.etree import ElementTree

import gpxpy


def check_event(event):
    """These are the rules of MITRE's Event-PUBLIC.xsd, which is not ours to ship."""
    assert event.tag == "event" and [part.tag for part in event] == ["point", "detail"]
    assert set(event.attrib) == {"version", "uid", "type", "how", "time", "start", "stale"}
    assert float(event.get("version")) >= 2 and re.fullmatch(r"\w-\w", event.get("how"))
    assert re.fullmatch(r"\w+(-\w+)*(;[^;]*)?", event.get("type"))
    time, start, stale = (datetime.fromisoformat(event.get(k)) for k in ("time", "start", "stale"))
    assert time.tzinfo and stale > start
    point = event[0].attrib
    assert set(point) == {"lat", "lon", "hae", "ce", "le"}
    assert all(re.fullmatch(r"-?\d+(\.\d+)?", number) for number in point.values())
    assert abs(float(point["lat"])) <= 90 and abs(float(point["lon"])) <= 180


with open(sys.argv[1], encoding="utf-8", newline="") as file:
    if file.name.endswith(".gpx"):
        rows = [(w.latitude, w.longitude, w.description) for w in gpxpy.parse(file).waypoints]
    elif file.name.endswith(".cot"):
        events = [ElementTree.fromstring(line) for line in file]
        for event in events:
            check_event(event)
        assert len({event.get("uid") for event in events}) == len(events)
        rows = [(e[0].get("lat"), e[0].get("lon"), e.findtext("detail/remarks")) for e in events]
    else:
        rows = [(row["lat"], row["lon"], json.dumps(row)) for row in csv.DictReader(file)]
for lat, lon, text in rows:
    print(json.dumps({"lat": float(lat or 0), "lon": float(lon or 0), "text": text}))
