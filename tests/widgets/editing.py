"""What the tests of the pages Edit and Find the logic share."""

import cellogene_widgets as cg
from cellogene_widgets.widgets.explorer import link


def upload(card, name, table):
    """Give a card's upload button a table, and wait for what follows."""
    card.upload.act({name: table.to_csv().encode()})
    assert card.state.wait(60)


def reopened(state, python=True):
    """Return new states, made from this one's link and from its Python."""
    settings, positions = link.parse(link.encode(state.settings, state.positions))
    states = [cg.widgets.ExplorerState(cg.cases.toy())]
    states[0].resume(settings, None)
    states[0].place(positions)
    if python:
        names = {}
        exec(state.python(), names)
        states.append(names["page"].state)
    return states
