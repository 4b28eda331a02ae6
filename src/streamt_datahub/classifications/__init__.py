"""Carries each column's class along the edges of several Pipelines.

The highest class wins, and unmasked data wins over masked. The model that writes a column may lower
its class by declaring one. Every other declaration can only raise it.
"""

from streamt_datahub.classifications.arrivals import ANY, Arrival, Held, exposure_of, rank_of
from streamt_datahub.classifications.declared import (
    classified_inputs,
    declared_classes,
    direct_classes,
    in_other_row,
    passed_on_fields,
)
from streamt_datahub.classifications.steps import narrowed, received
from streamt_datahub.classifications.walk import Followed, Lowering, classify, follow

__all__ = [
    "ANY",
    "Arrival",
    "Followed",
    "Held",
    "Lowering",
    "classified_inputs",
    "classify",
    "declared_classes",
    "direct_classes",
    "exposure_of",
    "follow",
    "in_other_row",
    "narrowed",
    "passed_on_fields",
    "rank_of",
    "received",
]
