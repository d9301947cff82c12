import warnings

import pytest
from threadpoolctl import threadpool_limits

from cellogene_widgets import tera

from .studies import simulated


@pytest.fixture(autouse=True, scope="module")
def one_blas_thread():
    """The fits here are small, and threads that wait for a busy core make them ten times slower."""
    with threadpool_limits(1, "blas"):
        yield


@pytest.fixture(autouse=True)
def strict_about_arithmetic():
    warnings.simplefilter("error", RuntimeWarning)
    warnings.simplefilter("ignore", tera.Note)


@pytest.fixture
def study():
    return simulated()
