"""The networks that the tests of tissues share."""

from hypothesis import strategies as st

import cellogene_widgets as cg
from cellogene_widgets import tissue

NET = cg.cases.tissue()
networks = st.builds(
    tissue.random_network,
    st.integers(3, 5),
    st.integers(1, 3),
    st.sampled_from([0.2, 0.5, 0.8]),
    st.integers(0, 999),
)
