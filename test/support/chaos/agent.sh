#!/bin/sh
# The agent, reviewer, planner, setup command and check of a chaos run. It keeps a log of its own, in the
# folder given first, so that the checker need not believe Foundry. It reads /proc, and so needs Linux.
notes=$1
log() { echo "$*" >> "$notes/launches"; }
# A living process's start time, which tells it from a later one with its pid.
birth_of() {
  birth=
  { read -r stat < "/proc/$1/stat"; } 2>/dev/null || return
  set -- ${stat##*) }
  [ "$1" = Z ] || birth=${20}
}
project=${PWD%/*}
project=${project##*/}
place=${PWD##*/}
# Where setup is reused, runs take turns in one folder, and only the span tells them apart.
case $PWD in *.slots/*) project=${place%-*} place=$TRACEPARENT ;; esac

if [ -n "$2" ]; then
  step="$2:$(git rev-parse HEAD)" item=$place
else
  prompt=$(cat) step=$FOUNDRY_ROLE item=$FOUNDRY_WORK_ITEM
  case $step$prompt in execute*"found a broken file"*) step=repair ;; esac
  birth_of $$
  : > "$notes/live/$$.$birth.$item.$project"
  for entry in "$notes"/live/*; do
    entry=${entry##*/}
    birth_of "${entry%%.*}"
    case $entry in "${entry%%.*}.$birth."*) alive="$alive ${entry#*.*.}" ;; *) rm -f "$notes/live/$entry" ;; esac
  done
fi
log "start $item $step$alive"
trap 'log "interrupted $item $step"; exit 143' TERM
dawdle() { sleep "0.$(($$ % $1 + 1))"; }

code=0
case $step in
  execute | repair)
    mkdir -p work
    [ "$place" != "$TRACEPARENT" ] || echo spoilt > deps/made
    echo "$step" > "work/$item-$$"
    log "wrote $item $project work/$item-$$"
    # A daemon that hides as well as it can.
    env -i "$(command -v setsid || command -v env)" "$(command -v sleep)" 600 < /dev/null > /dev/null 2>&1 &
    dawdle 9
    case $prompt in *"Commit it yourself"*) git add -A && git commit -qm "Work of the agent" ;; esac
    case $step$prompt in execute*"Break it first"*) : > broken ;; repair*) rm -f broken ;; esac
    campaign=$(echo "$prompt" | grep -o 'STEP OF [a-z0-9]*' | head -1)
    [ -z "$campaign" ] || { mkdir -p "steps/${campaign##* }" && : > "steps/${campaign##* }/$item"; }
    dawdle 9
    ;;
  review)
    dawdle 7
    case $prompt in
      *"Get it wrong"*) echo '{"verdict":"defect","diagnosis":"wrong on purpose"}' ;;
      *) echo '{"verdict":"complete"}' ;;
    esac
    ;;
  formation)
    dawdle 7
    campaign=$(echo "$prompt" | grep -o 'MISSION OF [a-z0-9]*' | head -1)
    campaign=${campaign##* }
    if [ "$(ls "steps/$campaign" 2> /dev/null | wc -l)" -ge 2 ]; then
      echo '{"decision":"done","reason":"two steps"}'
    else
      echo "{\"decision\":\"advance\",\"objective\":\"STEP OF $campaign\",\"reason\":\"more\"}"
    fi
    ;;
  setup:*)
    mkdir -p deps && echo sound > deps/made
    ;;
  check:*)
    tree=$(git rev-parse 'HEAD^{tree}')
    dawdle 4
    if [ "$(cat deps/made)" != sound ]; then
      echo "setup's file is not as setup left it" && code=1
    elif [ -e broken ]; then
      echo "found a broken file" && code=1
    elif [ -z "$(git status --porcelain)" ] && [ "$tree" = "$(git rev-parse 'HEAD^{tree}')" ]; then
      log "passed $item $tree"
    fi
    ;;
esac
log "end $item $step"
exit $code
