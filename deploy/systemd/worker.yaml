# The worker's settings, for /etc/dovetail/worker.yaml. "dovetail worker --help" lists them all.
dir: [/var/lib/dovetail]
bind: 0.0.0.0
keys: /etc/dovetail/keys
# Give every worker the same list: either all of their hosts, or one name that has all of their addresses.
peers: []
jobstore:
  expiration-time: 7 d
# A bucket behind the disks. Its credentials come from /etc/dovetail/object-store.env, or from the machine's role.
# object-store:
#   url: s3://example-shuffle/dovetail
#   region: eu-west-1
