// The words that a job's own users know.

const WORDS = {
  Flink: { name: 'Flink', master: 'JobManager', process: 'TaskManager', cluster: 'cluster' },
  Spark: { name: 'Spark', master: 'driver', process: 'executor', cluster: 'application' },
};

/** @typedef {typeof WORDS.Flink} Engine */

/** @param {import('./api.js').JobSummary} job */
export function engineOf(job) {
  return WORDS[job.engine];
}

/** @param {Engine} engine */
export function silentLabel({ master }) {
  return `${master.charAt(0).toUpperCase()}${master.slice(1)} silent`;
}
