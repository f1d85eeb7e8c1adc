import { readFileSync } from 'node:fs';
import { load } from 'js-yaml';
import { expect, test } from 'vitest';
import { ALERT_RULES } from './alerts.ts';
import { chartFiles } from './chart.ts';

const files = chartFiles('1.0.0');
const values = load(files['values.yaml']);
const schema = JSON.parse(files['values.schema.json']);

test('the schema, the defaults and the templates know the same values', () => {
  const used = [
    ...Object.values(files)
      .join('')
      .matchAll(/\.Values\.(\w+)/g),
  ].map(([, name]) => name);
  const { global, ...known } = schema.properties;
  expect(new Set(Object.keys(known))).toEqual(new Set(Object.keys(values)));
  expect(new Set(used)).toEqual(new Set(Object.keys(values)));
  expect(schema.additionalProperties).toBe(false);
});

test.each(['metricsService', 'podDisruptionBudget', 'podMonitor', 'prometheusRule'])(
  'the schema takes the keys of %s, and no others',
  (name) => {
    expect(Object.keys(schema.properties[name].properties)).toEqual(Object.keys(values[name]));
    expect(schema.properties[name].additionalProperties).toBe(false);
  },
);

test('the disk limit has its default also where an upgrade reuses older values', () => {
  const uses = Object.values(files)
    .join('')
    .match(/{{[^}]*\.Values\.diskLimit[^}]*}}/g);
  expect(new Set(uses)).toEqual(
    new Set([`{{ .Values.diskLimit | default "${values.diskLimit}" }}`]),
  );
});

test('each alert has a case in which it fires', () => {
  const { tests } = load(readFileSync(new URL('alerts.test.yaml', import.meta.url), 'utf8'));
  const firing = tests
    .flatMap((each) => each.alert_rule_test)
    .filter((each) => each.exp_alerts.length > 0);
  expect(firing.map(({ alertname }) => alertname)).toEqual(ALERT_RULES.map(({ alert }) => alert));
});
