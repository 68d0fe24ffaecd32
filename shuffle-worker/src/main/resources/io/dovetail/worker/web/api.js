// The parts of the worker's API that the page uses; openapi.yaml has the whole.

/** @typedef {{name: string, 'sees-all-jobs': boolean}} Caller `name` is empty without keys */
/**
 * @typedef {Record<'stored-bytes' | 'bytes-uploaded' | 'bytes-downloaded' | 'requests' | 'errors' | 'backup-lag-bytes'
 *   | 'backup-lag-time', number>} ObjectStoreFigures
 */
/** @typedef {ObjectStoreFigures & {url: string, problem: string}} ObjectStore */
/**
 * @typedef {{caller: Caller, 'object-store'?: ObjectStoreFigures}
 *   & Record<'free-bytes' | 'stored-bytes' | `jobs-${string}`, number>} Overview
 */

/** @typedef {{obstacle: string, failed: boolean}} Disk */
/** @typedef {{obstacle: string} & Record<'bytes-left' | 'partitions-left' | 'start-time', number>} Drain */
/**
 * @typedef {{address: string, name?: string, advertised?: string, self: boolean, state: string, drain?: Drain}
 *   & Partial<Record<'state-since' | 'http-port', number>>} KnownWorker
 */
/** @typedef {KnownWorker & {id?: string, reachable: false, error: string, advice: string, 'last-seen'?: number}} SilentWorker */
/**
 * @typedef {KnownWorker & {id: string, reachable: true, obstacle: string, disks: Disk[], zone: string}
 *   & {'object-store'?: ObjectStore}
 *   & Record<'timestamp' | 'start-time' | 'capacity-bytes' | 'free-bytes' | 'stored-bytes' | 'bytes-written'
 *     | 'bytes-read' | 'partitions', number>} LiveWorker
 */
/** @typedef {LiveWorker | SilentWorker} Worker */

/**
 * @typedef {{jid: string, run: string, name: string, tenant?: string, state: string, cluster: Record<string, string>}
 *   & {engine: 'Flink' | 'Spark', 'jobmanager-silent-since'?: number}
 *   & Record<'start-time' | 'duration' | 'bytes' | 'compressed-bytes' | 'stored-bytes' | 'lost-partitions'
 *     | 'retries' | 'worker-wait-time' | 'local-partitions', number>} JobSummary
 */
/** @typedef {{jobs: JobSummary[], total: number, offset: number, 'workers-unreachable': number}} Jobs */
/**
 * @typedef {{id: string, label: string, 'producer-name': string, 'consumer-names': string[], 'subpartition-bytes': number[]}
 *   & Record<'producers' | 'committed-producers' | 'subpartitions' | 'bytes' | 'compressed-bytes'
 *     | 'lost-partitions' | 'retries' | 'peak-stored-bytes' | 'local-partitions', number>} Result
 */
/** @typedef {{timestamp: number, type: string, message: string, duration?: number}} JobEvent */
/**
 * @typedef {JobSummary & {results: Result[], settings: Record<string, string>, timeline: JobEvent[]}
 *   & {'timeline-omitted': number, 'other-runs': JobSummary[]}} Job
 */

/**
 * @typedef {{status: string, failure_message?: string}
 *   & Record<'id' | 'trigger_timestamp' | 'end_to_end_duration' | 'state_size' | 'num_subtasks'
 *     | 'num_acknowledged_subtasks', number>} Snapshot
 */
/** @typedef {{counts: Record<'total' | 'failed' | 'restored', number>, history: Snapshot[]}} Snapshots */

/** A frozen worker must not pass for a serving one for long. A large body on a slow link gets more time. */
const ANSWER_LIMIT_MS = 8000;
const BODY_LIMIT_MS = 60_000;

/** What a reverse proxy answers in place of a worker that is gone. */
const GATEWAY_ERRORS = [502, 503, 504];

export class ApiError extends Error {
  /**
   * @param {string} message
   * @param {number} status 0 if there was no answer
   */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/**
 * Leaves out the parameters that are empty.
 * @param {Record<string, string>} parameters
 */
export function queryOf(parameters) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value !== '')).toString();
  return query === '' ? '' : `?${query}`;
}

/**
 * @template T
 * @param {string} path relative, so that the page works under any path of a proxy
 * @param {Record<string, string>} parameters
 * @returns {Promise<T>}
 */
export async function get(path, parameters = {}) {
  const request = new AbortController();
  let timer = setTimeout(() => request.abort(), ANSWER_LIMIT_MS);
  // Unlike the document's base, `location` has no password of a proxy, which `fetch` would refuse.
  const url = new URL(path + queryOf(parameters), location.href);
  const response = await fetch(url, { signal: request.signal, redirect: 'manual' }).catch(() => undefined);
  clearTimeout(timer);
  timer = setTimeout(() => request.abort(), BODY_LIMIT_MS);
  const body = await response?.json().catch(() => undefined);
  clearTimeout(timer);
  if (response === undefined || (body?.errors === undefined && GATEWAY_ERRORS.includes(response.status))) {
    throw new ApiError('The worker that serves this page does not answer.', 0);
  }
  if (response.type === 'opaqueredirect') {
    throw new ApiError('A proxy asks for a new sign-in.', 401);
  }
  if (!response.ok || !body) {
    throw new ApiError(body?.errors?.[0] ?? `The answer had status ${response.status}, and no JSON.`, response.status);
  }
  return body;
}
