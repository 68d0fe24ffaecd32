/** @import { Job, Snapshots } from './api.js' */
import { get } from './api.js';
import { html, update } from './dom.js';
import { engineOf } from './engine.js';
import { bytes, cluster, count, duration, plural, time } from './format.js';
import { isOlderRecord, otherRunsCard, settingsCard, snapshotCard } from './job-cards.js';
import { nameOf, stateBadge } from './job-parts.js';
import { refreshOtherPages } from './other-pages.js';
import { code, note, tile } from './parts.js';
import { resultList } from './result-list.js';
import { timelineCard } from './timeline.js';

/** A longer name gets smaller type, and follows the state. */
const LONG_NAME = 80;

/**
 * @param {string} id
 * @param {URLSearchParams} parameters `run` and `tenant`, if not the latest run is meant
 * @returns {import('./main.js').View}
 */
export function jobView(id, parameters) {
  const which = { run: parameters.get('run') ?? '', tenant: parameters.get('tenant') ?? '' };
  const head = html('div');
  const timeline = timelineCard();
  const results = resultList();
  const end = html('div');
  return {
    element: html('div', {}, head, timeline.element, results.element, end),
    async refresh() {
      /** @type {Job} */
      const job = await get(`jobs/${id}`, which);
      which.run = job.run;
      which.tenant = job.tenant ?? '';
      const [snapshots] = await Promise.all([
        /** @type {Promise<Snapshots>} */ (get(`jobs/${id}/snapshots`, which)),
        refreshOtherPages(),
      ]);
      update(head, ...heading(job), ...warnings(job), tiles(job));
      timeline.show(job);
      results.show(job);
      update(
        end,
        html('div', { class: 'pair' }, settingsCard(job), job.engine === 'Flink' && snapshotCard(snapshots)),
        job['other-runs'].length > 0 && otherRunsCard(job),
      );
      return { title: `${nameOf(job)} · Dovetail`, againInMs: job.state === 'RUNNING' ? 2000 : 15_000 };
    },
  };
}

/** @param {Job} job */
function heading(job) {
  const name = nameOf(job);
  return [
    html(
      'div',
      { class: 'title' },
      html('h1', { class: name.length > LONG_NAME ? 'long' : '' }, html('bdi', {}, name)),
      stateBadge(job),
    ),
    note(
      html('a', { href: '#/' }, 'All jobs'),
      ' · ',
      code(job.jid),
      job.tenant !== undefined && ` · tenant ${job.tenant}`,
      ` · ${engineOf(job).cluster} `,
      html('bdi', {}, cluster(job.cluster)),
      ` · started ${time(job['start-time'])}`,
    ),
  ];
}

/** @param {Job} job */
function warnings(job) {
  const [silentSince, local] = [job['jobmanager-silent-since'], job['local-partitions']];
  const { master, process } = engineOf(job);
  /** @type {(finding: string, meaning: string) => Element} */
  const callout = (finding, meaning) =>
    html('p', { class: 'callout' }, html('span', {}, html('strong', {}, finding), ' ', meaning));
  return [
    silentSince !== undefined &&
      callout(
        `The ${master} has been silent since ${time(silentSince)}.`,
        "Check that it runs and can reach the workers. They keep the job's data until its lease ends.",
      ),
    local > 0 &&
      callout(
        `${plural(local, 'partition')} stayed on ${process}s.`,
        `Such data would be lost with its ${process}, and the sizes here leave it out.`,
      ),
  ];
}

/** @param {Job} job */
function tiles(job) {
  const [waited, lost] = [job['worker-wait-time'], job['lost-partitions']];
  return html(
    'dl',
    { class: 'tiles' },
    tile(job.state === 'RUNNING' ? 'Running for' : 'Took', duration(job.duration), plural(job.results.length, 'result')),
    isOlderRecord(job)
      ? tile('Waited', '–', 'Not recorded')
      : tile('Waited', waited === 0 ? '0 s' : duration(waited), 'For workers', waited > 0 ? 'warn' : ''),
    tile('Shuffled', bytes(job.bytes), `${bytes(job['compressed-bytes'])} compressed`),
    tile('Stored now', bytes(job['stored-bytes']), 'On disks, with all copies'),
    tile('Retries', count(job.retries), 'Producers run again'),
    tile('Lost partitions', count(lost), 'No worker had them', lost > 0 ? 'bad' : ''),
  );
}
