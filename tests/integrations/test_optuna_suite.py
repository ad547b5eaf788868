"""Optuna's own tests of a sampler with one objective."""

from functools import partial

import pytest

from bodiag.integrations.optuna import Sampler

cases = pytest.importorskip("optuna.testing.pytest_samplers", reason="older versions of Optuna do not ship them")


class TestSampler(cases.BasicSamplerTestCase, cases.RelativeSamplerTestCase, cases.SingleOnlySamplerTestCase):
    @pytest.fixture(params=["gp", "pso"])
    def sampler(self, request):
        return partial(Sampler, request.param)
