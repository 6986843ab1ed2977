"""Figures to text, pages and trace files."""
