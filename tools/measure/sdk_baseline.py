"""The benchmark's baseline: DataHub's SDK builds and writes the proposals of one of our files.

It runs in the SDK's environment. Its input is a table of ready facts, so it reads no YAML, infers
nothing and validates nothing. Only a job's column edges are worked out, by DataHub's SQL parser.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from datahub.emitter.mce_builder import (
    make_dataset_urn_with_platform_instance,
    make_schema_field_urn,
)
from datahub.emitter.mcp import MetadataChangeProposalWrapper
from datahub.ingestion.sink.file import write_metadata_file
from datahub.metadata import schema_classes as aspects
from datahub.metadata import urns

Facts = dict[str, Any]


def _upsert(urn: str, aspect: Any) -> Any:
    return MetadataChangeProposalWrapper(entityUrn=urn, aspect=aspect)


def _proposals(facts: Facts) -> Iterator[Any]:
    flow_id, name, description, fabric, custom = facts["flow"]
    flow, is_build = str(urns.DataFlowUrn("streamt", flow_id, fabric)), bool(custom)
    yield _upsert(
        flow, aspects.DataFlowInfoClass(name, custom, description=description, env=fabric)
    )
    if is_build:
        yield _upsert(flow, aspects.StatusClass(removed=False))
    for tag in facts["tags"]:
        yield _upsert(str(urns.TagUrn(tag)), aspects.TagKeyClass(tag))

    for urn, aspect_name, aspect in facts["others"]:
        yield _upsert(urn, aspects.ASPECT_NAME_MAP[aspect_name].from_obj(aspect))

    datasets = []
    for dataset in facts["datasets"]:
        platform, instance = dataset["platform"], dataset.get("instance")
        urn = make_dataset_urn_with_platform_instance(platform, dataset["topic"], instance, fabric)
        datasets.append(urn)
        if not is_build:
            yield _upsert(urn, aspects.DatasetPropertiesClass(**dataset["properties"]))
        if instance:
            platform_urn = str(urns.DataPlatformUrn(platform))
            instance_urn = str(urns.DataPlatformInstanceUrn(platform_urn, instance))
            yield _upsert(urn, aspects.DataPlatformInstanceClass(platform_urn, instance_urn))
        if is_build:
            yield _upsert(urn, urns.DatasetUrn.from_string(urn).to_key_aspect())
            yield from _patches("dataset", urn, flow, dataset)

    for job in facts["jobs"]:
        urn = str(urns.DataJobUrn(flow, job["info"]["name"]))
        yield _upsert(urn, aspects.DataJobInfoClass(**job["info"], flowUrn=flow, env=fabric))
        inputs, outputs = ([datasets[number] for number in side] for side in job["edges"])
        lineage = aspects.DataJobInputOutputClass(
            inputDatasets=[],
            outputDatasets=[],
            inputDatasetEdges=[aspects.EdgeClass(destinationUrn=each) for each in inputs],
            outputDatasetEdges=[aspects.EdgeClass(destinationUrn=each) for each in outputs],
        )
        if "sql" in job:
            _add_columns(lineage, job, inputs, outputs[0], fabric)
        elif "lineage" in job:
            lineage = aspects.DataJobInputOutputClass.from_obj(job["lineage"])
        yield _upsert(urn, lineage)
        if is_build:
            yield from _patches("dataJob", urn, flow, job)
            yield _upsert(urn, aspects.StatusClass(removed=False))
            yield _upsert(urn, aspects.SubTypesClass(job["subtypes"]))


def _patches(entity_type: str, urn: str, flow: str, entity: Facts) -> Iterator[Any]:
    from datahub.specific.dataset import DatasetPatchBuilder

    if values := entity.get("patched"):
        builder = DatasetPatchBuilder(urn).set_description(values.pop("description"))
        for key, value in values.items():
            builder.add_custom_property(key, value)
        yield from builder.build()
    by = aspects.MetadataAttributionClass(0, "urn:li:corpuser:__ingestion", flow)
    if "tags" in entity:
        tags = {
            tag: _entry(aspects.TagAssociationClass(tag, attribution=by)) for tag in entity["tags"]
        }
        yield _slot(entity_type, urn, "globalTags", ("tags", flow), ["tag"], tags)
    if "owners" in entity:
        role = aspects.OwnershipTypeClass.TECHNICAL_OWNER
        owners = {
            owner: {role: {"": _entry(aspects.OwnerClass(owner, role, attribution=by))}}
            for owner in entity["owners"]
        }
        yield _slot(
            entity_type, urn, "ownership", ("owners", flow), ["owner", "type", "typeUrn"], owners
        )


def _entry(association: Any) -> Any:
    entry = association.to_obj()
    del entry["attribution"]["sourceDetail"]  # An empty default, which a build leaves out.
    return entry


def _slot(
    entity_type: str, urn: str, name: str, path: tuple[str, str], keys: list[str], value: Any
) -> Any:
    from datahub.emitter.mcp_patch_builder import GenericJsonPatch, _Patch

    keys_by_array = {path[0]: ["attribution\u241fsource", *keys]}
    patch = GenericJsonPatch(keys_by_array, [_Patch("add", path, value)], force_generic_patch=True)
    return aspects.MetadataChangeProposalClass(
        entity_type, "PATCH", entityUrn=urn, aspectName=name, aspect=patch.to_generic_aspect()
    )


def _add_columns(lineage: Any, job: Facts, inputs: list[str], output: str, fabric: str) -> None:
    """The parser gives no list of the columns that are read, so that one is a ready fact."""
    from datahub.sql_parsing.schema_resolver import SchemaResolver
    from datahub.sql_parsing.sqlglot_lineage import sqlglot_lineage

    # The SQL names its inputs t0, t1 and so on, and the parser is told their columns.
    resolver = SchemaResolver(platform="kafka", env=fabric)
    real_urns = {}
    for number, urn in enumerate(inputs):
        table_urn = str(urns.DatasetUrn("kafka", f"t{number}", fabric))
        resolver.add_raw_schema_info(table_urn, dict.fromkeys(job["reads"][number], "int"))
        real_urns[table_urn] = urn
    parsed = sqlglot_lineage(job["sql"], resolver, override_dialect="spark")
    origins = {
        make_schema_field_urn(output, each.downstream.column): sorted(
            make_schema_field_urn(real_urns[origin.table], origin.column)
            for origin in each.upstreams
        )
        for each in parsed.column_lineage
    }
    lineage.outputDatasetFields = sorted(origins)
    lineage.inputDatasetFields = sorted(
        make_schema_field_urn(urn, column)
        for urn, read in zip(inputs, job["reads"], strict=True)
        for column in read
    )
    copies = {
        make_schema_field_urn(output, each.downstream.column): "COPY"
        for each in parsed.column_lineage
        if each.logic.is_direct_copy
    }
    lineage.fineGrainedLineages = [
        aspects.FineGrainedLineageClass(
            "FIELD_SET", "FIELD", origins[field], [field], copies.get(field)
        )
        for field in sorted(origins)
    ]


if __name__ == "__main__":
    facts_file, output_file = map(Path, sys.argv[1:])
    write_metadata_file(output_file, list(_proposals(json.loads(facts_file.read_bytes()))))
