"""The project's two promises to the users of a release.

What they stored opens whole. `files/` was written by released code, and is never written again.
recorded.json has what was put in each file. A release that writes a new kind of file adds one.

What the released docs show keeps working. A change that fails one of these tests breaks a user's
program, so it needs a gain for users and an upgrade step in CHANGELOG.md. Nothing else is pinned:
not the wording or layout of text for people, nor a picture's pixels, nor any name outside
`incubator.__all__`.
"""
