"""Measures `publish` against the stand-in: its requests, its proposals and its time."""

from collections.abc import Iterator

from oracle.standin.catalog import Catalog
from oracle.standin.server import serving
from tools.measure import synthetic
from tools.measure.timing import STREAMT, Bench, Row


def measure(bench: Bench) -> Iterator[Row]:
    """The time includes that of the stand-in, which is no measure of a real server's."""
    models, folder = bench.size(10_000), bench.scratch / "publish"
    synthetic.write_project(folder, models, for_build=True)
    with serving(Catalog()) as stand_in:
        # The scratch folder as HOME keeps the user's ~/.datahubenv out of it.
        command = ["env", f"HOME={bench.scratch}", str(STREAMT), "datahub", "publish", str(folder)]

        def publish(task: str, floor: str, own_urns: tuple[str, ...] | None) -> Row:
            stand_in.requests.clear()
            cost = bench.run_once([*command, "--server", stand_in.url])
            sent = [each for request in stand_in.requests for each in request.proposals]
            records = [each for each in sent if each["entityType"] == "platformResource"]
            urns = {each["entityUrn"] for each in sent if each["entityType"] != "platformResource"}
            counts = f"requests: {len(stand_in.requests):,}, proposals: {len(sent):,}"
            if records:
                counts += f", record: {len(records[-1]['aspect']['value']) / 1000:,.0f} kB"
            holds = (
                urns == set(own_urns) and bool(records) == bool(urns)
                if own_urns is not None
                else bool(urns)
            )
            return Row(f"Publish {models:,} models: {task}", cost, None, counts, floor, holds)

        yield publish("the first time", "", None)
        yield publish("no change", "writes nothing", ())
        file = folder / "stream_project.yml"
        # The first model's filter gains a column, which its job reads and its topics so have.
        file.write_text(file.read_text().replace("amount > 0", "amount > 0 AND paid", 1))
        job = "urn:li:dataJob:(urn:li:dataFlow:(streamt,bench,PROD),model_0)"
        topics = "kafka,main.shop.raw_0.v1", "conduktor,edge.model_0"
        urns = job, *(f"urn:li:dataset:(urn:li:dataPlatform:{each},PROD)" for each in topics)
        yield publish("one changed model", "sends only that model's proposals", urns)
