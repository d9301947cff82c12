"""Motifs, and how strongly each binds each region."""
