"""A wheel or an sdist must hold the corpus, and neither require nor ship DataHub's SDK."""

import email
import io
import re
import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

_PACKAGES = ("streamt_datahub", "streamt_conformance")
_SDK_IMPORT = re.compile(rb"^\s*(from|import)\s+datahub\b", re.MULTILINE)


def archive_problems(archive: Path, corpus: Path) -> list[str]:
    files = _read(archive)
    problems = [*_requirements(files), *_contents(files, is_wheel=archive.suffix == ".whl")]
    problems += _corpus_problems(files, corpus)
    return [f"{archive.name}: {problem}" for problem in problems]


def _read(archive: Path) -> dict[PurePosixPath, bytes]:
    if archive.suffix == ".whl":
        with zipfile.ZipFile(archive) as wheel:
            return {PurePosixPath(name): wheel.read(name) for name in wheel.namelist()}
    with tarfile.open(archive) as sdist:
        streams = ((member.name, sdist.extractfile(member)) for member in sdist)
        return {PurePosixPath(name): stream.read() for name, stream in streams if stream}


def _requirements(files: dict[PurePosixPath, bytes]) -> Iterator[str]:
    names = [p for p in files if p.name in ("METADATA", "PKG-INFO") and len(p.parts) == 2]
    if not names:
        yield "has no metadata"
    for name in names:
        for requirement in email.message_from_bytes(files[name]).get_all("Requires-Dist", []):
            if re.match(r"(acryl|datahub)", requirement, re.IGNORECASE):
                yield f"requires {requirement}"


def _corpus_problems(files: dict[PurePosixPath, bytes], corpus: Path) -> Iterator[str]:
    content = next((files[path] for path in files if path.name == "corpus.zip"), None)
    if content is None:
        yield "has no corpus.zip"
        return
    with zipfile.ZipFile(io.BytesIO(content)) as packed:
        shipped = {name: packed.read(name) for name in packed.namelist()}
    paths = (path for path in corpus.rglob("*") if path.is_file())
    ours = {path.relative_to(corpus).as_posix(): path.read_bytes() for path in paths}
    for name in sorted({name for name, _ in shipped.items() ^ ours.items()}):
        yield f"corpus.zip differs from the corpus in {name}"


def _contents(files: dict[PurePosixPath, bytes], *, is_wheel: bool) -> Iterator[str]:
    for path, content in files.items():
        ours = any(package in path.parts for package in _PACKAGES)
        # Our own folder of that name writes DataHub's formats.
        parts = str(path).replace("streamt_datahub/datahub/", "").split("/")
        if any(part == "datahub" or part.startswith("acryl") for part in parts):
            yield f"ships {path}"
        elif is_wheel and not ours and not path.parts[0].endswith(".dist-info"):
            yield f"installs {path}, which is outside our packages"
        elif ours and path.suffix == ".py" and _SDK_IMPORT.search(content):
            yield f"{path} imports the SDK"
