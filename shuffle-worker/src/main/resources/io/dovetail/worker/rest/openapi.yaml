openapi: 3.1.0
info:
  title: Dovetail
  version: "1"
  description: >-
    Any worker answers for the whole service. Times are milliseconds since 1970, durations are milliseconds, and
    sizes are bytes. Responses may gain fields. If the worker has keys, a tenant sees only its own jobs, and admin
    sees all jobs. Every route answers an unknown query parameter with status 400.
  license: {name: Apache-2.0, identifier: Apache-2.0}
security: [{token: []}]
paths:
  /health:
    get:
      operationId: getHealth
      security: []
      summary: Whether this worker serves.
      parameters:
        - name: ready
          in: query
          description: With any value, asks whether the worker is in service and has caught up after a restart.
          schema: {type: string}
      responses:
        "200":
          description: The worker serves.
          content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}
        "400": {$ref: "#/components/responses/BadRequest"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /drain:
    get:
      operationId: getDrain
      summary: The state of this worker's drain.
      responses:
        "200": {$ref: "#/components/responses/Drain"}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
    post:
      operationId: startDrain
      summary: Makes this worker move its data to the others, and then exit. The status is 200 if it is already drained.
      parameters:
        - name: deadline
          in: query
          description: A time from now, such as 2min, after which the drain shows as overdue. At most 365 days.
          schema: {type: string}
      responses:
        "200": {$ref: "#/components/responses/Drain"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "202": {$ref: "#/components/responses/Drain"}
        "400": {$ref: "#/components/responses/BadRequest"}
        "503": {$ref: "#/components/responses/Unavailable"}
    delete:
      operationId: cancelDrain
      summary: Puts a draining or drained worker back in service.
      responses:
        "200": {$ref: "#/components/responses/Drain"}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /openapi.yaml:
    get:
      operationId: getOpenApi
      summary: This file.
      responses:
        "200":
          description: This file.
          content: {application/yaml: {schema: {type: string}}}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
  /overview:
    get:
      operationId: getOverview
      summary: Capacity, use and the number of jobs in each state.
      responses:
        "200":
          description: Sizes are summed over the workers that answered. Each run of a job counts once.
          content: {application/json: {schema: {$ref: "#/components/schemas/Overview"}}}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
  /workers:
    get:
      operationId: getWorkers
      summary: Every known worker, by address.
      responses:
        "200":
          description: The workers, including those that did not answer.
          content: {application/json: {schema: {$ref: "#/components/schemas/Workers"}}}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
  /jobs/overview:
    get:
      operationId: getJobs
      summary: A page of the jobs that match all filters. An empty filter matches every job.
      parameters:
        - name: state
          in: query
          description: One or more states, separated by commas, in upper or lower case.
          schema: {type: string}
        - name: cluster
          in: query
          description: >-
            A value in the job's `cluster` map, `KEY=VALUE`, or `NAMESPACE/CLUSTER-ID`. `standalone` also matches an
            empty map.
          schema: {type: string}
        - {name: tenant, in: query, description: The tenant's whole name., schema: {type: string}}
        - {name: name, in: query, description: "A part of the job's name, in any letter case.", schema: {type: string}}
        - {name: jid, in: query, description: The start of the job's id., schema: {type: string, pattern: "^[0-9a-fA-F]{0,32}$"}}
        - name: sort
          in: query
          description: >-
            With `start-time`, running jobs come first, and then those that started last. With `bytes` or
            `stored-bytes`, the largest come first.
          schema: {type: string, enum: [start-time, bytes, stored-bytes], default: start-time}
        - {name: offset, in: query, schema: {type: integer, minimum: 0, default: 0}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
      responses:
        "200":
          description: The page.
          content: {application/json: {schema: {$ref: "#/components/schemas/Jobs"}}}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
  /jobs/{jobid}:
    parameters:
      - {$ref: "#/components/parameters/jobid"}
      - {$ref: "#/components/parameters/run"}
      - {$ref: "#/components/parameters/tenant"}
    get:
      operationId: getJob
      summary: A job with its results and losses. A running job's figures are a few seconds old.
      responses:
        "200":
          description: The job.
          content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /jobs/{jobid}/snapshots:
    parameters:
      - {$ref: "#/components/parameters/jobid"}
      - {$ref: "#/components/parameters/run"}
      - {$ref: "#/components/parameters/tenant"}
    get:
      operationId: getSnapshots
      summary: Counts and the recent history of the shuffle master's snapshots.
      responses:
        "200":
          description: Flink takes snapshots only when job recovery is on.
          content: {application/json: {schema: {$ref: "#/components/schemas/Snapshots"}}}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /jobs/{jobid}/snapshots/details/latest:
    parameters:
      - {$ref: "#/components/parameters/jobid"}
      - {$ref: "#/components/parameters/run"}
      - {$ref: "#/components/parameters/tenant"}
    get:
      operationId: getLatestSnapshot
      summary: The snapshot with the highest id.
      parameters:
        - {name: status, in: query, schema: {$ref: "#/components/schemas/SnapshotStatus"}}
      responses:
        "200":
          description: The snapshot, with the same fields as when it is fetched by its id.
          content: {application/json: {schema: {$ref: "#/components/schemas/SnapshotDetails"}}}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /jobs/{jobid}/snapshots/details/{id}:
    parameters:
      - {$ref: "#/components/parameters/jobid"}
      - {$ref: "#/components/parameters/run"}
      - {$ref: "#/components/parameters/tenant"}
      - {name: id, in: path, required: true, schema: {type: integer, format: int64, minimum: 0}}
    get:
      operationId: getSnapshot
      summary: One snapshot of the history.
      responses:
        "200":
          description: The snapshot.
          content: {application/json: {schema: {$ref: "#/components/schemas/SnapshotDetails"}}}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /jobs/{jobid}/release:
    parameters:
      - {$ref: "#/components/parameters/jobid"}
      - {$ref: "#/components/parameters/run"}
      - {$ref: "#/components/parameters/tenant"}
    post:
      operationId: releaseJob
      summary: Deletes a job's data on every worker, without waiting for its lease to end. The job's record stays.
      parameters:
        - name: force
          in: query
          description: Deletes the data even if the job's JobManager is alive. Flink then has to recompute it.
          schema: {type: boolean, default: false}
      responses:
        "200":
          description: The workers that answered have deleted the data.
          content: {application/json: {schema: {$ref: "#/components/schemas/Release"}}}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409":
          description: The JobManager is alive and `force` is not set, or several runs share the id and `run` is not set.
          content: {application/json: {schema: {$ref: "#/components/schemas/Errors"}}}
components:
  securitySchemes:
    token:
      type: http
      scheme: bearer
      description: The output of `dovetail token`. A worker without keys needs no token.
  parameters:
    jobid:
      name: jobid
      in: path
      required: true
      description: Flink's job id, or the one that Dovetail gave a Spark application.
      schema: {type: string, pattern: "^[0-9a-fA-F]{32}$"}
    run:
      name: run
      in: query
      description: Chooses among the runs that share a job id. The default is the run that started last.
      schema: {$ref: "#/components/schemas/Id"}
    tenant:
      name: tenant
      in: query
      description: Looks only at this tenant's runs. A release needs it if two tenants have the same job id and run.
      schema: {type: string}
  responses:
    Drain:
      description: The state of the drain.
      content: {application/json: {schema: {$ref: "#/components/schemas/Drain"}}}
    BadRequest:
      description: A parameter is unknown, is given twice, or has a bad value.
      content: {application/json: {schema: {$ref: "#/components/schemas/Errors"}}}
    Unauthorized:
      description: The worker has keys, and the request has no valid token.
      headers: {WWW-Authenticate: {schema: {type: string}}}
      content: {application/json: {schema: {$ref: "#/components/schemas/Errors"}}}
    Forbidden:
      description: The token's key may not use this route, or the request may come from another site's page.
      content: {application/json: {schema: {$ref: "#/components/schemas/Errors"}}}
    NotFound:
      description: There is no such job, run or snapshot. The message says which is missing.
      content: {application/json: {schema: {$ref: "#/components/schemas/Errors"}}}
    Unavailable:
      description: The request cannot be served now. The message gives the reason.
      content: {application/json: {schema: {$ref: "#/components/schemas/Errors"}}}
  schemas:
    Errors:
      type: object
      required: [errors]
      properties:
        errors: {type: array, items: {type: string}, minItems: 1}
    Health:
      type: object
      required: [status]
      properties:
        status: {type: string, enum: [serving]}
    Id: {type: string, pattern: "^[0-9a-f]{16}$"}
    Long: {type: integer, format: int64, minimum: 0}
    Overview:
      type: object
      required: [workers, workers-unreachable, capacity-bytes, free-bytes, stored-bytes, partitions, jobs-running,
                 jobs-finished, jobs-failed, jobs-cancelled, jobs-ended, jobs-expired, caller, workers-serving,
                 workers-draining, workers-overdue, workers-drained, workers-restarting, workers-down, disks, disks-failed]
      properties:
        caller: {$ref: "#/components/schemas/Caller"}
        workers: {$ref: "#/components/schemas/Long", description: "All known workers, answering or not, except those that have exited after a drain."}
        workers-unreachable: {$ref: "#/components/schemas/Long", description: "Those that did not answer, unless they are drained."}
        workers-serving: {$ref: "#/components/schemas/Long"}
        workers-draining: {$ref: "#/components/schemas/Long"}
        workers-overdue: {$ref: "#/components/schemas/Long"}
        workers-drained: {$ref: "#/components/schemas/Long"}
        workers-restarting: {$ref: "#/components/schemas/Long"}
        workers-down: {$ref: "#/components/schemas/Long"}
        disks: {$ref: "#/components/schemas/Long", description: The data directories of the workers that answered.}
        disks-failed: {$ref: "#/components/schemas/Long"}
        capacity-bytes: {$ref: "#/components/schemas/Long", description: Only the working disks of serving workers count.}
        free-bytes: {$ref: "#/components/schemas/Long", description: Only the working disks of serving workers count.}
        stored-bytes: {$ref: "#/components/schemas/Long", description: The bytes on disks.}
        partitions: {$ref: "#/components/schemas/Long", description: Each replica counts.}
        object-store: {$ref: "#/components/schemas/ObjectStoreTotals"}
        jobs-running: {$ref: "#/components/schemas/Long"}
        jobs-finished: {$ref: "#/components/schemas/Long"}
        jobs-failed: {$ref: "#/components/schemas/Long"}
        jobs-cancelled: {$ref: "#/components/schemas/Long"}
        jobs-ended: {$ref: "#/components/schemas/Long", description: Only the jobs in the state ENDED.}
        jobs-expired: {$ref: "#/components/schemas/Long"}
    Caller:
      type: object
      description: What the request's key may do.
      required: [name, sees-all-jobs, may-read-metrics, may-change]
      properties:
        name: {type: string, description: The key's name. It is empty if the worker has no keys.}
        sees-all-jobs: {type: boolean}
        may-read-metrics: {type: boolean}
        may-change: {type: boolean, description: Whether it may release the jobs that it sees.}
    Workers:
      type: object
      required: [workers]
      properties:
        workers: {type: array, items: {$ref: "#/components/schemas/Worker"}}
    Worker:
      type: object
      description: A worker that did not answer has `error` and `advice`, and none of the fields from `timestamp` on.
      required: [address, self, reachable, state]
      properties:
        id: {$ref: "#/components/schemas/Id", description: Absent if the worker has never been reached.}
        address: {type: string, description: "The data port, as `host:port`."}
        name: {type: string, description: "The host name or address by which the answering worker knows this one. This worker's certificate must contain it."}
        self: {type: boolean, description: Whether this is the worker that was asked.}
        reachable: {type: boolean}
        state:
          type: string
          description: >-
            `overdue` is a drain past its deadline. `restarting` lasts from SIGTERM until the worker is back, or its
            restart wait ends. `down` is any other worker that does not answer and is not drained.
          enum: [serving, draining, overdue, drained, restarting, down]
        state-since: {$ref: "#/components/schemas/Long", description: Absent if it is not known.}
        drain: {$ref: "#/components/schemas/WorkerDrain"}
        error: {type: string, description: Why the worker did not answer.}
        advice: {type: string, description: "What to do about `error`, in whole sentences."}
        last-seen: {$ref: "#/components/schemas/Long", description: Absent if the worker has never been reached.}
        zone: {type: string, description: Empty if the worker has no zone.}
        advertised: {type: string, description: "The address that the worker advertises to tasks and other workers, if any."}
        http-port: {type: integer, description: Absent if it was never known.}
        timestamp: {$ref: "#/components/schemas/Long", description: "When its counters were read, by its own clock."}
        start-time: {$ref: "#/components/schemas/Long", description: When its counters were last zero.}
        obstacle: {type: string, description: "Why it takes no new partitions, or empty if it does."}
        capacity-bytes: {$ref: "#/components/schemas/Long", description: Failed disks do not count.}
        free-bytes: {$ref: "#/components/schemas/Long", description: Failed disks do not count.}
        stored-bytes: {$ref: "#/components/schemas/Long", description: The bytes on its disks.}
        bytes-written: {$ref: "#/components/schemas/Long", description: The bytes received since `start-time`.}
        bytes-read: {$ref: "#/components/schemas/Long", description: The bytes sent since `start-time`.}
        partitions: {$ref: "#/components/schemas/Long"}
        open-streams: {$ref: "#/components/schemas/Long"}
        disks: {type: array, items: {$ref: "#/components/schemas/Disk"}}
        object-store: {$ref: "#/components/schemas/ObjectStore"}
    ObjectStore:
      description: Present if the worker has a bucket.
      allOf:
        - $ref: "#/components/schemas/ObjectStoreFigures"
        - type: object
          required: [url, problem]
          properties:
            url: {type: string, description: "The bucket and the prefix, as `s3://BUCKET/PREFIX`."}
            problem: {type: string, description: "Why data cannot move to or from the bucket, or empty if it can. A tenant gets no details."}
    ObjectStoreTotals:
      description: Covers the workers that answered and have a bucket, and is absent if there are none.
      allOf:
        - $ref: "#/components/schemas/ObjectStoreFigures"
        - type: object
          required: [workers, workers-failing]
          properties:
            workers: {$ref: "#/components/schemas/Long"}
            workers-failing: {$ref: "#/components/schemas/Long", description: Those that have a `problem`.}
    ObjectStoreFigures:
      type: object
      description: The bytes moved, the requests and the errors count from each worker's `start-time`.
      required: [stored-bytes, bytes-uploaded, bytes-downloaded, requests, errors, backup-lag-bytes, backup-lag-time]
      properties:
        stored-bytes: {$ref: "#/components/schemas/Long", description: "The size of the known uploads. Several workers may know the same ones, which the total counts once."}
        bytes-uploaded: {$ref: "#/components/schemas/Long"}
        bytes-downloaded: {$ref: "#/components/schemas/Long"}
        requests: {$ref: "#/components/schemas/Long", description: Each attempt counts.}
        errors: {$ref: "#/components/schemas/Long", description: The attempts that failed.}
        backup-lag-bytes: {$ref: "#/components/schemas/Long", description: The committed bytes that await a backup.}
        backup-lag-time: {$ref: "#/components/schemas/Long", description: "How long the oldest of those has waited, in milliseconds."}
    WorkerDrain:
      type: object
      description: Present in the states `draining`, `overdue` and `drained`.
      required: [bytes-left, partitions-left, start-time, obstacle]
      properties:
        bytes-left: {$ref: "#/components/schemas/Long"}
        partitions-left: {$ref: "#/components/schemas/Long"}
        start-time: {$ref: "#/components/schemas/Long"}
        deadline: {$ref: "#/components/schemas/Long", description: Present only if a deadline was set.}
        obstacle: {type: string, description: "Why the drain is blocked, or empty if it is not. A tenant gets no details."}
    Disk:
      type: object
      required: [path, capacity-bytes, free-bytes, failed, obstacle]
      properties:
        path: {type: string}
        failed: {type: boolean, description: "Whether it cannot be read or written, or has stalled. A full disk has not failed."}
        capacity-bytes: {$ref: "#/components/schemas/Long", description: "The size of the data directory's file system, or `--disk-limit` if that is less."}
        free-bytes: {$ref: "#/components/schemas/Long", description: The free space beyond the disk's reserve. Data that the bucket has too counts as free.}
        obstacle: {type: string, description: "Why it takes no new partitions, or empty if it does."}
    State:
      type: string
      description: >-
        A job is ENDED if its JobManager has unregistered it without knowing how it ended.
        A job is EXPIRED if its lease expired, or if a release ended the lease early.
      enum: [RUNNING, FINISHED, FAILED, CANCELED, ENDED, EXPIRED]
    Cluster:
      type: object
      description: >-
        The Flink options that find the job's cluster: `kubernetes.cluster-id` with `kubernetes.namespace`, or
        `yarn.application.id`. Empty for a standalone cluster. For Spark, `spark.app.id`.
      additionalProperties: {type: string}
    JobSummary:
      type: object
      required: [jid, run, name, engine, state, cluster, start-time, end-time, duration, last-modification, bytes,
                 compressed-bytes, stored-bytes, lost-partitions, retries, worker-wait-time, local-partitions]
      properties:
        jid: {type: string, pattern: "^[0-9a-f]{32}$"}
        run: {$ref: "#/components/schemas/Id", description: A unique id that stays the same after a recovery.}
        name: {type: string, description: The job's name can be any text. It is empty if the plugin could not learn it.}
        tenant: {type: string, description: The name of the key that the job ran with. Absent without keys.}
        engine: {type: string, enum: [Flink, Spark], description: "For Spark, a job is an application, a result is a shuffle, and the driver takes the JobManager's place."}
        state: {$ref: "#/components/schemas/State"}
        cluster: {$ref: "#/components/schemas/Cluster"}
        start-time: {$ref: "#/components/schemas/Long"}
        end-time: {type: integer, format: int64, minimum: -1, description: -1 while the job runs.}
        duration: {$ref: "#/components/schemas/Long"}
        last-modification: {$ref: "#/components/schemas/Long", description: When its JobManager last sent the record.}
        bytes: {$ref: "#/components/schemas/Long", description: "The size of all results, before compression."}
        compressed-bytes: {$ref: "#/components/schemas/Long", description: "The stored size of one replica of all results."}
        stored-bytes: {$ref: "#/components/schemas/Long", description: "The current size of all replicas on the disks of the workers that answered. What only the bucket has does not count."}
        lost-partitions: {$ref: "#/components/schemas/Long"}
        retries: {$ref: "#/components/schemas/Long"}
        worker-wait-time: {$ref: "#/components/schemas/Long", description: The time during which at least one task waited for a worker.}
        local-partitions: {$ref: "#/components/schemas/Long", description: "The partitions that went to the engine's own shuffle."}
        jobmanager-silent-since: {$ref: "#/components/schemas/Long", description: Present only if the job runs and its JobManager has sent nothing for 30 s.}
    Jobs:
      type: object
      required: [jobs, total, offset, limit, workers-unreachable]
      properties:
        jobs: {type: array, items: {$ref: "#/components/schemas/JobSummary"}}
        total: {$ref: "#/components/schemas/Long", description: How many jobs match the filters.}
        offset: {$ref: "#/components/schemas/Long"}
        limit: {$ref: "#/components/schemas/Long"}
        workers-unreachable: {$ref: "#/components/schemas/Long", description: Jobs whose records only these workers have may be missing.}
    Job:
      allOf:
        - {$ref: "#/components/schemas/JobSummary"}
        - type: object
          required: [results, settings, timeline, timeline-omitted, losses, other-runs]
          properties:
            results:
              type: array
              description: The results, in the order in which they began.
              items: {$ref: "#/components/schemas/Result"}
            settings:
              type: object
              description: The job's settings in effect, by key. Empty if the plugin does not record them.
              additionalProperties: {type: string}
            timeline:
              type: array
              description: What delayed the job, failed it, or changed where its data goes, oldest first.
              items: {$ref: "#/components/schemas/Event"}
            timeline-omitted: {$ref: "#/components/schemas/Long", description: How many events did not fit into the timeline.}
            losses:
              type: array
              description: The last 100 losses, oldest first.
              items: {$ref: "#/components/schemas/Loss"}
            other-runs:
              type: array
              description: The last 100 other runs with this job id, newest first.
              items: {$ref: "#/components/schemas/JobSummary"}
    Result:
      type: object
      description: One exchange. Sizes count one committed attempt of each producer.
      required: [id, vertex, start-time, producers, committed-producers, subpartitions, bytes, compressed-bytes,
                 subpartition-bytes, lost-partitions, retries, number, label, producer-name, consumer-names,
                 peak-stored-bytes, local-partitions]
      properties:
        number: {$ref: "#/components/schemas/Long", description: "Its position in the job's results, from 1."}
        label: {type: string, description: "The name that the page, the commands and the logs use. It is unique in the job."}
        producer-name: {type: string, description: The chain of operators that writes it. Empty if the plugin could not learn it.}
        consumer-names:
          type: array
          description: The chains of operators that read it. Flink 2 may create them only after the producers have finished.
          items: {type: string}
        peak-stored-bytes: {$ref: "#/components/schemas/Long", description: "The most that all workers together held of it, with every replica and unfinished write."}
        local-partitions: {$ref: "#/components/schemas/Long", description: "The partitions that went to the engine's own shuffle. No size counts them."}
        id: {type: string, description: "Flink's id of the intermediate data set, or Spark's id of the shuffle."}
        vertex: {type: string, description: "Flink's id of the job vertex that produces it. For Spark, the same as `id`."}
        start-time: {$ref: "#/components/schemas/Long", description: When its first partition was placed.}
        producers: {$ref: "#/components/schemas/Long"}
        committed-producers: {$ref: "#/components/schemas/Long", description: How many producers the sizes cover.}
        subpartitions: {$ref: "#/components/schemas/Long", description: 0 until a producer has committed.}
        bytes:
          $ref: "#/components/schemas/Long"
          description: The size before compression. As in Flink, a broadcast record counts once for each subpartition.
        compressed-bytes: {$ref: "#/components/schemas/Long"}
        subpartition-bytes:
          type: array
          description: >-
            The size of each subpartition before compression, with up to 131,072 entries. It is empty until a producer
            has committed, and for the smallest results of a job with more than 300,000 subpartitions in all.
          items: {$ref: "#/components/schemas/Long"}
        lost-partitions: {$ref: "#/components/schemas/Long", description: The partitions that were declared lost.}
        retries: {$ref: "#/components/schemas/Long", description: "Attempts beyond each producer's first, for any cause."}
    Event:
      type: object
      required: [timestamp, type, message]
      properties:
        timestamp: {$ref: "#/components/schemas/Long", description: When it began.}
        type:
          type: string
          description: >-
            One of WAIT, OUTAGE, LOSS, RERUN, QUOTA, NO_SPACE, FALLBACK, LOCAL, SETTING, FAILURE, RECOVERY and
            JOBMANAGER_SILENT. A later plugin may add others.
        message: {type: string, description: "Whole sentences, to be shown as text."}
        duration: {$ref: "#/components/schemas/Long", description: Present only for an event that lasted.}
        worker: {type: string, description: "The address of the worker concerned, if there is one."}
        result: {type: string, description: "The id of the result concerned, if there is one."}
    Loss:
      type: object
      required: [timestamp, result, partitions]
      properties:
        timestamp: {$ref: "#/components/schemas/Long"}
        result: {type: string, description: The result's id.}
        partitions: {$ref: "#/components/schemas/Long"}
    SnapshotStatus: {type: string, enum: [COMPLETED, FAILED]}
    Snapshots:
      type: object
      required: [counts, history]
      properties:
        counts:
          type: object
          required: [total, completed, failed, restored]
          properties:
            total: {$ref: "#/components/schemas/Long"}
            completed: {$ref: "#/components/schemas/Long"}
            failed: {$ref: "#/components/schemas/Long"}
            restored: {$ref: "#/components/schemas/Long", description: How often a new JobManager took over.}
        history:
          type: array
          description: The last 10 snapshots and the latest of each status, with the highest id first.
          items: {$ref: "#/components/schemas/Snapshot"}
    Snapshot:
      type: object
      required: [id, status, trigger_timestamp, latest_ack_timestamp, end_to_end_duration, state_size,
                 checkpointed_size, num_subtasks, num_acknowledged_subtasks]
      properties:
        id: {$ref: "#/components/schemas/Long"}
        status: {$ref: "#/components/schemas/SnapshotStatus"}
        trigger_timestamp: {$ref: "#/components/schemas/Long"}
        latest_ack_timestamp: {$ref: "#/components/schemas/Long", description: When it completed or failed.}
        end_to_end_duration: {$ref: "#/components/schemas/Long"}
        state_size: {$ref: "#/components/schemas/Long", description: "`checkpointed_size` plus that of each task."}
        checkpointed_size: {$ref: "#/components/schemas/Long", description: The bytes that Dovetail gave Flink to store.}
        num_subtasks: {$ref: "#/components/schemas/Long", description: The producers of the results that had begun.}
        num_acknowledged_subtasks: {$ref: "#/components/schemas/Long", description: The producers that had committed.}
        failure_message: {type: string, description: Present only if the snapshot failed.}
    SnapshotDetails:
      allOf:
        - {$ref: "#/components/schemas/Snapshot"}
        - type: object
          required: [tasks]
          properties:
            tasks:
              type: object
              description: One entry for each result, keyed by the result's id.
              additionalProperties: {$ref: "#/components/schemas/SnapshotTask"}
    SnapshotTask:
      type: object
      required: [label, state_size, num_subtasks, num_acknowledged_subtasks]
      properties:
        label: {type: string}
        state_size: {$ref: "#/components/schemas/Long", description: "The compressed bytes that had been committed."}
        num_subtasks: {$ref: "#/components/schemas/Long"}
        num_acknowledged_subtasks: {$ref: "#/components/schemas/Long"}
    Drain:
      type: object
      description: A worker that is serving gives only the required fields.
      required: [state, timestamp]
      properties:
        state: {type: string, enum: [serving, draining, drained]}
        timestamp: {$ref: "#/components/schemas/Long"}
        start-time: {$ref: "#/components/schemas/Long"}
        deadline: {$ref: "#/components/schemas/Long", description: Present only if a deadline was set.}
        overdue: {type: boolean, description: Whether the deadline has passed. The drain continues regardless.}
        partitions-left: {$ref: "#/components/schemas/Long", description: The partitions that too few of the remaining workers have.}
        bytes-left: {$ref: "#/components/schemas/Long"}
        sole-copies: {$ref: "#/components/schemas/Long", description: The partitions that none of the remaining workers has.}
        open-writes: {$ref: "#/components/schemas/Long"}
        bytes-moved: {$ref: "#/components/schemas/Long", description: The bytes copied since the worker last started.}
        obstacle: {type: string, description: "Why the drain is blocked, or empty if it is not."}
        blocked-since: {$ref: "#/components/schemas/Long", description: "When data last moved, if the drain is blocked."}
    Release:
      type: object
      required: [jid, run, released-bytes, unreachable]
      properties:
        jid: {type: string}
        run: {$ref: "#/components/schemas/Id"}
        released-bytes: {$ref: "#/components/schemas/Long"}
        unreachable:
          type: array
          description: The addresses of the workers that did not confirm. They delete the data when its lease ends.
          items: {type: string}
