"""Usage: wpml_rules.py FILE.kmz

Checks a route against the tables of DJI's WPML reference (Cloud API: template.kml, waylines.wpml
and common elements), and prints what it holds. DJI publishes no rules for DJI Fly, whose routes
have the same elements, with no payload and no route in the template.
"""

import json
import math
import sys
from itertools import pairwise
from zipfile import ZipFile

from defusedxml import ElementTree

SPACES = {"": "http://www.opengis.net/kml/2.2", "w": "http://www.dji.com/wpmz/1.0.2"}
FLY_DRONE = (68, 0)
# The Matrice 4 is newer than the tables, and has the ids of the routes that DJI Pilot 2 exports.
PAYLOADS = {
    (60, 0): {42, 43, 61, 82, 83},
    (89, 0): {42, 43, 61, 82, 83},
    (67, 0): {52},
    (67, 1): {53},
    (77, 0): {66},
    (77, 1): {67},
    (77, 2): {68},
    (99, 0): {88},
    (99, 1): {89},
}
LENSES = {"wide", "zoom", "ir", "narrow_band", "visable"}
CHOICES = {
    "flyToWaylineMode": {"safely", "pointToPoint"},
    "finishAction": {"goHome", "noAction", "autoLand", "gotoFirstWaypoint"},
    "exitOnRCLost": {"goContinue", "executeLostAction"},
    "executeRCLostAction": {"goBack", "landing", "hover"},
}
ROTATION = [
    f"gimbal{axis}Rotate{part}" for axis in ("Pitch", "Roll", "Yaw") for part in ("Enable", "Angle")
]
PARAMETERS = {
    "takePhoto": ["payloadPositionIndex", "fileSuffix", "useGlobalPayloadLensIndex"],
    "startRecord": ["payloadPositionIndex"],
    "stopRecord": ["payloadPositionIndex"],
    "hover": ["hoverTime"],
    "gimbalRotate": ["gimbalHeadingYawBase", "gimbalRotateMode", "gimbalRotateTime", *ROTATION],
    "gimbalEvenlyRotate": ["gimbalPitchRotateAngle", "payloadPositionIndex"],
}


def texts(holder, name):
    return [found.text for found in holder.iterfind(f".//w:{name}", SPACES)]


def number(holder, name):
    (text,) = texts(holder, name)
    return float(text)


def check_actions(folder, count):
    groups = folder.findall(".//w:actionGroup", SPACES)
    assert [number(group, "actionGroupId") for group in groups] == list(range(len(groups)))
    for group in groups:
        assert (
            0
            <= number(group, "actionGroupStartIndex")
            <= number(group, "actionGroupEndIndex")
            < count
        )
        assert (
            texts(group, "actionTriggerType") == ["reachPoint"]
            or number(group, "actionTriggerParam") > 0
        )
        for index, action in enumerate(group.iterfind("w:action", SPACES)):
            assert number(action, "actionId") == index
            assert all(
                texts(action, name) for name in PARAMETERS[texts(action, "actionActuatorFunc")[0]]
            )


def places(document, height):
    all_places = []
    for index, mark in enumerate(document.iterfind("Folder/Placemark", SPACES)):
        assert number(mark, "index") == index
        lon, lat = map(float, mark.find("Point/coordinates", SPACES).text.split(","))
        all_places.append([lat, lon, number(mark, height)])
    return all_places


def checked_route(path):
    template, route = (
        ElementTree.fromstring(ZipFile(path).read(f"wpmz/{name}")).find("Document", SPACES)
        for name in ("template.kml", "waylines.wpml")
    )
    drone = (number(route, "droneEnumValue"), number(route, "droneSubEnumValue"))
    flown = places(route, "executeHeight")
    assert 2 <= len(flown) <= (200 if drone == FLY_DRONE else 65535)
    for one, other in pairwise(flown):
        sizes_m = (111_000, 111_000 * math.cos(math.radians(one[0])), 1)
        assert (
            math.hypot(*(size * (a - b) for size, a, b in zip(sizes_m, one, other, strict=True)))
            > 0.45
        )
    for mark in route.iterfind("Folder/Placemark", SPACES):
        assert all(
            texts(mark, name)
            for name in ("waypointSpeed", "waypointHeadingPathMode", "waypointTurnMode")
        )
    assert texts(route, "executeHeightMode") == ["relativeToStartPoint"] and texts(
        route, "waylineId"
    )
    lenses = set()
    for document in (template, route):
        assert all(texts(document, name)[0] in allowed for name, allowed in CHOICES.items())
        assert 2 <= number(document, "globalRTHHeight") <= 1500
        for name in ("globalTransitionalSpeed", "autoFlightSpeed", "waypointSpeed"):
            assert all(1 <= float(speed) <= 15 for speed in texts(document, name))
        check_actions(document, len(flown))
        lenses.update(texts(document, "imageFormat"), texts(document, "payloadLensIndex"))
        if drone != FLY_DRONE:
            assert number(document, "payloadEnumValue") in PAYLOADS[drone]
            assert 1.2 <= number(document, "takeOffSecurityHeight") <= 1500
    assert all(set(names.split(",")) <= LENSES for names in lenses)
    assert places(template, "height") == ([] if drone == FLY_DRONE else flown)
    return {
        "ids": [*drone, *map(float, texts(route, "payloadEnumValue"))],
        "lenses": sorted(lenses),
        "actions": sorted(set(texts(route, "actionActuatorFunc"))),
        "speed": number(route, "autoFlightSpeed"),
        "pitches": sorted({float(angle) for angle in texts(route, "gimbalPitchRotateAngle")}),
        "places": flown,
    }


if __name__ == "__main__":
    print(json.dumps(checked_route(sys.argv[1])))
