"""What b23c68d released: its commands, its library and the files that it wrote.

A failure here means that a user's script or file has broken, so mend the code and leave the record
as it is. These tests import only `incubator.__all__`. `record.py` tells how the record was made.
"""
