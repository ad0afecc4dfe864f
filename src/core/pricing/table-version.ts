/** The package does not tell its version, so package.json pins it exactly and a test keeps the two equal. */
export const TABLE_VERSION = 'genai-prices@0.1.13';
