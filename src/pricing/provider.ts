const PROVIDER_BY_MODEL: readonly [RegExp, string][] = [
  [
    /^arn:aws[\w-]*:bedrock:|^([a-z-]+\.)?(anthropic|amazon|meta|mistral|cohere|ai21|deepseek|openai|qwen)\./,
    'aws_bedrock',
  ],
  [/^(gpt-|chatgpt-|o\d($|-)|text-embedding-(3|ada)|ft:gpt-)/, 'openai'],
  [/^claude-/, 'anthropic'],
  [/^gemini-/, 'google'],
  [/^(mistral|ministral|magistral|codestral|pixtral)-/, 'mistral'],
  [/^deepseek-(chat|reasoner)/, 'deepseek'],
  [/^grok-/, 'x_ai'],
  [/^command-/, 'cohere'],
];

export function providerOfModel(model: string | undefined): string | undefined {
  return model === undefined ? undefined : PROVIDER_BY_MODEL.find(([pattern]) => pattern.test(model))?.[1];
}
