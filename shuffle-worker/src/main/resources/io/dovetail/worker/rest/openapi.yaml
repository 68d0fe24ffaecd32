openapi: 3.1.0
info:
  title: Dovetail
  version: "1"
  description: >-
    Any worker answers for the whole service. Times are milliseconds since 1970, durations are milliseconds, and
    sizes are bytes. Replies may gain fields. A worker that has keys shows a tenant its own jobs alone, and admin all.
  license: {name: Apache-2.0, identifier: Apache-2.0}
security: [{token: []}]
paths:
  /health:
    get:
      operationId: getHealth
      security: []
      summary: Whether this one worker serves.
      parameters:
        - name: ready
          in: query
          description: Asks instead whether it is in service, and has caught up after a restart. Any value will do.
          schema: {type: string}
      responses:
        "200":
          description: It serves.
          content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}
        "503": {$ref: "#/components/responses/Unavailable"}
  /drain:
    get:
      operationId: getDrain
      summary: Where this one worker's drain stands.
      responses:
        "200": {$ref: "#/components/responses/Drain"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
    post:
      operationId: startDrain
      summary: Has this one worker hand its data to the others, and then exit. The status is 200 if it has already.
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
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
  /workers:
    get:
      operationId: getWorkers
      summary: Every known worker, by address.
      responses:
        "200":
          description: The workers, those that did not answer included.
          content: {application/json: {schema: {$ref: "#/components/schemas/Workers"}}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
  /jobs/overview:
    get:
      operationId: getJobs
      summary: A page of running and ended jobs, the running ones first, then the latest start first.
      parameters:
        - name: state
          in: query
          description: One or more states, separated by commas, in any case.
          schema: {type: string}
        - name: cluster
          in: query
          description: A value in the job's `cluster` map, or `KEY=VALUE`. `standalone` also matches an empty map.
          schema: {type: string}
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
          description: The same body as by id.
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
      summary: Deletes a job's data on every worker, without waiting for its lease. The job's record stays.
      parameters:
        - name: force
          in: query
          description: Also if the job's JobManager is alive. Flink then has to compute the data again.
          schema: {type: boolean, default: false}
      responses:
        "200":
          description: Done on the workers that answered.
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
      description: What `dovetail token` prints. A worker without keys needs none.
  parameters:
    jobid:
      name: jobid
      in: path
      required: true
      description: Flink's job id.
      schema: {type: string, pattern: "^[0-9a-fA-F]{32}$"}
    run:
      name: run
      in: query
      description: Chooses among the runs that share a job id. By default, the one that started last.
      schema: {$ref: "#/components/schemas/Id"}
    tenant:
      name: tenant
      in: query
      description: Looks only at this tenant's runs. A release needs it if two tenants have the same job id and run.
      schema: {type: string}
  responses:
    Drain:
      description: Where the drain stands.
      content: {application/json: {schema: {$ref: "#/components/schemas/Drain"}}}
    BadRequest:
      description: A parameter has a bad value.
      content: {application/json: {schema: {$ref: "#/components/schemas/Errors"}}}
    Unauthorized:
      description: The worker has keys, and the request has no token of any of them.
      headers: {WWW-Authenticate: {schema: {type: string}}}
      content: {application/json: {schema: {$ref: "#/components/schemas/Errors"}}}
    Forbidden:
      description: The token's key does not open this route, or the request may come from another site's page.
      content: {application/json: {schema: {$ref: "#/components/schemas/Errors"}}}
    NotFound:
      description: There is no such job, run or snapshot; the message says which.
      content: {application/json: {schema: {$ref: "#/components/schemas/Errors"}}}
    Unavailable:
      description: No worker that has the answer can give it now.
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
                 jobs-finished, jobs-failed, jobs-cancelled, jobs-ended, jobs-expired]
      properties:
        workers: {$ref: "#/components/schemas/Long", description: "All known workers, answering or not."}
        workers-unreachable: {$ref: "#/components/schemas/Long"}
        capacity-bytes: {$ref: "#/components/schemas/Long"}
        free-bytes: {$ref: "#/components/schemas/Long"}
        stored-bytes: {$ref: "#/components/schemas/Long"}
        partitions: {$ref: "#/components/schemas/Long", description: Each copy counts.}
        jobs-running: {$ref: "#/components/schemas/Long"}
        jobs-finished: {$ref: "#/components/schemas/Long"}
        jobs-failed: {$ref: "#/components/schemas/Long"}
        jobs-cancelled: {$ref: "#/components/schemas/Long"}
        jobs-ended: {$ref: "#/components/schemas/Long", description: In the state ENDED alone.}
        jobs-expired: {$ref: "#/components/schemas/Long"}
    Workers:
      type: object
      required: [workers]
      properties:
        workers: {type: array, items: {$ref: "#/components/schemas/Worker"}}
    Worker:
      type: object
      description: A worker that did not answer has `error`, and none of the fields from `http-port` on.
      required: [address, self, reachable]
      properties:
        id: {$ref: "#/components/schemas/Id", description: Absent if it has never been reached.}
        address: {type: string, description: "The data port, as `host:port`."}
        name: {type: string, description: "The host name or address under which the asked worker knows this other one, and which its certificate must have."}
        self: {type: boolean, description: Whether this is the worker that was asked.}
        reachable: {type: boolean}
        error: {type: string, description: Why it did not answer.}
        last-seen: {$ref: "#/components/schemas/Long", description: Absent if it has never been reached.}
        zone: {type: string, description: Empty if it states none.}
        advertised: {type: string, description: "Where it tells tasks and peers to reach it, if it does."}
        http-port: {type: integer}
        timestamp: {$ref: "#/components/schemas/Long", description: "When its counters were read, by its own clock."}
        start-time: {$ref: "#/components/schemas/Long", description: When its counters were last zero.}
        obstacle: {type: string, description: "Why it takes no new partitions, or empty if it does."}
        capacity-bytes: {$ref: "#/components/schemas/Long"}
        free-bytes: {$ref: "#/components/schemas/Long"}
        stored-bytes: {$ref: "#/components/schemas/Long"}
        bytes-written: {$ref: "#/components/schemas/Long", description: Received since `start-time`.}
        bytes-read: {$ref: "#/components/schemas/Long", description: Sent since `start-time`.}
        partitions: {$ref: "#/components/schemas/Long"}
        open-streams: {$ref: "#/components/schemas/Long"}
        disks: {type: array, items: {$ref: "#/components/schemas/Disk"}}
    Disk:
      type: object
      required: [path, capacity-bytes, free-bytes, obstacle]
      properties:
        path: {type: string}
        capacity-bytes: {$ref: "#/components/schemas/Long", description: Of the folder's file system.}
        free-bytes: {$ref: "#/components/schemas/Long", description: Beyond the worker's reserve.}
        obstacle: {type: string, description: "Why it takes no new partitions, or empty if it does."}
    State:
      type: string
      description: >-
        FINISHED, FAILED and CANCELED come from the job listener. Without it a job is ENDED once its JobManager lets go
        of it. A job is EXPIRED if its lease ran out, or was cut short by a release.
      enum: [RUNNING, FINISHED, FAILED, CANCELED, ENDED, EXPIRED]
    Cluster:
      type: object
      description: >-
        The Flink options that find the job's cluster: `kubernetes.cluster-id` with `kubernetes.namespace`, or
        `yarn.application.id`. Empty for a standalone cluster.
      additionalProperties: {type: string}
    JobSummary:
      type: object
      required: [jid, run, name, state, cluster, start-time, end-time, duration, last-modification, bytes,
                 compressed-bytes, stored-bytes, lost-partitions, retries]
      properties:
        jid: {type: string, pattern: "^[0-9a-f]{32}$"}
        run: {$ref: "#/components/schemas/Id", description: Unique. It stays when a new JobManager recovers the job.}
        name: {type: string, description: Empty without the job listener. Any text that a user chose.}
        tenant: {type: string, description: The name of the key that it ran with. Absent without keys.}
        state: {$ref: "#/components/schemas/State"}
        cluster: {$ref: "#/components/schemas/Cluster"}
        start-time: {$ref: "#/components/schemas/Long"}
        end-time: {type: integer, format: int64, minimum: -1, description: -1 while it runs.}
        duration: {$ref: "#/components/schemas/Long"}
        last-modification: {$ref: "#/components/schemas/Long", description: The last word of its JobManager.}
        bytes: {$ref: "#/components/schemas/Long", description: "Of all results, before compression."}
        compressed-bytes: {$ref: "#/components/schemas/Long", description: "Of all results, as one copy is stored."}
        stored-bytes: {$ref: "#/components/schemas/Long", description: "On the workers that answered now, all copies."}
        lost-partitions: {$ref: "#/components/schemas/Long"}
        retries: {$ref: "#/components/schemas/Long"}
    Jobs:
      type: object
      required: [jobs, total, offset, limit, workers-unreachable]
      properties:
        jobs: {type: array, items: {$ref: "#/components/schemas/JobSummary"}}
        total: {$ref: "#/components/schemas/Long", description: How many jobs match the filters.}
        offset: {$ref: "#/components/schemas/Long"}
        limit: {$ref: "#/components/schemas/Long"}
        workers-unreachable: {$ref: "#/components/schemas/Long", description: Jobs that only they keep may be missing.}
    Job:
      allOf:
        - {$ref: "#/components/schemas/JobSummary"}
        - type: object
          required: [results, losses, other-runs]
          properties:
            results:
              type: array
              description: In the order in which they began.
              items: {$ref: "#/components/schemas/Result"}
            losses:
              type: array
              description: The last 100, oldest first.
              items: {$ref: "#/components/schemas/Loss"}
            other-runs:
              type: array
              description: The last 100 others with this job id, the latest start first.
              items: {$ref: "#/components/schemas/JobSummary"}
    Result:
      type: object
      description: One blocking exchange. Sizes count one committed attempt of each producer.
      required: [id, vertex, start-time, producers, committed-producers, subpartitions, bytes, compressed-bytes,
                 subpartition-bytes, lost-partitions, retries]
      properties:
        id: {type: string, description: Flink's id of the intermediate data set.}
        vertex: {type: string, description: Flink's id of the job vertex that produces it.}
        start-time: {$ref: "#/components/schemas/Long", description: When its first partition was placed.}
        producers: {$ref: "#/components/schemas/Long"}
        committed-producers: {$ref: "#/components/schemas/Long", description: How many of them the sizes cover.}
        subpartitions: {$ref: "#/components/schemas/Long", description: 0 until a producer has committed.}
        bytes:
          $ref: "#/components/schemas/Long"
          description: Before compression. As in Flink, a broadcast record counts once for each subpartition.
        compressed-bytes: {$ref: "#/components/schemas/Long"}
        subpartition-bytes:
          type: array
          description: >-
            Before compression, by index; up to 131,072 entries. Empty until a producer has committed, and for the
            smallest results of a job with more than 300,000 subpartitions in all.
          items: {$ref: "#/components/schemas/Long"}
        lost-partitions: {$ref: "#/components/schemas/Long", description: Those that no worker had any more.}
        retries: {$ref: "#/components/schemas/Long", description: "Attempts beyond each producer's first, for any cause."}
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
          description: The last 10 and the latest of each status, the highest id first.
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
        checkpointed_size: {$ref: "#/components/schemas/Long", description: What Dovetail gave Flink to store.}
        num_subtasks: {$ref: "#/components/schemas/Long", description: The producers of the results begun by then.}
        num_acknowledged_subtasks: {$ref: "#/components/schemas/Long", description: Those that had committed.}
        failure_message: {type: string, description: Only if it failed.}
    SnapshotDetails:
      allOf:
        - {$ref: "#/components/schemas/Snapshot"}
        - type: object
          required: [tasks]
          properties:
            tasks:
              type: object
              description: By the id of the result.
              additionalProperties: {$ref: "#/components/schemas/SnapshotTask"}
    SnapshotTask:
      type: object
      required: [state_size, num_subtasks, num_acknowledged_subtasks]
      properties:
        state_size: {$ref: "#/components/schemas/Long", description: "Committed by then, after compression."}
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
        deadline: {$ref: "#/components/schemas/Long", description: Only if one was set.}
        overdue: {type: boolean, description: The deadline has passed. The drain goes on.}
        partitions-left: {$ref: "#/components/schemas/Long", description: Those that too few staying workers have.}
        bytes-left: {$ref: "#/components/schemas/Long"}
        sole-copies: {$ref: "#/components/schemas/Long", description: Those that no staying worker has.}
        open-writes: {$ref: "#/components/schemas/Long"}
        bytes-moved: {$ref: "#/components/schemas/Long", description: Since the worker last started.}
        obstacle: {type: string, description: "Why something cannot move, or empty."}
        blocked-since: {$ref: "#/components/schemas/Long", description: "With an obstacle, when anything last moved."}
    Release:
      type: object
      required: [jid, run, released-bytes, unreachable]
      properties:
        jid: {type: string}
        run: {$ref: "#/components/schemas/Id"}
        released-bytes: {$ref: "#/components/schemas/Long"}
        unreachable:
          type: array
          description: The addresses of the workers that did not confirm. They free the data when its lease runs out.
          items: {type: string}
