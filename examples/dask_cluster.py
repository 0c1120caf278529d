"""Share a joint tail's phase diagram among the workers of a Dask cluster.

Usage: python examples/dask_cluster.py [FOLDER]

It needs `pip install "dask[distributed]"`. Any concurrent.futures.Executor serves as well.
"""

import sys
from pathlib import Path

from dask.distributed import Client, LocalCluster

import ergmsym as es

if __name__ == "__main__":
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
    # Everything listens on this machine alone, and there is no dashboard.
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", scheduler_kwargs=scheduler
        ) as cluster,
        Client(cluster) as client,
    ):
        diagram = es.tail(
            ["P3", "K3", "C4"],
            excess={"s3": 100},
            vary={"s1": (0, 10), "s2": (0, 40)},
            executor=client.get_executor(),
        )
    print(diagram)
    diagram.plot(folder / "phase-tail.png")
