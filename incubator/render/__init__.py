"""Patterns as pixels, for pictures, the terminal and the viewer alike."""
