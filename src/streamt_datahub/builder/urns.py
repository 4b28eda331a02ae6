"""The URNs that only a build has, from the renderer's encoder."""

from streamt_datahub.builder.settings import LabelKind
from streamt_datahub.mcp.urns import encode, encode_bare_id, within

# In UTF-16 code units, from DataHub's schemas. Their 20 for a user would refuse most e-mail
# addresses, and the server does not enforce it.
_LABEL_LIMITS = {"tag": 200, "corpGroup": 128, "corpuser": 200}
_DASHBOARD_ID_LIMIT = 200


def label_urn(kind: LabelKind, label: str) -> str:
    return f"urn:li:{kind}:{within(_LABEL_LIMITS[kind], encode_bare_id(label))}"


def dashboard_urn(catalog_id: str, fabric: str, name: str) -> str:
    note = ", catalog ID and fabric included"
    dashboard_id = within(_DASHBOARD_ID_LIMIT, encode(f"{catalog_id}.{fabric}.{name}"), note)
    return f"urn:li:dashboard:(streamt,{dashboard_id})"


def field_urn(dataset_urn: str, column: str) -> str:
    return f"urn:li:schemaField:({dataset_urn},{encode(column)})"
