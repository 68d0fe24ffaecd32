#!/usr/bin/env bash
# A control plane and a stand-in kubelet, with what the release "dovetail" needs to run real workers with keys and TLS.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/common.sh"
. "$(dirname "$0")/image.sh"
. "$(dirname "$0")/charts.sh"
. "$(dirname "$0")/control-plane.sh"
. "$(dirname "$0")/kubelet.sh"

home=$scratch/tarball
chart=$home/deploy/helm/dovetail
service=dovetail.dovetail.svc

# Usage: start_cluster POD-SECURITY-LEVEL [CONTROLLER-MANAGER-FLAG]...
start_cluster() {
  start_control_plane "${@:2}"
  create_namespace dovetail "$1"
  declare_kind ServiceMonitor monitoring.coreos.com v1
  unpack "$home"
  copy_image "$home" "$scratch/image"
  for pod in dovetail-0 dovetail-1 dovetail-2; do
    kubectl create -f - >/dev/null <<<"{apiVersion: v1, kind: Node, metadata: {name: $(node_of "$pod")}}"
  done
  list_in_dns dovetail-0 dovetail-1

  for name in etl admin monitor; do "$home/bin/dovetail" keygen "$name"; done >"$scratch/keys"
  certify worker /CN=worker "DNS:$service"
  kubectl create secret generic keys --from-file "$scratch/keys" >/dev/null \
    --from-literal monitor-token="$("$home/bin/dovetail" token --keys "$scratch/keys" --as monitor)"
  kubectl create secret generic tls --from-file "tls.crt=$scratch/worker.crt,tls.key=$scratch/worker.key" \
    --from-file "$scratch/ca.crt" >/dev/null
}

list_in_dns() {
  for pod; do echo "$(address_of "$pod") $service"; done >"$scratch/dns"
}

release() {
  helm upgrade --install dovetail "$chart" --values "$checks/values.yaml" "$@" >/dev/null
}

# Usage: logged POD WORDS
logged() {
  grep -qF "$2" "$(root_of "$1")/container.log" || fail "The log of $1 lacks '$2'."
}

# Stores a partition on a pod's worker, or reads it from there.
# Usage: partition write|read|lease-and-read POD NUMBER [KIBIBYTES]
partition() {
  timeout 60 java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -cp "$home/lib/*" "$checks/Partition.java" "$1" "$3" "${4:-64}" \
    "$service" "$(address_of "$2")" "$(port_of "$2" data)" "$scratch/keys" "$scratch/ca.crt" >"$scratch/partition.log" 2>&1 ||
    fail "Cannot $1 partition $3 on $2."
}

# Stops a terminating pod, whose hook must leave its worker in service.
stop_without_drain() {
  await "the stop of $1" is_terminating "$1"
  run_hook "$1" preStop
  logged "$1" 'will come back'
  expect "The readiness of $1 after its hook" 200 "$(probe "$1" readiness)"
  remove_pod "$1"
}

# Stops a terminating pod, whose hook must drain its worker.
stop_with_drain() {
  await "the stop of $1" is_terminating "$1"
  run_hook "$1" preStop
  logged "$1" 'The worker is drained'
  await_exit "$1"
  forget_pod "$1"
}
