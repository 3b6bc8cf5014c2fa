#!/usr/bin/env bash
# Makes the published results from the data sets in the folder $1. Further arguments name the runs
# to make again, or `benchmarks`; the default is all of them.
set -euo pipefail
source=$(cd "$1" && pwd)
shift
chosen=" $* "
cd "$(dirname "$0")/.."
data=${COLLECTIONS:-data/published}
runs=results/runs/published

wanted() { [[ $chosen == "  " || $chosen == *" $1 "* ]]; }

collection() { # NAME COMMAND...: run the command unless that collection is there already
  [ -e "$data/$1/manifest.json" ] || vidrec-lab "${@:2}" --to "$data/$1"
}

embedded() { # NAME COMMAND...: the same, and store its learned vectors
  [ -e "$data/$1/manifest.json" ] || { collection "$@" && vidrec-lab embed "$data/$1"; }
}

run() { # NAME NOTEBOOKS SETTINGS...
  wanted "$1" || return 0
  rm -rf "${runs:?}/$1"
  vidrec-lab reproduce "$data/$1" --only "$2,verdicts" "${@:3}" --out "$runs/$1"
}

for name in films ucf-actions msrvtt-topics web-clips real-copies channel-comments links-2016 links-2020; do
  embedded "$name" import folder "$source/$name"
done
embedded microlens import microlens "$source/microlens"
embedded movielens import movielens "$source/movielens"
collection sfu-2007 import sfu "$source/sfu-2007" --crawled 2007-02-22
embedded web-clips-edited edit "$data/web-clips" --min-seconds 7 --min-fps 10
# The edits that the claims are about, on about 220 clips of each set.
edits=(--only={reencoded,brightened,contrast,logo,letterboxed,cropped,flipped,swapped})
collection ucf-actions-edited edit "$source/ucf-actions" --min-seconds 7 "${edits[@]}"
collection msrvtt-topics-edited edit "$source/msrvtt-topics" --min-seconds 15 "${edits[@]}"

social=collection,omega_sweep,k_sweep,method_comparison,silhouette
clips=collection,content_measures,method_comparison
network=collection,contextual_network,long_tail
run microlens $social
run films $social --set content=picture --set queries=0
run movielens collection,method_comparison --set queries=0
run channel-comments $social,social_updates --set queries=0
for name in ucf-actions msrvtt-topics web-clips real-copies; do
  run $name $clips --set queries=0
done
for name in ucf-actions-edited msrvtt-topics-edited; do
  run $name content_measures,method_comparison --set queries=0 --set judgments=copies
done
run web-clips-edited content_measures,method_comparison,efficiency --set judgments=copies \
  --set hours=50,100,150,200 --set timed_queries=20 --set repeats=1 --set budget=150
run sfu-2007 $network --set networks=50
run links-2016 $network --set networks=50
run links-2020 $network,method_comparison --set networks=50

vidrec-lab collate "$runs"/* --to results

bench() { # NAME OPTIONS...
  vidrec-lab bench "$data/$1" "${@:2}" --json >"$runs.json"
  mv "$runs.json" "results/benchmarks/$1.json"
}

if wanted benchmarks; then
  bench msrvtt-topics --only={emd,search,ingest,figure3,evaluate}
  bench microlens --only={social,viral,neighbours,fits,million}
  bench web-clips --only={growth,decoding,network}
  vidrec-lab bench --summarise results/benchmarks
fi
