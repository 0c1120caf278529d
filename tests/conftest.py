import matplotlib.pyplot as plt
import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True, scope="session")
def one_thread():
    """Tests run side by side, so a pool of threads in each would only make them wait."""
    with threadpool_limits(1):
        yield


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")
