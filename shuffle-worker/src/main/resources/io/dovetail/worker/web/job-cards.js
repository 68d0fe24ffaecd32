// The cards at the end of a job's page.

/** @import { Job, Snapshots } from './api.js' */
import { html } from './dom.js';
import { bytes, cluster, count, duration, plural, time } from './format.js';
import { jobLink, keyOf, stateBadge } from './job-parts.js';
import { badge, card, code, empty, note, shortened, table } from './parts.js';

/**
 * Only a record that an older release wrote or stored has no settings. It has no waits either, and no events but losses.
 * @param {Job} job
 */
export function isOlderRecord(job) {
  return Object.keys(job.settings).length === 0;
}

/** @param {Job} job */
export function settingsCard(job) {
  const rows = Object.entries(job.settings).map(([key, value]) =>
    html('div', {}, html('dt', {}, code(key)), html('dd', {}, code(value))),
  );
  return card(
    'Settings in effect',
    isOlderRecord(job)
      ? empty('An older plugin or worker kept this record, so it has no settings, operator names, waits or peak sizes.')
      : html('dl', { class: 'settings' }, ...rows),
  );
}

/** @param {Snapshots} snapshots */
export function snapshotCard({ counts, history }) {
  if (history.length === 0) {
    return card('Snapshots', empty('None. Flink takes them only with ', code('execution.batch.job-recovery.enabled'), '.'));
  }
  return card(
    'Snapshots',
    table(
      'Snapshots',
      'medium',
      [
        { title: 'Id', cell: (it) => `${it.id}` },
        {
          title: 'Status',
          style: 'double',
          cell: (it) =>
            it.status === 'FAILED' ? [badge('Failed', 'bad'), note(it.failure_message ?? '')] : badge('Completed', 'good'),
        },
        { title: 'Taken', style: 'numeric', cell: (it) => time(it.trigger_timestamp) },
        { title: 'Took', style: 'numeric', cell: (it) => duration(it.end_to_end_duration) },
        {
          title: 'Producers done',
          style: 'numeric',
          cell: (it) => `${count(it.num_acknowledged_subtasks)} of ${count(it.num_subtasks)}`,
        },
        { title: 'Covers', style: 'numeric', cell: (it) => bytes(it.state_size) },
      ],
      history,
      (it) => it.id,
    ),
    note(
      `${count(counts.total)} taken, ${count(counts.failed)} failed, ${plural(counts.restored, 'takeover')} by a new JobManager.`,
    ),
  );
}

/** @param {Job} job */
export function otherRunsCard(job) {
  return card(
    'Other runs with this job id',
    table(
      'Other runs',
      'medium',
      [
        {
          title: 'Run',
          style: 'lead',
          cell: (run) => [jobLink(run, run.run), run.tenant !== undefined && note(run.tenant)],
        },
        { title: 'State', style: 'prose', cell: stateBadge },
        { title: 'Cluster', cell: (run) => shortened(cluster(run.cluster)) },
        { title: 'Started', style: 'numeric', cell: (run) => time(run['start-time']) },
        { title: 'Shuffled', style: 'numeric', cell: (run) => bytes(run.bytes) },
      ],
      job['other-runs'],
      keyOf,
    ),
  );
}
