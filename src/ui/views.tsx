import type { ComponentType } from 'preact';
import { BusView } from './bus/bus-view.js';
import { CompareView } from './compare/compare-view.js';
import { ConversationView } from './conversation/conversation-view.js';
import { CostsView } from './costs/costs-view.js';
import { RunView } from './run/run-view.js';
import { RunsView } from './runs/runs-view.js';

interface View {
  /** A pattern for wouter. server/page.ts lists how these begin. */
  path: string;
  /** Its tab in the header, if it has one. */
  label?: string;
  View: ComponentType;
}

export const VIEWS: View[] = [
  { path: '/', View: RunsView },
  { path: '/runs', label: 'Runs', View: RunsView },
  { path: '/runs/:traceId/:spanId?/:tab?', View: RunView },
  { path: '/conversation', View: ConversationView },
  { path: '/bus', label: 'Bus inspector', View: BusView },
  { path: '/costs', label: 'Cost and quality', View: CostsView },
  { path: '/compare', label: 'Compare', View: CompareView },
];
