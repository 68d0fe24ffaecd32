/** @import { Job, JobEvent } from './api.js' */
import { html } from './dom.js';
import { duration, plural, time } from './format.js';
import { badge, card, note, shortList, table, withCommands } from './parts.js';

const SHOWN_AT_FIRST = 10;

/** @type {Record<string, [string, import('./parts.js').Tone]>} */
const TYPES = {
  WAIT: ['Wait', 'warn'],
  OUTAGE: ['Outage', 'warn'],
  LOSS: ['Loss', 'bad'],
  RERUN: ['Rerun', 'warn'],
  QUOTA: ['Quota', 'bad'],
  NO_SPACE: ['No space', 'bad'],
  FALLBACK: ['Fallback', 'warn'],
  LOCAL: ['On TaskManagers', 'plain'],
  SETTING: ['Setting', 'plain'],
  FAILURE: ['Failure', 'bad'],
  RECOVERY: ['Recovery', 'busy'],
  JOBMANAGER_SILENT: ['JobManager silent', 'warn'],
};

/** What slowed or failed a job. A long timeline shows its end first, since that is where a failure is. */
export function timelineCard() {
  const list = shortList('events', SHOWN_AT_FIRST);
  const element = card('Timeline', list.element);
  return {
    element,
    /** @param {Job} job */
    show(job) {
      const [events, omitted] = [job.timeline, job['timeline-omitted']];
      element.hidden = events.length === 0;
      list.show(events.length, (shown) => [
        shown < events.length && note(`These are the last ${plural(shown, 'event')}.`),
        table('Timeline', 'medium', columns(job), events.slice(events.length - shown), (event) => events.indexOf(event)),
        omitted > 0 && note(`The record had no room for ${plural(omitted, 'more event')}.`),
      ]);
    },
  };
}

/**
 * @param {Job} job
 * @returns {import('./parts.js').Column<JobEvent>[]}
 */
function columns(job) {
  /** @param {JobEvent} event */
  const when = ({ timestamp }) => [
    html('span', { class: 'unbroken' }, time(timestamp)),
    timestamp > job['start-time'] && note(`${duration(timestamp - job['start-time'])} into the job`),
  ];
  return [
    { title: 'When', style: 'brief', cell: when },
    { title: 'Event', style: 'brief', cell: (event) => badge(...(TYPES[event.type] ?? [event.type, 'plain'])) },
    { title: 'What happened', style: 'prose', cell: (event) => withCommands(event.message) },
  ];
}
