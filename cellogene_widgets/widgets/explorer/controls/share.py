"""Taking the explorer away: its link, and the Python that makes it."""

from ...framework import share
from ...framework.share import Browser as Browser
from ..part import Part


class Share(share.Share, Part):
    """Copies the page as a link or as Python. Under Voilà it keeps the page's state in the URL."""
