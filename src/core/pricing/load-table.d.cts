export function loadTable(): typeof import('@pydantic/genai-prices');
