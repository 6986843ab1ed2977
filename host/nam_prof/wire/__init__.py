"""Bytes to records: the only user of construct."""
