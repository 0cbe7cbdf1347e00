"""An autopilot between two serial ports at 57600 baud, replaying a MAVLink log with pymavlink."""

import os
import pty
import queue
import threading
import time
import tty
from collections.abc import Callable
from pathlib import Path
from typing import Any

os.environ["MAVLINK20"] = "1"
from pymavlink import mavutil

BYTES_PER_S = 5760


def open_station() -> Any:
    """The pilot's ground station, on a free port."""
    return mavutil.mavlink_connection("udpin:127.0.0.1:0", source_system=255)


def in_background(work: Callable[[], None]) -> None:
    threading.Thread(target=work, daemon=True).start()


class SerialPort:
    """A pty passes bytes at once, so each message is held for its time on the wire."""

    def __init__(self) -> None:
        self.near, far = pty.openpty()
        tty.setraw(far)
        self.path = os.ttyname(far)
        self.outgoing: queue.Queue[bytes] = queue.Queue()
        in_background(self.write)

    def write(self) -> None:
        free_s = 0.0
        while message := self.outgoing.get():
            free_s = max(free_s, time.monotonic() - 0.005) + len(message) / BYTES_PER_S
            time.sleep(max(0, free_s - time.monotonic()))
            os.write(self.near, message)

    def listen(self, take: Callable[[Any], None]) -> None:
        parser = mavutil.mavlink.MAVLink(None)
        parser.robust_parsing = True
        while data := os.read(self.near, 4096):
            time.sleep(len(data) / BYTES_PER_S)
            for message in parser.parse_buffer(data) or []:
                take(message)


class Autopilot:
    """It sends the logged vehicle's messages to both ports, and forwards between them."""

    def __init__(self, log: Path) -> None:
        self.companion, self.radio = SerialPort(), SerialPort()
        self.commands: set[int] = set()
        self.track: list[tuple[float, float]] = []
        self.companion_sent: list[tuple[float, int]] = []
        self.log = mavutil.mavlink_connection(str(log))

    def start(self) -> None:
        in_background(self.replay)
        in_background(lambda: self.companion.listen(self.from_companion))
        in_background(
            lambda: self.radio.listen(lambda packet: self.forward(packet, self.companion))
        )

    def forward(self, message: Any, to: SerialPort) -> None:
        if message.get_type() != "BAD_DATA":
            to.outgoing.put(bytes(message.get_msgbuf()))

    def from_companion(self, message: Any) -> None:
        self.companion_sent.append((time.monotonic(), len(message.get_msgbuf())))
        if message.get_type() == "COMMAND_LONG":
            self.commands.add(message.command)
        else:
            self.forward(message, self.radio)

    def replay(self) -> None:
        ahead_s = None
        while message := self.log.recv_msg():
            if message.get_type() == "BAD_DATA" or message.get_srcSystem() >= 254:
                continue
            ahead_s = ahead_s or time.monotonic() - message._timestamp
            time.sleep(max(0, message._timestamp + ahead_s - time.monotonic()))
            for port in (self.companion, self.radio):
                # As a real one does, it thins its own streams when a port falls behind.
                if port.outgoing.qsize() < 30:
                    self.forward(message, port)
            if message.get_type() == "GLOBAL_POSITION_INT":
                self.track.append((message.lat / 1e7, message.lon / 1e7))
