import pytest
from serial.tools import list_ports
from serial.tools.list_ports_common import ListPortInfo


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
