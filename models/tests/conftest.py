import os
import tempfile

# Before Ultralytics is imported: no network, no installs, and no settings in the home folder.
os.environ |= {
    "YOLO_OFFLINE": "1",
    "YOLO_AUTOINSTALL": "0",
    "YOLOv5_AUTOINSTALL": "false",
    "YOLO_CONFIG_DIR": tempfile.mkdtemp(),
    "YOLOV5_CONFIG_DIR": tempfile.mkdtemp(),
}


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: only `make test-slow` runs it")
