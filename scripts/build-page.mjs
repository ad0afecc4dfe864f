import { build } from 'esbuild';

const page = 'src/ui';

export const buildPage = () =>
  build({
    metafile: true,
    entryPoints: [
      `${page}/main.tsx`,
      `${page}/index.html`,
      `${page}/icon.svg`,
      { in: `${page}/styles/main.css`, out: 'main' },
    ],
    loader: { '.html': 'copy', '.svg': 'copy' },
    bundle: true,
    minify: true,
    format: 'esm',
    target: 'es2023',
    outdir: 'dist/page',
  });
