#!/usr/bin/env bash
# Runs one `jaxdst train` across several hosts, over ssh.
#
#   launch/run_hosts.sh HOST1,HOST2 --flagfile=launch/dstc2_lsc.flags --dataroot=DATA --seeds=100 --model=OUT
#
# Each host needs jaxdst, this folder and the data, at the same paths. The first host coordinates and writes the model.
# JAXDST is the command on the hosts (jaxdst), PORT the coordinator's port (8476), and SSH the way to a host (ssh -tt).
set -euo pipefail
if [ $# -lt 2 ]; then
  echo "usage: $0 HOST1,HOST2,... TRAIN_FLAGS..." >&2
  exit 2
fi
IFS=, read -ra hosts <<< "$1"
shift
# With a terminal, a remote process ends when its ssh does.
read -ra ssh <<< "${SSH:-ssh -tt}"
trap 'kill $(jobs -p) 2> /dev/null || true' EXIT

for index in "${!hosts[@]}"; do
  flags=("$@" "--coordinator=${hosts[0]#*@}:${PORT:-8476}" "--processes=${#hosts[@]}" "--process_id=$index")
  "${ssh[@]}" "${hosts[index]}" "cd $(printf %q "$PWD") && exec ${JAXDST:-jaxdst} train $(printf '%q ' "${flags[@]}")" < /dev/null &
done
# The first failure ends the script, and with it the other hosts.
for _ in "${hosts[@]}"; do
  wait -n
done
