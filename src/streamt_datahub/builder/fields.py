"""States a job's column lineage in the keys of dataJobInputOutput."""

from streamt_datahub.base.diagnostic import Diagnostic
from streamt_datahub.builder.patches import Json
from streamt_datahub.builder.urns import field_urn
from streamt_datahub.catalog import Process
from streamt_datahub.details import JobColumns


def column_keys(job: str, columns: JobColumns, urn_of: dict[str, str]) -> Json | None:
    """None if the SQL was not understood, or two of its columns would share a URN."""
    read = {column: field_urn(urn_of[column.dataset], column.column) for column in columns.reads}
    written = {field_urn(urn_of[job], name): origins for name, origins in columns.outputs.items()}
    read_urns = set(read.values())
    is_exact = len(written) == len(columns.outputs) and len(read_urns) == len(read)
    if columns.state == "unknown" or not is_exact:
        return None
    output_urns = sorted(written)
    edges = [
        {
            "confidenceScore": 1.0,
            "downstreamType": "FIELD",
            "downstreams": [urn],
            "upstreamType": "FIELD_SET",
            "upstreams": sorted([read[origin] for origin in written[urn]]),
        }
        for urn in output_urns
        if written[urn]  # An entry with an empty side makes the server skip the rest.
    ]
    return {
        "fineGrainedLineages": edges,
        "inputDatasetFields": sorted(read_urns),
        "outputDatasetFields": output_urns,
    }


def unknown_columns(job: Process, columns: JobColumns) -> Diagnostic:
    message = (
        f"the job has no column lineage: {columns.cause or 'DataHub encodes two columns alike'}; "
        "column_lineage: false in datahub.yml leaves it out for every job"
    )
    return Diagnostic(job.location, "W901_COLUMN_LINEAGE_UNKNOWN", message, (job.place,))
