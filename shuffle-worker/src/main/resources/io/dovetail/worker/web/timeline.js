/** @import { Job, JobEvent } from './api.js' */
import { html } from './dom.js';
import { engineOf, silentLabel } from './engine.js';
import { duration, plural, time } from './format.js';
import { badge, card, note, shortList, table, withCommands } from './parts.js';

const SHOWN_AT_FIRST = 10;

/** @type {(engine: import('./engine.js').Engine) => Record<string, [string, import('./parts.js').Tone]>} */
const types = (engine) => ({
  WAIT: ['Wait', 'warn'],
  OUTAGE: ['Outage', 'warn'],
  LOSS: ['Loss', 'bad'],
  RERUN: ['Rerun', 'warn'],
  QUOTA: ['Quota', 'bad'],
  NO_SPACE: ['No space', 'bad'],
  FALLBACK: ['Fallback', 'warn'],
  LOCAL: [`On ${engine.process}s`, 'plain'],
  SETTING: ['Setting', 'plain'],
  FAILURE: ['Failure', 'bad'],
  RECOVERY: ['Recovery', 'busy'],
  JOBMANAGER_SILENT: [silentLabel(engine), 'warn'],
});

/** What slowed or failed a job. Of a long timeline it first shows the start and the end: the cause and the outcome. */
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
        shown < events.length && note(`These are the first ${shown / 2} and the last ${shown / 2} events.`),
        table('Timeline', 'medium', columns(job), ends(events, shown), (event) => events.indexOf(event)),
        omitted > 0 && note(`The record had no room for ${plural(omitted, 'more event')}.`),
      ]);
    },
  };
}

/**
 * @param {JobEvent[]} events
 * @param {number} shown
 */
function ends(events, shown) {
  return events.toSpliced(Math.floor(shown / 2), events.length - shown);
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
    { title: 'Event', style: 'brief', cell: (event) => badge(...(types(engineOf(job))[event.type] ?? [event.type, 'plain'])) },
    { title: 'What happened', style: 'prose', cell: (event) => withCommands(event.message) },
  ];
}
