import { isBuiltin } from 'node:module';

/**
 * An esbuild plugin for inlining a CommonJS package into ESM, where there is no `require`: what the package requires
 * from Node or from the `external` packages is imported instead.
 */
export const requiredAsImports = (external) => ({
  name: 'required-as-imports',
  setup(build) {
    build.onResolve({ filter: /^[^.]/ }, ({ kind, path }) =>
      kind === 'require-call' && (isBuiltin(path) || external.includes(path))
        ? { path, namespace: 'imported' }
        : undefined,
    );
    build.onLoad({ filter: /./, namespace: 'imported' }, ({ path }) => ({ contents: `export * from '${path}';` }));
  },
});
