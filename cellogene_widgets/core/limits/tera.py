"""The limits of TERA."""

MAX_COMPONENTS = 200
"""Of a fit. Each costs a pass over motif × motif numbers, in every split and every permutation."""

MAX_MOTIF_WIDTH = 100
"""In bases. Real motifs have under 40, so a longer one is most likely a misread file."""

MAX_BINDING_SCORE = 6
"""As −log10 p. Bounded tails give p = 0, and no fit on a few thousand sequences says more."""

MAX_CLUSTERED_GENES = 3000
"""Of a study's expression clusters, whose time and memory grow with the square of the number."""

MAX_TRACK_PEAKS = 200
"""At which a mark's reads are kept for display. All reads of all stages would not fit in memory."""

MAX_UPLOADED_BYTES = 2_000_000_000
"""Of all the files of one page, which lie on the server's disk until the page is closed."""
