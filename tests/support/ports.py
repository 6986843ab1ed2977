"""Serial ports that are pseudo-terminals, as fixtures."""

import os
import time

import pytest
from serial.tools import list_ports
from serial.tools.list_ports_common import ListPortInfo


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


class Listing(list):
    """What pyserial is told that the system has."""

    def add(self, name, usb_id=(0x0483, 0x5740), serial_number="A1", interface="1.0"):
        port = ListPortInfo(str(name))
        if usb_id:
            port.vid, port.pid = usb_id
            port.description, port.serial_number = "Daisy Seed", serial_number
            port.location = f"1-{len(self)}:{interface}"
        self.append(port)
        return port


@pytest.fixture
def listing(monkeypatch):
    ports = Listing()
    monkeypatch.setattr(list_ports, "comports", lambda: list(ports))
    return ports


class Device:
    """The far end of a port. Its name is a link, so that no other program can inherit it."""

    def __init__(self, path):
        self._master, self._slave = os.openpty()
        self.terminal = os.ttyname(self._slave)
        self.name = str(path)
        path.symlink_to(self.terminal)

    def send(self, data):
        while data:
            data = data[os.write(self._master, data) :]

    def unplug(self):
        if self._master is not None:
            os.unlink(self.name)  # noqa: PTH108
            os.close(self._master)
            os.close(self._slave)
            self._master = None


@pytest.fixture
def plug_port(tmp_path):
    devices = []

    def plug(name="ttyACM0"):
        devices.append(Device(tmp_path / name))
        return devices[-1]

    yield plug
    for device in devices:
        device.unplug()
