"""Run as a program, this answers as dfu-util 0.11 does, and records what it is sent."""

import argparse
import json
import sys
from pathlib import Path

IO_ERROR = 74


def fail(message):
    print(f"dfu-util: {message}", file=sys.stderr)
    sys.exit(IO_ERROR)


def main(folder, *arguments):
    parser = argparse.ArgumentParser()
    parser.add_argument("-l", "--list", action="store_true")
    for names in ("-d --device", "-a --alt", "-s --dfuse-address", "-D --download"):
        parser.add_argument(*names.split())
    options = parser.parse_args(arguments)
    state_file = Path(folder) / "state.json"
    state = json.loads(state_file.read_text())
    print("dfu-util 0.11\n\nPlease report bugs to http://sourceforge.net/p/dfu-util/tickets/\n")

    if options.list:
        listing = state["earlier"].pop(0) if state["earlier"] else state["device"]
        state_file.write_text(json.dumps(state))
        if "unable to initialize" in listing:
            fail(listing)
        print(listing, file=sys.stderr if listing.startswith("dfu-util: ") else sys.stdout)
        return

    print("dfu-util: Warning: Invalid DFU suffix signature", file=sys.stderr)
    if f"[{options.device.lstrip(',')}]" not in state["device"] or options.alt != "0":
        fail("No DFU capable USB device available")
    if state["fault"]:
        fail(state["fault"])
    address, _, modifier = options.dfuse_address.partition(":")
    state["downloads"].append([int(address, 0), Path(options.download).read_bytes().hex()])
    state["left"] = modifier == "leave"
    state_file.write_text(json.dumps(state))
    print("Download done.\nFile downloaded successfully")
    if state["left"] and not state["answers_leave"]:
        fail("Error during download get_status")


if __name__ == "__main__":
    main(*sys.argv[1:])
