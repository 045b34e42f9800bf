"""Patterns, and the ways to make and compose them."""

from incubator.pattern.pattern import Pattern, checked_pattern, frame, with_rule

__all__ = ["Pattern", "checked_pattern", "frame", "with_rule"]
