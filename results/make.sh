#!/usr/bin/env bash
# Makes the published results from nothing: it fetches each set, runs it, and collates the runs.
# Arguments name the runs to make, or `benchmarks`; the default is all of them.
#   MIRROR       where git reads OWNER/NAME, in place of the public host
#   COLLECTIONS  where the sets are kept; one that is there is used again
#   RUNS         where the runs go
#   AT_ONCE      how many runs share the machine
set -euo pipefail
cd "$(dirname "$0")/.."
data=${COLLECTIONS:-data/published}
runs=${RUNS:-results/runs/published}

# Those that most verdicts rest on come first. The timed run has the machine to itself.
timed=msrvtt-topics
all=(microlens films ucf-actions-edited links-2020 channel-comments ucf-actions sfu-2007
  links-2016 web-clips real-copies movielens "$timed")

# Sets how to make a run: its notebooks and settings, whether it has learned vectors, and its edits.
plan() { # NAME
  local fusion=omega_sweep,method_comparison communities=k_sweep,silhouette
  local network=contextual_network,long_tail
  settings=(queries=0) embed=no edits=()
  case $1 in
    microlens) notebooks=collection,$fusion,$communities,baselines embed=yes ;;
    films) notebooks=$fusion,baselines embed=yes ;;
    movielens) notebooks=baselines settings+=(learned=) embed=yes ;;
    channel-comments) # Cornac's other models take over ten minutes on its 54,000 users.
      notebooks=$communities,social_updates,baselines settings+=(learned=BPR) embed=yes ;;
    ucf-actions | web-clips) notebooks=content_measures,baselines embed=yes ;;
    real-copies) notebooks=content_measures ;;
    links-2020) notebooks=$network,baselines settings+=(networks=30) embed=yes ;;
    sfu-2007 | links-2016) notebooks=$network settings=(networks=30) ;;
    ucf-actions-edited)
      notebooks=content_measures settings+=(judgments=copies) embed=yes
      edits=(--min-seconds 12 --only={reencoded,brightened,contrast,logo,shifted,cropped,swapped}) ;;
    msrvtt-topics)
      notebooks=content_measures,efficiency
      settings+=(variants= "hours=50,100,150,200" timed_queries=20) ;;
    *) echo "There is no run $1. Choose from: ${all[*]} benchmarks" >&2 && exit 1 ;;
  esac
}

fetch() { # NAME
  [ -e "$data/fetched/$1/manifest.json" ] ||
    vidrec-lab fetch "$1" --from-git --mirror "${MIRROR:-}" --no-extract --to "$data/fetched/$1"
}

# A fetched set stays as it is, so that no run depends on another. A set takes its place last.
prepare() { # NAME
  plan "$1"
  [ ! -e "$data/$1" ] || return 0
  local draft=$data/unfinished/$1
  if [ ${#edits[@]} = 0 ]; then
    rm -rf "$draft" && mkdir -p "$draft" && cp -R "$data/fetched/$1/." "$draft"
  elif [ ! -e "$draft/manifest.json" ]; then
    vidrec-lab edit "$data/fetched/${1%-edited}" "${edits[@]}" --to "$draft"
  fi
  [ $embed = no ] || vidrec-lab embed "$draft"
  mv "$draft" "$data/$1"
}

run() { # NAME
  prepare "$1"
  rm -rf "${runs:?}/$1"
  vidrec-lab reproduce "$data/$1" --only "$notebooks,verdicts" "${settings[@]/#/--set=}" \
    --out "$runs/$1"
  echo "$1 took $SECONDS s"
}

show() { # NAME NUMBERS...: publish these notebooks of a run, with their outputs
  mkdir -p results/notebooks
  for number in "${@:2}"; do cp "$runs/$1/$number"_*.ipynb results/notebooks; done
}

bench() { # NAME OPTIONS...
  fetch "$1"
  mkdir -p "$runs" results/benchmarks
  vidrec-lab bench "$data/fetched/$1" "${@:2}" --json >"$runs.json"
  mv "$runs.json" "results/benchmarks/$1.json"
}

if [ "${1:-}" = --one ]; then # the script calls itself for each run
  run "$2"
  exit
fi

[ $# -gt 0 ] || set -- "${all[@]}" benchmarks
together=() failed=0
for name; do [ "$name" = benchmarks ] || plan "$name"; done
for name; do
  [ "$name" = benchmarks ] || fetch "${name%-edited}"
  [ "$name" = benchmarks ] || [ "$name" = $timed ] || together+=("$name")
done
if [ ${#together[@]} -gt 0 ]; then
  echo "${together[@]}" | xargs -n 1 -P "${AT_ONCE:-2}" bash results/make.sh --one || failed=1
fi
[[ " $* " != *" $timed "* ]] || bash results/make.sh --one $timed || failed=1
if [ $failed = 1 ]; then
  echo "A run failed. The others are kept, so name only that one next time." >&2 && exit 1
fi

# The published tables are replaced only by a whole set of runs.
made=() to=results
for name in "${all[@]}"; do
  if [ -e "$runs/$name/run.json" ]; then made+=("$runs/$name"); else to=$runs/collated; fi
done
[ ${#made[@]} = 0 ] || vidrec-lab collate "${made[@]}" --to "$to"
if [ "$to" = results ]; then
  rm -rf "${runs:?}/demo" results/notebooks
  vidrec-lab reproduce --only quickstart --out "$runs/demo"
  show demo 00
  show microlens 01 03 04 06 14
  show ucf-actions-edited 02
  show films 05
  show channel-comments 07
  show $timed 08
  show links-2020 09 10
fi

if [[ " $* " == *" benchmarks "* ]]; then
  bench msrvtt-topics --only={emd,search,warping,ingest,evaluate}
  bench ucf-actions --only=ingest
  bench microlens --only={social,fits,neighbours,viral,million}
  vidrec-lab bench --summarise results/benchmarks
fi
