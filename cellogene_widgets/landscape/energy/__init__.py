"""CELLoGeNe's dynamics: a marble that rolls on the energy of the rules."""
