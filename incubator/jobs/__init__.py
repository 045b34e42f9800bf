"""What each command does, with no terminal. Every job has one shape, and `runner` runs them all:

settings ─▶ sources ─▶ work, in ordered steps ─▶ sinks
"""
