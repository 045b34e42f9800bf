"""Text in and bytes out, for patterns, rule files and the compile cache alike."""
