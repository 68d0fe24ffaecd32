# Build from the unpacked tarball, for x86-64 or arm64:
#
#   docker build -f deploy/docker/Dockerfile -t dovetail:0.1.0 .
FROM eclipse-temurin:17-jre-noble

# The chart's hook asks the Kubernetes API with curl.
RUN apt-get update \
    && apt-get install -y --no-install-recommends curl \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 7470 dovetail \
    && useradd --uid 7470 --gid dovetail --no-create-home --shell /usr/sbin/nologin dovetail \
    && install -d -o dovetail -g dovetail /data

COPY LICENSE NOTICE /opt/dovetail/
COPY licenses /opt/dovetail/licenses
COPY bin /opt/dovetail/bin
COPY lib /opt/dovetail/lib
# An init container can copy these plugin jars into a Flink pod.
COPY flink /opt/dovetail/flink

ENV PATH=/opt/dovetail/bin:$PATH
ENV DOVETAIL_DIR=/data/dovetail
# With this address, the worker starts only if it has DOVETAIL_KEYS or DOVETAIL_INSECURE.
ENV DOVETAIL_BIND=0.0.0.0

# The user is numeric, so that Kubernetes can tell that it is not root.
USER 7470:7470
EXPOSE 7470 7471
ENTRYPOINT ["/opt/dovetail/bin/dovetail"]
CMD ["worker"]
