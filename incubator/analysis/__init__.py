"""Settling, periods, censuses and soup searches. Settling is always proved by comparing cells."""

from incubator.analysis.report import Analysis, analyze

__all__ = ["Analysis", "analyze"]
