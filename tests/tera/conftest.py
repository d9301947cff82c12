import warnings

import pytest

from cellogene_widgets import tera

from .studies import simulated


@pytest.fixture(autouse=True)
def strict_about_arithmetic():
    warnings.simplefilter("error", RuntimeWarning)
    warnings.simplefilter("ignore", tera.Note)


@pytest.fixture
def study():
    return simulated()
