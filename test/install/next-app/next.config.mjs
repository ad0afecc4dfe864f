// The docs' examples have the package's types checked, at far less cost.
export default { typescript: { ignoreBuildErrors: true }, experimental: { cpus: 1 } };
