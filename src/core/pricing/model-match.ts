import type { MatchLogic, ModelInfo } from '@pydantic/genai-prices';

/** What may follow a model's name without making it another model: a date, a revision, `latest`, a fine-tune's owner. */
const REVISION = /([-@](\d{4}-\d\d-\d\d|\d\d-\d\d(\d\d)?|\d{3,8}|latest|preview|v1)|(?<=\d{8})-v\d|:\d+|[-@.])$/;
const FINE_TUNE = /^(ft:[^:]+):.*|(\.ft)-.*/;
const MAX_REVISIONS = 6;

export function withoutRevision(id: string): string {
  let name = id.toLowerCase().replace(FINE_TUNE, '$1$2').replace(/-v\d@/, '@');
  for (let left = MAX_REVISIONS; left > 0; left--) name = name.replace(REVISION, '');
  return name;
}

/** The table also matches by prefix, and so takes a new `claude-opus-4-10` for `claude-opus-4-1`. */
export function isSameModel(id: string, { id: listedId, match }: ModelInfo): boolean {
  const name = withoutRevision(id);
  const isName = (listed: string): boolean => name.endsWith(withoutRevision(listed));
  const matches = (logic: MatchLogic): boolean => {
    if ('or' in logic) return logic.or.some(matches);
    if ('and' in logic) return logic.and.some(matches);
    if ('regex' in logic) return logic.regex.endsWith('$') && new RegExp(logic.regex).test(id);
    return Object.values(logic).some(isName);
  };
  return isName(listedId) || matches(match);
}
