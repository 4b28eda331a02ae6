#!/usr/bin/env bash
# datahub.sh review BRANCH   in a pull request: writes out/comment.md, and fails on what breaks
# datahub.sh ingest COMMIT   after the merge: COMMIT is the one that was ingested last
# FORCE=1 allows retiring a whole project, or most of its jobs.
set -euo pipefail
shopt -s nullglob
[[ $# = 2 && $1 =~ ^(review|ingest)$ ]] || { echo "Give review BRANCH or ingest COMMIT." >&2; exit 2; }
[ "${FORCE-}" = 1 ] || unset FORCE
cd "$(dirname "$0")/.."
base=$(git merge-base "$2" HEAD)
rm -rf out && mkdir -p out/old out/retire && echo '[]' > out/none.json

# Every project has a committed file, every file has a project, and none is stale.
for name in $(basename -a projects/*/ catalogs/*.json | sed 's/\.json$//' | sort -u); do
  streamt datahub build -p "projects/$name" --output-file "catalogs/$name.json" --check ||
    { echo "That is about projects/$name and catalogs/$name.json." >&2; exit 1; }
done
for file in $(git ls-tree --name-only "$base" catalogs/ | grep '\.json$'); do
  git show "$base:./$file" > "out/old/${file##*/}"
done

failed=0
for name in $(basename -a out/old/*.json catalogs/*.json | sort -u); do
  old=out/old/$name new=catalogs/$name
  [ -f "$old" ] || old=out/none.json # a new project
  [ -f "$new" ] || new=out/none.json # a deleted one
  cmp -s "$old" "$new" && continue
  streamt datahub retire "$old" "$new" --output-file "out/retire/$name" ${FORCE:+--force} || failed=1
  if [ "$1" = review ]; then
    streamt datahub diff "$old" "$new" catalogs/*.json --format markdown --fail-on breaking \
      >> out/comment.md || failed=1
  fi
done
streamt datahub check catalogs/*.json --strict || failed=1

if [ "$1" = ingest ] && [ $failed = 0 ]; then
  for file in out/retire/*.json catalogs/*.json; do
    [ "$(head -c 2 "$file")" = '[]' ] || FILE=$file datahub ingest run -c ci/ingest.yml
  done
fi
exit $failed
