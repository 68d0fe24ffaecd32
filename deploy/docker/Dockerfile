# Build from the unpacked tarball, for x86-64 or arm64:
#
#   docker build -f deploy/docker/Dockerfile -t dovetail:0.1.0 .
#
# BASE may be any image of Debian or Ubuntu that has Java 17 or later.
ARG BASE=eclipse-temurin:17-jre-noble
FROM $BASE

# The chart's hook asks the Kubernetes API with curl.
# Group 0 may write to /data, since OpenShift runs the image as an arbitrary user in that group.
RUN apt-get update \
    && apt-get install -y --no-install-recommends curl \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 7470 dovetail \
    && useradd --uid 7470 --gid dovetail --no-create-home --shell /usr/sbin/nologin dovetail \
    && install -d -o dovetail -g root -m 775 /data

COPY LICENSE NOTICE /opt/dovetail/
COPY licenses /opt/dovetail/licenses
COPY bin /opt/dovetail/bin
COPY lib /opt/dovetail/lib
COPY native /opt/dovetail/native
# An init container can copy these plugin jars into a Flink or Spark pod.
COPY flink /opt/dovetail/flink
COPY spark /opt/dovetail/spark

ENV PATH=/opt/dovetail/bin:$PATH
ENV DOVETAIL_DIR=/data/dovetail
# With this address, the worker starts only if it has DOVETAIL_KEYS or DOVETAIL_INSECURE.
ENV DOVETAIL_BIND=0.0.0.0

# The user is numeric, so that Kubernetes can tell that it is not root.
USER 7470:7470
EXPOSE 7470 7471
ENTRYPOINT ["/opt/dovetail/bin/dovetail"]
CMD ["worker"]
