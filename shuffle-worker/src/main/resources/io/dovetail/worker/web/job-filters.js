/** @import { Caller } from './api.js' */
import { html } from './dom.js';
import { JOB_STATES } from './job-parts.js';

/** Each change asks every worker, so it waits for a pause in the typing. */
const TYPING_PAUSE_MS = 250;

const SORTS = { '': 'Start time', bytes: 'Shuffled', 'stored-bytes': 'On disks' };

/**
 * The fields above the job list. Each has the name of its parameter, in the page's URL as in the API.
 * @param {URLSearchParams} parameters
 * @param {() => void} onChange
 */
export function jobFilters(parameters, onChange) {
  const states = Object.fromEntries(Object.entries(JOB_STATES).map(([value, [text]]) => [value, text]));
  const filters = {
    name: search('Part of a name, or the start of an id'),
    tenant: search('Any'),
    cluster: search('Any'),
    state: select({ '': 'Any', ...states }),
  };
  const sort = select(SORTS);
  const fields = Object.entries({ ...filters, sort });
  const tenant = html('label', {}, 'Tenant', filters.tenant);
  const labels = [
    html('label', {}, 'Name or id', filters.name),
    tenant,
    html('label', {}, 'Cluster', filters.cluster),
    html('label', {}, 'State', filters.state),
    html('label', {}, 'Sort by', sort),
  ];

  /** @type {number | undefined} */
  let pause;

  for (const [name, field] of fields) {
    field.value = parameters.get(name) ?? '';
    if (field instanceof HTMLSelectElement) {
      field.selectedIndex = Math.max(0, field.selectedIndex);
    }
    field.addEventListener('input', () => {
      clearTimeout(pause);
      // By then the reader may have opened a job.
      pause = setTimeout(() => field.isConnected && onChange(), field instanceof HTMLSelectElement ? 0 : TYPING_PAUSE_MS);
    });
  }

  return {
    element: html('div', { class: 'filters' }, ...labels),
    values: () => Object.fromEntries(fields.map(([name, field]) => [name, field.value.trim()])),
    areSet: () => Object.values(filters).some((field) => field.value.trim() !== ''),
    clear() {
      Object.values(filters).forEach((field) => (field.value = ''));
      onChange();
    },
    /**
     * A filter that the URL has set stays in sight, so that it can be cleared.
     * @param {Caller} caller
     */
    fitTo(caller) {
      const seesSeveralTenants = caller.name !== '' && caller['sees-all-jobs'];
      tenant.hidden = !seesSeveralTenants && filters.tenant.value === '';
    },
  };
}

/** @param {string} placeholder */
function search(placeholder) {
  return html('input', { type: 'search', placeholder, maxlength: 512, autocapitalize: 'none', spellcheck: 'false' });
}

/** @param {Record<string, string>} options the text for each value */
function select(options) {
  return html('select', {}, ...Object.entries(options).map(([value, text]) => html('option', { value }, text)));
}
