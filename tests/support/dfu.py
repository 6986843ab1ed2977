"""Puts a stand-in for dfu-util on PATH, with a board behind it."""

import json
import os
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path


def listed(alt, memory_map, usb_id="0483:df11"):
    return (
        f'Found DFU: [{usb_id}] ver=0200, devnum=7, cfg=1, intf=0, path="1-4", alt={alt}, '
        f'name="{memory_map}", serial="200364500000"\n'
    )


ROM = listed(1, "@Option Bytes   /0x5200201C/01*128 e") + listed(
    0, "@Internal Flash   /0x08000000/16*128Kg"
)
DAISY_BOOTLOADER = listed(0, "@Flash /0x90000000/64*4Kg/0x90040000/60*64Kg/0x90400000/60*64Kg")
NOTHING = ""
FORBIDDEN = "dfu-util: Cannot open DFU device 0483:df11 found on devnum 7 (LIBUSB_ERROR_ACCESS)"
NO_USB = "unable to initialize libusb: LIBUSB_ERROR_OTHER"


@dataclass(frozen=True)
class Board:
    state_file: Path

    def downloads(self):
        state = json.loads(self.state_file.read_text())
        return [(address, bytes.fromhex(data)) for address, data in state["downloads"]]

    def left_dfu_mode(self):
        return json.loads(self.state_file.read_text())["left"]


def install(tmp_path, monkeypatch, device=ROM, *, earlier=(), fault=None, answers_leave=False):
    """The first listings show `earlier`, and the rest `device`. A `fault` fails the download."""
    folder = tmp_path / "dfu-util stand-in"
    folder.mkdir()
    script = Path(__file__).with_name("dfu_util.py")
    command = shlex.join([sys.executable, "-IS", str(script), str(folder)])
    program = folder / "dfu-util"
    program.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    program.chmod(0o755)
    board = Board(folder / "state.json")
    setup = {"device": device, "earlier": earlier, "fault": fault, "answers_leave": answers_leave}
    board.state_file.write_text(json.dumps(setup | {"downloads": [], "left": False}))
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
    return board
