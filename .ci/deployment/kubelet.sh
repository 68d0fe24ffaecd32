#!/usr/bin/env bash
# Stands in for the kubelet: does what a pod in the API server says, with a process in place of its container.
# A pod's root is a folder in which only its volumes are writable, and its address is a loopback one.

declare -A container_pids

root_of() {
  echo "${scratch:?}/pods/$1"
}

address_of() {
  address $((${1##*-} + 1))
}

# The longest name that a node may have.
node_of() {
  local name
  name=$1$(printf '.%062d' 1 2 3 4)
  echo "${name:0:253}"
}

# Usage: container POD JQ-FILTER
container() {
  jq -r ".spec.containers[0] | $2" "$(root_of "$1")/pod.json"
}

# Usage: port_of POD NAME
port_of() {
  container "$1" ".ports[] | select(.name == \"$2\").containerPort"
}

# Usage: relocated POD, with lines on the input
relocated() {
  relocate "$(root_of "$1")" "$(address_of "$1")" | sed "s#=127\.0\.0\.1:#=$(address_of "$1"):#"
}

# Usage: mount_volume POD VOLUME-JSON FOLDER
mount_volume() {
  local name key path
  mkdir -p "${3%/*}"
  case $(jq -r 'del(.name) | keys[0]' <<<"$2") in
    emptyDir) writable "$3" ;;
    hostPath)
      path=$scratch/nodes/$(jq -r .spec.nodeName "$(root_of "$1")/pod.json")$(jq -r .hostPath.path <<<"$2")
      [ -d "$path" ] || fail "The node lacks $path."
      ln -s "$path" "$3"
      ;;
    persistentVolumeClaim)
      name=$(jq -r .persistentVolumeClaim.claimName <<<"$2")
      writable "$scratch/claims/$name"
      ln -s "$scratch/claims/$name" "$3"
      ;;
    projected)
      install -D -m 644 "$scratch/ca.crt" "$3/ca.crt"
      kubectl create token "$(jq -r .spec.serviceAccountName "$(root_of "$1")/pod.json")" >"$3/token"
      ;;
    configMap | secret)
      mkdir "$3"
      name=$(jq -r 'if .secret then "secret/" + .secret.secretName else "configmap/" + .configMap.name end' <<<"$2")
      kubectl get "$name" -o json |
        jq 'if .kind == "Secret" then .data | map_values(@base64d) else .data end' >"$scratch/entries"
      while read -r key path; do
        jq -j --arg key "$key" '.[$key]' "$scratch/entries" >"$3/$path"
        chmod "$(printf %o "$(jq '(.secret // .configMap).defaultMode' <<<"$2")")" "$3/$path"
        [ "$(id -u)" != 0 ] || chgrp "$(jq '.spec.securityContext.fsGroup // 0' "$(root_of "$1")/pod.json")" "$3/$path"
      done < <(jq -r --argjson volume "$2" \
        '$volume.secret.items // (keys | map({key: ., path: .})) | .[] | "\(.key) \(.path)"' "$scratch/entries")
      ;;
    *) fail "This kubelet does not know the volume $2." ;;
  esac
}

# Prints those variables of a pod that come from a Secret, if it has their entries.
# shellcheck disable=SC2016 # The variables in single quotes are jq's.
secret_variables() {
  local name secret key
  while read -r name secret key; do
    kubectl get secret "$secret" -o json | jq -r --arg name "$name" --arg key "$key" '.data[$key] | values | "\($name)=\(@base64d)"'
  done < <(container "$1" '.env[] | .name as $name | .valueFrom.secretKeyRef | values | "\($name) \(.name) \(.key)"')
}

