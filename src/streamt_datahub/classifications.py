"""Carries each column's class along the edges of several Pipelines."""

from collections.abc import Sequence

from streamt_datahub.model import Classified, DatasetId, Pipeline


def classify(pipelines: Sequence[Pipeline]) -> dict[DatasetId, dict[str, Classified]]:
    """What each dataset holds, by path. A dataset that holds no classified data is left out."""
    return {  # PENDING
        key: {path: Classified(level) for path, level in dataset.classifications.items()}
        for pipeline in pipelines
        for key, dataset in pipeline.datasets.items()
        if dataset.classifications
    }
