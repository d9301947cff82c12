"""The old home of `network`."""

from .results import network as network
