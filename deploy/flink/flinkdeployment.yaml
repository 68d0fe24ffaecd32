# A batch job on the stock Flink image and the Flink Kubernetes Operator, with Dovetail as its shuffle.
# It expects the chart as the release "dovetail" in the namespace "dovetail", and the tenant's secret:
#
#   kubectl create secret generic dovetail-tenant --from-file=secret=FILE
apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  name: word-count
spec:
  # The plugin needs Java 17. For Flink 1.20, take flink:1.20-java17, v1_20 and dovetail-flink-1.20.jar.
  image: flink:2.2-java17
  flinkVersion: v2_2
  serviceAccount: flink
  flinkConfiguration:
    shuffle-service-factory.class: io.dovetail.flink.DovetailShuffleServiceFactory
    dovetail.workers: dovetail.dovetail.svc
    dovetail.replicas: "2"
    dovetail.tenant: etl
    dovetail.secret-file: /etc/dovetail/tenant/secret
    # With TLS, add the CA's certificate to the Secret.
    # dovetail.tls.ca: /etc/dovetail/tenant/ca.crt
    restart-strategy.type: exponential-delay
    taskmanager.numberOfTaskSlots: "2"
  # This template applies to both the JobManager and the TaskManagers.
  podTemplate:
    spec:
      initContainers:
        - name: dovetail-plugin
          image: registry.example.com/dovetail:0.1.0
          command: [cp, /opt/dovetail/flink/dovetail-flink-2.jar, /plugin/dovetail.jar]
          volumeMounts:
            - {name: dovetail-plugin, mountPath: /plugin}
      containers:
        # Flink knows its container by this name.
        - name: flink-main-container
          volumeMounts:
            # Only the jar is mounted, since a volume on lib/ itself would hide Flink's own jars.
            - {name: dovetail-plugin, mountPath: /opt/flink/lib/dovetail.jar, subPath: dovetail.jar, readOnly: true}
            - {name: dovetail-tenant, mountPath: /etc/dovetail/tenant, readOnly: true}
      volumes:
        - name: dovetail-plugin
          emptyDir: {}
        - name: dovetail-tenant
          secret:
            secretName: dovetail-tenant
  jobManager:
    resource: {memory: 2048m, cpu: 1}
  taskManager:
    resource: {memory: 2048m, cpu: 1}
  job:
    jarURI: local:///opt/flink/examples/streaming/WordCount.jar
    args: [--execution-mode, BATCH]
    parallelism: 2
    upgradeMode: stateless
