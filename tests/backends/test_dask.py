import os
import signal

import numpy as np
import pytest
from sklearn.base import clone

import echocast as ec

da = pytest.importorskip("dask.array")
distributed = pytest.importorskip("distributed")

ESN = ec.ESN(30, leaking_rate=0.5, ridge_alpha=1e-2)


@pytest.mark.parametrize(
    "model",
    [
        ESN,
        ec.NGRC(k=3, s=40, ridge_alpha=0.1),
        ec.NGRC(k=1, ridge_alpha=1e-12),
        ec.ESN(30, 0.9, None, 1e-4, ridge_alpha=100, washout=5),
    ],
    ids=["ESN", "delays", "QR", "never forgets"],
)
@pytest.mark.parametrize("target", ["none", "next", "other"])
def test_fit_and_lazy_predict_equal_the_local_ones(lorenz, model, target):
    X, later = lorenz[:6000], lorenz[6000:7000]
    y = {"none": None, "next": lorenz[1:6001], "other": X[:, 0] * X[:, 2] / 30}[target]
    chunks = ((1, 30, 2000, 7, 0, 1962, 2000), (2, 1))
    local, spread = clone(model).fit(X, y), clone(model).fit(da.from_array(X, chunks), y)
    lazy = spread.predict(da.from_array(later, (333, 3)))
    assert isinstance(lazy, da.Array)
    np.testing.assert_allclose(lazy.compute(), local.predict(later), rtol=0, atol=1e-8)
    np.testing.assert_allclose(spread.forecast(3), local.forecast(3), rtol=0, atol=1e-8)
    np.testing.assert_allclose(
        spread.predict(X[:200])[100:], local.predict(X[:200])[100:], atol=1e-7
    )


def test_a_seam_that_fails_is_redone():
    x = np.zeros(3000)
    x[[10, 1700]] = 1, -1
    latch = ec.ESN(
        W=[[2.0]], W_in=[[50.0]], bias=[0.0], ridge_alpha=1e-3, washout=0, input_stats=(0, 1)
    )
    y = np.sign(np.cumsum(x) - 0.5)
    model = clone(latch).fit(da.from_array(x, 500), y)
    np.testing.assert_allclose(
        model.predict(da.from_array(-x, 500)), latch.fit(x, y).predict(-x), atol=1e-8
    )


def test_exog_tuning_and_bad_rows(lorenz):
    x, drive = lorenz[:3000, 0], lorenz[:3005, 1]
    spread = ec.ESN(20).fit(da.from_array(x, 700), exog=drive[:3000])
    assert spread.ridge_alpha_ == ec.ESN(20).fit(x, exog=drive[:3000]).ridge_alpha_
    np.testing.assert_allclose(
        spread.forecast(5, exog=drive[3000:]), lorenz[3000:3005, 0], atol=0.01
    )
    with pytest.raises(ValueError, match="NaN at row 2345, column 0"):
        spread.fit(da.from_array(np.where(np.arange(3000) == 2345, np.nan, x), 700))


def test_a_cluster_survives_a_worker_that_is_killed_midway(lorenz, tmp_path):
    def read(block, block_id=None):
        # The first reading of a chunk is for the summary, and the second for the fit.
        if block_id[0] == 5:
            with open(tmp_path / "reads", "a") as log:
                log.write("x")
                if log.tell() == 2:
                    log.flush()
                    os.kill(os.getpid(), signal.SIGKILL)
        return block

    rows = da.from_array(lorenz, (4000, 3)).map_blocks(read, meta=lorenz[:0])
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster),
    ):
        model = clone(ESN).fit(rows)
    assert len((tmp_path / "reads").read_text()) > 2
    np.testing.assert_allclose(
        model.predict(lorenz[:500]), clone(ESN).fit(lorenz).predict(lorenz[:500]), rtol=0, atol=1e-8
    )
