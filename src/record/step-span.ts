import { Ledger } from '../events/attributes.js';
import { Activity, type Ending, type Origin, type Start } from './activity.js';

/** A graph node or a named stage. It gives no event unless it is given a state change. */
export class StepSpan extends Activity {
  constructor(origin: Origin, start: Start & { name: string }) {
    super(origin, { name: `step ${start.name}`, kind: 'step' }, start);
  }

  override end(ending: Ending & { output?: unknown } = {}): void {
    this.setContent(Ledger.output, ending.output);
    super.end(ending);
  }
}
