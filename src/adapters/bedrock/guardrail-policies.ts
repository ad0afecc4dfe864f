import { isObject } from '../../core/json/json.js';

/** The policies that acted, such as `contentPolicy:PROMPT_ATTACK`. Both parts are the service's own words, and no content. */
export function policiesOf(assessments: readonly unknown[]): string[] {
  const policies = assessments.filter(isObject).flatMap((assessment) =>
    Object.entries(assessment).flatMap(([policy, lists]) => {
      const findings = policy.endsWith('Policy') && isObject(lists) ? Object.values(lists).flat().filter(isObject) : [];
      return findings
        .filter(({ action }) => action !== 'NONE')
        .map(({ type }) => (type ? `${policy}:${type}` : policy));
    }),
  );
  return [...new Set(policies)];
}
