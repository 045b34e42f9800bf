"""What becomes of a pattern, and of many. Every verdict of settling rests on comparing cells."""

from incubator.analysis.report import Analysis, analyze

__all__ = ["Analysis", "analyze"]
