// What package.json must declare. docs/architecture.md states the rule, and the build enforces it.
import { isBuiltin } from 'node:module';

/** A dependency for the sake of its types. Importing zod takes 60 ms; the part that we use, inlined, takes a few. */
const INLINED_DEPENDENCIES = ['zod'];

const packageOf = (specifier) => /^(@[^/]+\/)?[^/]+/.exec(specifier)[0];
const packagesOf = (specifiers) =>
  new Set(specifiers.filter((name) => !name.startsWith('.') && !isBuiltin(name)).map(packageOf));

const installedPackages = ({ dependencies, optionalDependencies, peerDependencies }) =>
  Object.keys({ ...dependencies, ...optionalDependencies, ...peerDependencies });

/** The packages that the built code leaves to the user's node_modules. */
export function externalPackages(manifest) {
  return installedPackages(manifest).filter((name) => !INLINED_DEPENDENCIES.includes(name));
}

/** Where the manifest differs from what these esbuild results and the declarations' imports use. */
export function dependencyFaults(manifest, results, typeImports) {
  const installed = installedPackages(manifest);
  const required = Object.keys(manifest.dependencies);
  const imports = results
    .flatMap(({ metafile }) => Object.entries(metafile.inputs))
    .flatMap(([path, input]) => (path.includes('node_modules/') ? [] : input.imports));
  const imported = packagesOf([...imports.filter((one) => one.external).map((one) => one.path), ...typeImports]);
  const inlined = packagesOf(imports.filter((one) => !one.external).flatMap((one) => one.original ?? []));
  const mayBeInlined = [...Object.keys(manifest.devDependencies), ...INLINED_DEPENDENCIES];

  const missing = (names, among) => [...names].filter((name) => !among.includes(name));
  return [
    ...missing(imported, installed).map((name) => `${name} is imported by dist/, but is no dependency`),
    ...missing(required, [...imported]).map((name) => `${name} is a dependency, but dist/ never imports it`),
    ...missing(inlined, mayBeInlined).map((name) => `${name} is inlined, but is no dev dependency`),
  ];
}
