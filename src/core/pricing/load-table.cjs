// CommonJS, because only require() loads late and synchronously in ESM, CommonJS and bundles alike.
exports.loadTable = () => require('@pydantic/genai-prices');
