"""What the tests share: builders, emulators and stand-ins."""
