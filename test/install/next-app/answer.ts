import { getGlobalTraceProvider } from '@openai/agents';
import { withLabels, withOrg } from 'spanledger';

/** Makes a route that answers for the tenant in the URL. */
export const route = (answer: (question: string) => Promise<unknown>) => async (request: Request) => {
  const orgId = new URL(request.url).searchParams.get('org') ?? undefined;
  const question = await request.text();
  const reply = await withOrg(orgId, () => withLabels({ user: `user-of-${orgId}` }, () => answer(question)));
  // Any upload to OpenAI happens now, and not some seconds later.
  await getGlobalTraceProvider().forceFlush();
  return new Response(String(reply));
};
