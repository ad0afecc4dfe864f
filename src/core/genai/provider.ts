/** Only ids that a maker's own API alone serves. `mistral-nemo` and `gpt-oss-120b` also run on people's own machines. */
const PROVIDER_BY_MODEL: readonly [RegExp, string][] = [
  [
    /^arn:aws[\w-]*:bedrock:|^([a-z-]+\.)?(anthropic|amazon|meta|mistral|cohere|ai21|deepseek|openai|qwen)\./,
    'aws_bedrock',
  ],
  [/^(gpt-(?!oss)|chatgpt-|o\d($|-)|text-embedding-(3|ada)|ft:gpt-|whisper-1$|computer-use-|codex-mini)/, 'openai'],
  [/^claude-/, 'anthropic'],
  [/^(models\/)?gemini-/, 'gcp.gen_ai'],
  [/^(mistral|ministral|magistral|codestral|pixtral|devstral|voxtral)-(.+-)?(latest|\d{4}|embed)$/, 'mistral_ai'],
  [/^deepseek-(chat|reasoner)$/, 'deepseek'],
  [/^grok-/, 'x_ai'],
  [/^command-.+-\d\d-\d{4}$/, 'cohere'],
  [/^sonar($|-)/, 'perplexity'],
  [/^voyage-/, 'voyageai'],
];

export function providerOfModel(model: string | undefined): string | undefined {
  return model === undefined ? undefined : PROVIDER_BY_MODEL.find(([pattern]) => pattern.test(model))?.[1];
}
