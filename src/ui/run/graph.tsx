import { Graph as Layout, layout, type Point } from '@dagrejs/dagre';
import { useMemo } from 'preact/hooks';
import type { AgentGraph } from '../../ledger/queries/shapes.js';
import { clipMiddle, count, plural, shortHash } from '../format.js';
import { Notice } from '../parts/notices.js';

const NODE = { width: 210, height: 58 };
// Layout takes more than linear time, and a larger graph cannot be read anyway.
const MAX_ELEMENTS = 300;
// A wide graph shrinks this far to fit, and then scrolls.
const MIN_SCALE = 0.75;

function arrowsOf({ handoffs, calls }: AgentGraph) {
  const arrows = calls.map((call) => ({ ...call, text: 'calls', handoffs: 0 }));
  const byRoute = new Map<string, (typeof arrows)[number]>();
  for (const { from, to, hash } of handoffs) {
    const route = JSON.stringify([from, to]);
    const known = byRoute.get(route);
    if (known) known.text = `${++known.handoffs} handoffs`;
    else byRoute.set(route, { from, to, text: `handoff ${shortHash(hash)}`, handoffs: 1 });
  }
  return [...arrows, ...byRoute.values()];
}

function arrange(graph: AgentGraph) {
  const arrows = arrowsOf(graph);
  if (graph.agents.length + arrows.length > MAX_ELEMENTS) return undefined;
  // Names such as __proto__ are not safe as the layout's keys.
  const ids = new Map(graph.agents.map(({ name }, index) => [name, String(index)]));
  const idOf = (name: string) => ids.get(name) as string;
  const plan = new Layout().setGraph({ rankdir: 'LR', ranksep: 56, nodesep: 28, marginx: 8, marginy: 8 });
  for (const id of ids.values()) plan.setNode(id, { ...NODE });
  for (const { from, to, text } of arrows) {
    plan.setEdge(idOf(from), idOf(to), { width: text.length * 7.5 + 16, height: 24, labelpos: 'c' });
  }
  layout(plan);
  return {
    size: plan.graph(),
    nodes: graph.agents.map((agent) => ({ ...agent, place: plan.node(idOf(agent.name)) })),
    edges: arrows.map((arrow) => ({ ...arrow, place: plan.edge(idOf(arrow.from), idOf(arrow.to)) })),
  };
}

/** A line through the points, with its corners rounded. */
function curve(points: Point[]): string {
  const steps = points.map(({ x, y }, index) => {
    const next = points[index + 1];
    if (index === 0 || !next) return `${index === 0 ? 'M' : 'L'}${x},${y}`;
    const share = index === points.length - 2 ? 0.8 : 0.5;
    return `Q${x},${y} ${x + (next.x - x) * share},${y + (next.y - y) * share}`;
  });
  return steps.join(' ');
}

export function Graph({ graph }: { graph: AgentGraph }) {
  const drawing = useMemo(() => arrange(graph), [JSON.stringify(graph)]);
  if (!drawing) return <Notice>With {count(graph.agents.length)} agents, this graph is too large to draw.</Notice>;
  const { width = 0, height } = drawing.size;
  return (
    <div class="card scrolls graph">
      <svg
        role="img"
        aria-label="Graph of agents and handoffs"
        viewBox={`0 0 ${width} ${height}`}
        style={{ maxWidth: width, minWidth: width * MIN_SCALE }}
      >
        <marker id="arrow" viewBox="0 0 10 10" refX="9" refY="5" markerWidth="6" markerHeight="6" orient="auto">
          <path d="M0,0 L10,5 L0,10 z" />
        </marker>
        {drawing.edges.map(({ from, to, text, handoffs, place }) => (
          <g key={JSON.stringify([from, to])} class={handoffs > 0 ? 'edge' : 'edge call'}>
            <path d={curve(place.points)} marker-end="url(#arrow)" />
            <rect x={place.x - place.width / 2} y={place.y - 12} width={place.width} height={24} rx={12} />
            <text x={place.x} y={place.y + 4}>
              {text}
            </text>
          </g>
        ))}
        {drawing.nodes.map(({ name, modelCalls, toolCalls, place }) => (
          <g key={name} class="node" transform={`translate(${place.x},${place.y})`}>
            <title>{name}</title>
            <rect x={-NODE.width / 2} y={-NODE.height / 2} {...NODE} rx={9} />
            <text y={-3}>{clipMiddle(name, 24)}</text>
            <text y={15} class="note">
              {modelCalls + toolCalls === 0
                ? 'no calls of its own'
                : `${plural(modelCalls, 'model call')} · ${plural(toolCalls, 'tool call')}`}
            </text>
          </g>
        ))}
      </svg>
    </div>
  );
}
