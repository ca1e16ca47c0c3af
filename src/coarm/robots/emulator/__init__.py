"""A stand-in for a UR controller on loopback, written from what the `ur_rtde` client sends and expects.

It interprets no URScript: it imitates the registers of the script that `ur_rtde` uploads.
"""
