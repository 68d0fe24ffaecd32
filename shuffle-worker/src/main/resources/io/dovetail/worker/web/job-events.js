// What happened to a job along the way.

/** @import { Job, Snapshots } from './api.js' */
import { html } from './dom.js';
import { bytes, cluster, count, duration, plural, time } from './format.js';
import { badge, card, code, empty, jobLink, note, stateBadge, table } from './parts.js';

/** @param {Job} job */
export function lossCard(job) {
  if (job.losses.length === 0) {
    return card('Losses', empty('No data was lost.'));
  }
  /** @param {string} id */
  const title = (id) => {
    const index = job.results.findIndex((result) => result.id === id);
    return index < 0 ? code(id.slice(0, 8)) : `Result ${index + 1}`;
  };
  return card(
    'Losses',
    table(
      'Losses',
      [
        { title: 'When', cell: (loss) => time(loss.timestamp) },
        { title: 'Of', cell: (loss) => title(loss.result) },
        { title: 'Partitions', numeric: true, cell: (loss) => count(loss.partitions) },
      ],
      job.losses.toReversed(),
      (loss) => `${loss.timestamp} ${loss.result}`,
    ),
    note('Flink computes a lost partition again if a task still needs it.'),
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
      [
        { title: 'Id', cell: (it) => `${it.id}` },
        {
          title: 'Status',
          cell: (it) =>
            it.status === 'FAILED' ? [badge('Failed', 'bad'), note(it.failure_message ?? '')] : badge('Completed', 'good'),
        },
        { title: 'Taken', numeric: true, cell: (it) => time(it.trigger_timestamp) },
        { title: 'Took', numeric: true, cell: (it) => duration(it.end_to_end_duration) },
        {
          title: 'Producers done',
          numeric: true,
          cell: (it) => `${count(it.num_acknowledged_subtasks)} of ${count(it.num_subtasks)}`,
        },
        { title: 'Covers', numeric: true, cell: (it) => bytes(it.state_size) },
      ],
      history,
      (it) => it.id,
    ),
    note(`${count(counts.total)} taken, ${count(counts.failed)} failed, ${plural(counts.restored, 'takeover')} by a new JobManager.`),
  );
}

/** @param {Job} job */
export function otherRunsCard(job) {
  return card(
    'Other runs with this job id',
    table(
      'Other runs',
      [
        { title: 'Run', cell: (run) => jobLink(run, run.run) },
        { title: 'State', cell: (run) => stateBadge(run.state) },
        { title: 'Cluster', cell: (run) => html('bdi', { class: 'name' }, cluster(run.cluster)) },
        { title: 'Started', numeric: true, cell: (run) => time(run['start-time']) },
        { title: 'Shuffled', numeric: true, cell: (run) => bytes(run.bytes) },
      ],
      job['other-runs'],
      (run) => run.run,
    ),
  );
}
