apiVersion: v2
name: dovetail
description: Workers of Dovetail, a remote shuffle service for Apache Flink
type: application
version: 0.1.0
appVersion: 0.1.0
# 1.27 is the first version that enables unhealthyPodEvictionPolicy and the volume claims' retention policy by default.
kubeVersion: ">=1.27.0-0"
