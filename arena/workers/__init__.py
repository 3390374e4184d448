"""Workers: the processes that play heats, on this machine's cores or on a Dask cluster.

Read `worker.py` first. A `Worker` starts a process that runs `main.py`, sends it heats, and receives game records.
`messages.py` defines what passes between the two. `pool.py` gives a tournament one slot for each heat that can be
played at once.

On a cluster, each thread of a Dask worker looks after one such process (`remote.py`). `cluster.py` is the pool for a
cluster. It connects with `dask_client.py`, and sends bots and games as the archives of `bundles.py`. `admission.py`
decides which Dask workers may play, by comparing their software (`identity.py`) and watching their heartbeats
(`members.py`).

`nodes.py` runs Dask's scheduler and workers. `key.py` has the TLS key that they share, and `addresses.py` detects
connections that would be unprotected.
"""
