"""Rewrites a linked ELF so that chosen functions are timed. docs/instrument.md has the method."""
