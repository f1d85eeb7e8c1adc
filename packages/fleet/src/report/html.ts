import escapeHtml from 'escape-html';
import {
  FINDING_TYPES,
  type ClusterReport,
  type Finding,
  type Report,
  type ReportedOperator,
} from './findings.ts';

class Markup {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

type Value = Markup | string | number | false | undefined | readonly Value[];

function render(value: Value): string {
  if (value instanceof Markup) return value.text;
  if (typeof value === 'object') return value.map(render).join('');
  return value === undefined || value === false ? '' : escapeHtml(String(value));
}

/** Every value is escaped, unless it came from this tag itself. */
const markup = (parts: TemplateStringsArray, ...values: Value[]) =>
  new Markup(String.raw({ raw: parts }, ...values.map(render)));

const STYLE = markup`
:root { color-scheme: light dark; --line: #8884; --bad: #c62828; --due: #a15c00; --note: #546e7a }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 72rem; margin: 2rem auto; padding: 0 1rem }
h1, h2 { margin-bottom: .2rem; overflow-wrap: anywhere }
p { margin-top: 0 }
.quiet { opacity: .7 }
.counts { display: flex; flex-wrap: wrap; gap: .6rem; margin: 1rem 0 }
.counts div { border: 1px solid var(--line); border-radius: 6px; padding: .5rem .9rem }
.counts b { display: block; font-size: 1.5rem }
table { border-collapse: collapse; width: 100%; table-layout: fixed }
th, td { border-top: 1px solid var(--line); padding: .5rem; text-align: left; vertical-align: top }
td { overflow-wrap: anywhere; unicode-bidi: isolate }
thead th:nth-child(-n+2) { width: 19% }
thead th:nth-child(3) { width: 10% }
ul { list-style: none; margin: 0; padding: 0; display: grid; gap: .3rem }
.tag { border-radius: 4px; color: #fff; font-size: .8rem; padding: .1rem .4rem; white-space: nowrap }
.tag { background: var(--due) }
.failing, .kubernetes { background: var(--bad) }
.outdated, .over-privileged, .unchecked { background: var(--note) }
`;

const findingItem = ({ type, message, unchecked }: Finding) =>
  unchecked
    ? markup`<li><span class="tag unchecked">${type}?</span> Not checked. ${message}</li>`
    : markup`<li><span class="tag ${type}">${type}</span> ${message}</li>`;

function operatorRow(operator: ReportedOperator) {
  const { findings } = operator;
  const list = markup`<ul>${findings.map(findingItem)}</ul>`;
  return markup`
<tr><td>${operator.package ?? operator.name}<br><small class="quiet">${operator.kind}</small></td>
<td>${operator.namespace}</td><td>${operator.version ?? '-'}</td>
<td>${findings.length > 0 ? list : markup`<span class="quiet">None</span>`}</td></tr>`;
}

function clusterSection({ name, kubernetes, error, operators }: ClusterReport) {
  const urgency = ({ findings: [first] }: ReportedOperator) =>
    first ? FINDING_TYPES.indexOf(first.type) : FINDING_TYPES.length;
  const rows = operators.toSorted((a, b) => urgency(a) - urgency(b)).map(operatorRow);
  const table = markup`
<table><thead><tr><th>Operator</th><th>Namespace</th><th>Version</th><th>Findings</th></tr></thead>
<tbody>${rows}</tbody></table>`;
  const body = error
    ? markup`<p><span class="tag failing">not read</span> ${error}</p>`
    : markup`<p class="quiet">Kubernetes ${kubernetes}. Operators: ${rows.length}.</p>${rows.length > 0 && table}`;
  return markup`<h2>${name}</h2>${body}`;
}

/** One page that needs no other file. It has no script, and its policy would let none run. */
export function reportAsHtml({ time, upgradeTo, clusters }: Report): string {
  const operators = clusters.flatMap((each) => each.operators);
  const counts = FINDING_TYPES.filter((type) => upgradeTo ?? type !== 'kubernetes').map((type) => {
    const found = operators.filter(({ findings }) =>
      findings.some((each) => each.type === type && !each.unchecked),
    );
    return markup`<div><b>${found.length}</b>${type === 'kubernetes' ? `break on ${upgradeTo}` : type}</div>`;
  });
  return markup`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Operators</title><style>${STYLE}</style></head>
<body><h1>Operators</h1><p class="quiet">As of ${time}</p>
<div class="counts"><div><b>${operators.length}</b>installed</div>${counts}</div>
${clusters.map(clusterSection)}
</body></html>`.text;
}