# Waits for the controller to make a pod, and gives it a node, its volumes and its variables.
# Usage: admit POD [NODE]
admit() {
  local root folder volume
  root=$(root_of "$1")
  await "the pod $1" kubectl get pod "$1"
  kubectl create -f - >/dev/null <<<"{apiVersion: v1, kind: Binding, metadata: {name: $1},
    target: {name: ${2:-$(node_of "$1")}}}"
  rm -rf "$root"
  mkdir -p "$root/proc/1/fd" "$root/opt"
  ln -s "$scratch/image/opt/dovetail" "$root/opt/dovetail"
  install -m 666 /dev/null "$root/container.log"
  ln -s "$root/container.log" "$root/proc/1/fd/1"
  kubectl get pod "$1" -o json >"$root/pod.json"
  while read -r folder volume; do
    mount_volume "$1" "$volume" "$root$folder"
  done < <(jq -r '.spec | .volumes as $all | .containers[0].volumeMounts[] | . as $mount
    | "\(.mountPath) \($all[] | select(.name == $mount.name) | tojson)"' "$root/pod.json")
  {
    image_variables
    # The commands' default, which the previous release's chart relies on.
    echo DOVETAIL_URL=127.0.0.1:7471
    jq -r '. as $pod | .spec.containers[0].env[] | select(.valueFrom.secretKeyRef | not) | .name + "=" +
      (.value // (.valueFrom.fieldRef.fieldPath as $field | $pod | getpath($field | split("."))))' "$root/pod.json"
  } | relocated "$1" >"$root/variables"
  secret_variables "$1" >>"$root/variables"
  cat >>"$root/variables" <<END
KUBERNETES_SERVICE_HOST=${api_host:?}
KUBERNETES_SERVICE_PORT=6443
JAVA_TOOL_OPTIONS=-Djava.io.tmpdir=$root/tmp -Djdk.net.hosts.file=$scratch/dns -XX:-UsePerfData
END
  run_init_containers "$1"
}

# Runs each init container as its user and with only its capabilities, if the check itself runs as root.
run_init_containers() {
  local init command limits=()
  while read -r init; do
    mapfile -t command < <(jq -r '.command[]' <<<"$init" | relocated "$1")
    [ "$(id -u)" != 0 ] || mapfile -t limits < <(jq -r '.securityContext | "--reuid=\(.runAsUser)",
      "--bounding-set=-all\(.capabilities.add // [] | map(",+" + ascii_downcase) | add // "")"' <<<"$init")
    setpriv --no-new-privs "${limits[@]}" "${command[@]}" >>"$(root_of "$1")/container.log" 2>&1 ||
      fail "An init container of $1 failed."
  done < <(jq -c '.spec.initContainers[]?' "$(root_of "$1")/pod.json")
}

# Replaces the shell with a command in a pod.
enter() {
  local variables
  mapfile -t variables <"$(root_of "$1")/variables"
  become_user "${variables[@]}" "${@:2}"
}

in_pod() {
  (enter "$@")
}

# Usage: run_hook POD postStart|preStop
run_hook() {
  local command
  mapfile -t command < <(container "$1" ".lifecycle.$2.exec.command[]" | relocated "$1")
  in_pod "$1" timeout 120 "${command[@]}" || fail "The $2 hook of $1 failed."
}

# Prints the status that a probe gets. As the kubelet does, it takes any certificate. Usage: probe POD KIND
probe() {
  http_status --insecure "$(container "$1" ".ports as \$ports | .$2Probe.httpGet | .port as \$name
    | \"\(.scheme)://$(address_of "$1"):\(\$ports[] | select(.name == \$name).containerPort)\(.path)\"")"
}

passes() {
  [ "$(probe "$@")" = 200 ]
}

# Tells the API server what the readiness probe finds. It takes no loopback address for a pod, so this one is made up.
report() {
  local ready=False
  ! passes "$1" readiness || ready=True
  kubectl patch pod "$1" --subresource status --type merge --patch "$(jq -n --arg ready "$ready" \
    --arg ip "198.51.100.$((${1##*-} + 1))" \
    '{status: {phase: "Running", podIP: $ip, podIPs: [{$ip}], conditions: [{type: "Ready", status: $ready}]}}')" >/dev/null
}

start_container() {
  local command
  mapfile -t command < <({ instructions ENTRYPOINT | jq -r '.[]' && container "$1" '.args[]'; } | relocated "$1")
  enter "$1" "${command[@]}" >>"$(root_of "$1")/container.log" 2>&1 &
  container_pids[$1]=$!
  run_hook "$1" postStart
  await "the start of $1" passes "$1" startup
}

# Starts a new pod, which must become ready. Usage: run_pod POD [NODE]
run_pod() {
  admit "$@"
  start_container "$1"
  await "$1 to be ready" passes "$1" readiness
  report "$1"
}

is_terminating() {
  [ -n "$(kubectl get pod "$1" -o 'jsonpath={.metadata.deletionTimestamp}')" ]
}

await_exit() {
  await_success "the worker of $1" "${container_pids[$1]}"
}

# Does what follows the preStop hook.
remove_pod() {
  kill "${container_pids[$1]}" 2>/dev/null || true
  await_exit "$1"
  forget_pod "$1"
}

forget_pod() {
  kubectl delete pod "$1" --grace-period 0 --force >/dev/null 2>&1
}
