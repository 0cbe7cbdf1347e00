#!/bin/sh
# Usage: sarspot ground --events - | alerts-to-mqtt.sh [MOSQUITTO_PUB'S OPTIONS]
# Publishes each alert, and each change of its pin, as JSON under sarspot/alerts.
jq --compact-output --unbuffered 'select(.event == "alert") | {title, lat, lon, radius_m}' |
  mosquitto_pub --topic sarspot/alerts --qos 1 --stdin-line "$@"
