import { setQuery, useQuery } from '../address.js';
import { FilterBar, useChoices } from '../filter/filter-bar.js';
import { Select, TextFilter } from '../parts/controls.js';
import { Heading } from '../parts/heading.js';
import { Empty } from '../parts/notices.js';
import { ComparisonCards } from './comparison-cards.js';

export function CompareView() {
  const { key = '', a, b } = useQuery();
  const choose = (chosen: string) => setQuery({ key: chosen, a: undefined, b: undefined });
  return (
    <>
      <Heading title="Compare" />
      <FilterBar>
        <Select label="Compare by" unset="Choose a label" value={key} options={useChoices('label')} onChoose={choose} />
        {key && <Sides key={key} label={key} />}
      </FilterBar>
      {key && a && b ? (
        <ComparisonCards label={key} a={a} b={b} />
      ) : (
        <Empty title="Choose a label and two of its values">
          <p>
            Runs get labels from <code>withLabels</code>, and <code>runExperiment</code> sets <code>experiment</code>.
          </p>
        </Empty>
      )}
    </>
  );
}

/** There may be too many values to choose from. */
function Sides({ label }: { label: string }) {
  const values = useChoices(`label.${label}`);
  return (
    <>
      <TextFilter name="a" label="Baseline" type="text" suggestions={values} />
      <TextFilter name="b" label="Candidate" type="text" suggestions={values} />
    </>
  );
}
