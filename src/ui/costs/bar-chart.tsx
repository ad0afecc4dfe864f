import { BarController, BarElement, CategoryScale, Chart, LinearScale, Tooltip } from 'chart.js';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { clip } from '../format.js';
import { useTheme } from '../theme.js';

Chart.register(BarController, BarElement, CategoryScale, LinearScale, Tooltip);

const BAR_ROW_HEIGHT = 26;

interface Props {
  label: string;
  /** An undefined value is unknown, and gets no bar. */
  bars: { name: string; value: number | undefined }[];
  format(value: number): string;
  /** Formats the axis. */
  tick(value: number): string;
  upright?: boolean;
}

export function BarChart({ label, bars, format, tick, upright }: Props) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const theme = useTheme();
  useLayoutEffect(() => {
    const element = canvas.current as HTMLCanvasElement;
    const { color, accentColor, borderColor, fontFamily } = getComputedStyle(element);
    Chart.defaults.font.family = fontFamily;
    const names = { grid: { display: false }, border: { color: borderColor }, ticks: { color, maxRotation: 0 } };
    const values = {
      beginAtZero: true,
      grid: { color: borderColor },
      border: { display: false },
      ticks: { color, maxRotation: 0, maxTicksLimit: 4, callback: (value: unknown) => tick(Number(value)) },
    };
    const chart = new Chart(element, {
      type: 'bar',
      data: {
        labels: bars.map(({ name, value }) =>
          value === undefined ? `${clip(name, 22)} (unavailable)` : clip(name, 36),
        ),
        datasets: [
          {
            data: bars.map(({ value }) => value ?? null),
            backgroundColor: accentColor,
            borderRadius: 3,
            maxBarThickness: upright ? 44 : 16,
          },
        ],
      },
      options: {
        animation: false,
        maintainAspectRatio: false,
        indexAxis: upright ? 'x' : 'y',
        scales: upright ? { x: names, y: values } : { x: values, y: names },
        plugins: { tooltip: { displayColors: false, callbacks: { label: ({ raw }) => format(raw as number) } } },
      },
    });
    return () => chart.destroy();
  }, [JSON.stringify(bars), format, theme]);
  return (
    <div class="chart" style={{ height: upright ? 190 : bars.length * BAR_ROW_HEIGHT + 36 }}>
      <canvas ref={canvas} role="img" aria-label={label} />
    </div>
  );
}
