#!/usr/bin/env bash
# Makes everything that is published in this folder, from the data sets in the folder $1.
set -euo pipefail
source=$(cd "$1" && pwd)
cd "$(dirname "$0")/.."
data=data/published

collection() { # NAME COMMAND...: run the command unless that collection is there already
  [ -e "$data/$1/manifest.json" ] || vidrec-lab "${@:2}" --to "$data/$1"
}

publish() { # NAME NOTEBOOKS SETTINGS...
  local run="results/runs/publishing-$1"
  rm -rf "$run"
  vidrec-lab reproduce "$data/$1" --only "$2,verdicts" "${@:3}" --out "$run"
  # Executed notebooks hold local paths, and may show titles that are not ours to publish.
  find "$run" \( -name '*.ipynb' -o -name '*.svg' -o -name '*.trec' \) -delete
  rm -rf "results/$1"
  mv "$run" "results/$1"
}

for name in web-clips real-copies channel-comments links-2016; do
  collection "$name" import folder "$source/$name"
done
collection microlens import microlens "$source/microlens"
collection sfu-2007 import sfu "$source/sfu-2007" --crawled 2007-02-22
collection web-clips-edited edit "$data/web-clips" --min-seconds 7 --min-fps 10

publish microlens collection,omega_sweep,k_sweep,method_comparison,silhouette \
  --set content=text --set queries=0
publish web-clips collection,content_measures,method_comparison
publish web-clips-edited content_measures,efficiency \
  --set hours=50,100,150,200 --set timed=20 --set repeats=2 --set budget=150
publish real-copies content_measures
publish channel-comments collection,silhouette,social_updates --set start=2024-10
publish sfu-2007 collection,contextual_network,long_tail --set networks=50
publish links-2016 collection,contextual_network,long_tail --set networks=50

vidrec-lab bench "$data/web-clips" --all --json >results/runs/web-clips.json
vidrec-lab bench "$data/microlens" --only social --json >results/runs/microlens.json
mkdir -p results/benchmarks
mv results/runs/{web-clips,microlens}.json results/benchmarks
python results/summarise.py
