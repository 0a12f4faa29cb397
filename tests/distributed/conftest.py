import logging

import dask
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import workbench as wb


@pytest.fixture(scope="package")
def workers():
    """A client of two loopback worker processes. It is not the default client."""
    cluster_options = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "silence_logs": logging.CRITICAL,
    }
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **cluster_options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(autouse=True)
def small_partitions():
    """Split 1,000 rows into several partitions. Without a client they run in this process."""
    with dask.config.set({"workbench.part-rows": 400}):
        yield


@pytest.fixture(scope="package")
def labelled_people():
    return wb.datasets.people(1100, seed=3)


@pytest.fixture
def people(labelled_people):
    """Return a table with identical rows, blank rows and non-positional index labels."""
    table = labelled_people.drop(columns="entity")
    table = pd.concat([table, table[:60], table[:5], table[:3].map(lambda _: None)]).astype("str")
    return table.set_axis(np.arange(len(table)) * 3 + 7)


@pytest.fixture
def assert_same_clusters():
    def assert_equal_partitions(actual, expected):
        assert actual.index.equals(expected.index)
        assert np.array_equal(pd.factorize(actual)[0], pd.factorize(expected)[0])
        assert 1 < actual.nunique() < len(actual)

    return assert_equal_partitions
