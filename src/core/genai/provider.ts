const PROVIDER_BY_MODEL: readonly [RegExp, string][] = [
  [
    /^arn:aws[\w-]*:bedrock:|^([a-z-]+\.)?(anthropic|amazon|meta|mistral|cohere|ai21|deepseek|openai|qwen)\./,
    'aws_bedrock',
  ],
  [/^(gpt-(?!oss)|chatgpt-|o\d($|-)|text-embedding-(3|ada)|ft:gpt-)/, 'openai'],
  [/^claude-/, 'anthropic'],
  [/^gemini-/, 'gcp.gen_ai'],
  [/^(mistral|ministral|magistral|codestral|pixtral)-/, 'mistral_ai'],
  [/^deepseek-(chat|reasoner)/, 'deepseek'],
  [/^grok-/, 'x_ai'],
  [/^command-/, 'cohere'],
];

export function providerOfModel(model: string | undefined): string | undefined {
  return model === undefined ? undefined : PROVIDER_BY_MODEL.find(([pattern]) => pattern.test(model))?.[1];
}
