import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("checks")

# `pytest --hypothesis-profile=thorough` draws new examples, and many more.
settings.register_profile(
    "quick",
    max_examples=300,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile("thorough", settings.get_profile("quick"), max_examples=10_000, derandomize=False)
settings.load_profile("quick")
