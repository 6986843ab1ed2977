"""Pure functions from measurements to figures."""
