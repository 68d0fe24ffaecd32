#!/bin/sh
# The hooks of a worker's pod: a worker drains unless the next pod will have its data, and serves again if it is restarted.
# The chart sets the LIFECYCLE_* variables. An upgrade gives this file to running pods, which lack any new variable.
set -eu

# Kubernetes drops what a hook prints, so it goes to the worker's log where that can be opened.
if (: >>"$LIFECYCLE_LOG"); then
  exec >>"$LIFECYCLE_LOG" 2>&1
fi

# These commands share the container's memory with the worker, whose flags they must not inherit.
export DOVETAIL_JAVA_OPTS='-Xmx64m -XX:+UseSerialGC -XX:TieredStopAtLevel=1'
# A token would override the admin key.
unset DOVETAIL_TOKEN

say() {
  printf 'lifecycle: %s\n' "$1"
}

# Prints the StatefulSet's scale as YAML, and then the HTTP status. The token stays out of the process list.
# Usage: ask_for_scale CURL-ARGUMENT...
ask_for_scale() {
  host=$KUBERNETES_SERVICE_HOST
  case $host in *:*) host="[$host]" ;; esac
  { printf 'Authorization: Bearer '; cat "$LIFECYCLE_ACCOUNT/token"; } |
    curl --silent --show-error --globoff --noproxy '*' "$@" \
      --cacert "$LIFECYCLE_ACCOUNT/ca.crt" --header @- --header 'Accept: application/yaml' \
      --write-out '\n%{http_code}' "https://$host:$KUBERNETES_SERVICE_PORT$LIFECYCLE_SCALE"
}

# Usage: drain [SECONDS]
drain() {
  # A subshell, because a failed redirection would end this shell.
  (: >"$LIFECYCLE_MARK") || say "When it next starts, this worker will need 'dovetail drain --cancel'."
  exec dovetail drain --deadline "${1:-$LIFECYCLE_DRAIN_SECONDS}s"
}

# Kubernetes does not tell a pod why it stops, but a pod whose ordinal is not below spec.replicas will not come back.
stopping() {
  answer=$(ask_for_scale --max-time 5 --retry 3 --retry-delay 1 --retry-connrefused) || answer=
  case $(printf '%s\n' "$answer" | tail -n 1) in
    200)
      replicas=$(printf '%s\n' "$answer" | sed -n '/^spec:/,/^status:/s/^  replicas: //p')
      if [ "${replicas:-0}" = 0 ] && [ -n "${DOVETAIL_OBJECT_STORE_URL:-}" ]; then
        say "No worker stays, so this one drains to the bucket."
        drain
      elif [ "${replicas:-0}" = 0 ]; then
        say "No worker stays, so this one does not drain."
      elif [ "${LIFECYCLE_POD##*-}" -ge "$replicas" ]; then
        say "The replicas are now $replicas, so this pod drains."
        drain
      elif [ -z "${LIFECYCLE_ALWAYS_DRAIN:-}" ]; then
        say "This pod will come back, so it does not drain."
      elif [ "$replicas" = 1 ] && [ -z "${DOVETAIL_OBJECT_STORE_URL:-}" ]; then
        # After a drain's deadline, a worker does not ask jobs to wait for it.
        say "The next pod may not have this worker's data, and no other worker can take it."
        drain 1
      else
        say "The next pod may not have this worker's data, so this pod drains."
        drain
      fi
      ;;
    401 | 403 | 404)
      say "The StatefulSet or the right to read it is gone, as after an uninstall, so this pod does not drain."
      ;;
    *)
      say "The API server does not say whether this pod will come back, so it drains."
      drain
      ;;
  esac
}

# At a stop, a missing permission looks like an uninstall, so it is reported at the start.
check_permission() {
  if [ "$(ask_for_scale --max-time 2 2>/dev/null | tail -n 1)" = 403 ]; then
    say "This pod may not read its StatefulSet's scale, so it will not drain. Let its service account get statefulsets/scale."
  fi
}

# A drain continues after a restart. This cancels a drain that this script began, but not one that an operator began.
started() {
  [ -e "$LIFECYCLE_MARK" ] || return 0
  say "This pod was drained when it last stopped, and goes back into service."
  # Status 3 means that the worker does not answer yet.
  for _ in $(seq 100); do
    status=0
    outcome=$(dovetail drain --cancel 2>&1) || status=$?
    [ "$status" = 3 ] || break
    sleep 2
  done
  say "$outcome"
  # The hook does not fail, since Kubernetes would then kill a worker that may hold data.
  [ "$status" = 0 ] || say "The worker is still out of service. Run 'dovetail drain --cancel' in this pod."
  rm -f "$LIFECYCLE_MARK" || say "Remove $LIFECYCLE_MARK, or the next start cancels any drain."
}

case $1 in
  started) check_permission && started ;;
  stopping) stopping ;;
esac
