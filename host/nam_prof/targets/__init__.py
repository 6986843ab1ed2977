"""Serial ports, probes, QEMU and DFU: the only users of pyserial and pyocd."""
