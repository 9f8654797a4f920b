"""Distribution of work over processes or a Dask cluster, through `concurrent.futures`."""


class ClusterLostError(Exception):
    """The scheduler or all its workers are unreachable. The whole run ends with the verdict "unknown"."""
