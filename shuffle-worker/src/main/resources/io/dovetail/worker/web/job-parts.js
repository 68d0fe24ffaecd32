// How a job is named and marked wherever it appears.

/** @import { JobSummary } from './api.js' */
import { queryOf } from './api.js';
import { html } from './dom.js';
import { engineOf, silentLabel } from './engine.js';
import { badge, shortened } from './parts.js';

/** @type {Record<string, [string, import('./parts.js').Tone]>} */
export const JOB_STATES = {
  RUNNING: ['Running', 'busy'],
  FINISHED: ['Finished', 'good'],
  FAILED: ['Failed', 'bad'],
  CANCELED: ['Cancelled', 'plain'],
  ENDED: ['Ended', 'plain'],
  EXPIRED: ['Expired', 'warn'],
};

/**
 * Nobody knows whether a job with a silent master still runs.
 * @param {JobSummary} job
 */
export function stateBadge(job) {
  return job['jobmanager-silent-since'] === undefined
    ? badge(...(JOB_STATES[job.state] ?? [job.state, 'plain']))
    : badge(silentLabel(engineOf(job)), 'warn');
}

/** @param {JobSummary} job */
export function nameOf(job) {
  return job.name.trim() === '' ? `Job ${job.jid.slice(0, 8)}` : job.name;
}

/**
 * @param {JobSummary} job
 * @param {string} text
 */
export function jobLink(job, text) {
  const href = `#/jobs/${encodeURIComponent(job.jid)}${queryOf({ run: job.run, tenant: job.tenant ?? '' })}`;
  return html('a', { href, class: 'name' }, shortened(text));
}

/**
 * Two tenants can have the same run id.
 * @param {JobSummary} job
 */
export function keyOf(job) {
  return `${job.run} ${job.tenant ?? ''}`;
}
