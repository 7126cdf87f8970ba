// Calls that go well: what is held, what is sent on, and what is charged.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { chat, gemini } from '../mock/responses.js';
import { KEY, calls, mockModel, nanoUsd, useStack } from '../stack.js';

const stack = useStack({
  mock: { billMost: true },
  models: [mockModel('openrouter')],
  providers: (url) => ({
    openrouter: { api: 'openai', base_url: url, key_env: 'PROVIDER_KEY' },
    anthropic: { wrap_up: true, tool_allowance: 2 },
    search: {
      api: 'tool',
      base_url: `${url}/api`,
      key_env: 'PROVIDER_KEY',
      key_header: 'x-api-key',
      endpoints: { 'POST /search': 0.005, '/pages/*': 0.001 },
    },
  }),
});
const forwarded = () => JSON.parse(stack.mock.calls.at(-1).body);

for (const [api, call] of Object.entries(calls)) {
  for (const stream of [false, true]) {
    test(`${api}${stream ? ', streamed,' : ''} is charged the provider's bill`, async () => {
      const agent = await stack.agent('--max-cost', '1');
      const reply = await agent.send(call({ stream }));
      assert.equal(reply.status, 200, reply.text);
      assert.equal(stack.mock.calls.length, 1);
      const [{ input, output, headers }] = stack.mock.calls;
      assert(!JSON.stringify(headers).includes(agent.token));

      const spent = await agent.spent();
      assert.deepEqual(
        [spent.cost, spent.tokens, spent.calls],
        [stack.mock.bill, input + output, 1],
      );
      const held = nanoUsd(reply.headers['x-allot-held-cost']);
      assert(stack.mock.bill <= held && held < 0.3e9, `held ${held}`);
      assert.equal(nanoUsd(reply.headers['x-allot-remaining-cost']), 1e9 - held);
      assert.equal(reply.headers['x-allot-output-lowered-to'], String(output));
    });
  }
}

test('the journal tells how a call went, and holds no prompt or key', async () => {
  const agent = await stack.agent('--max-cost', '1');
  const reply = await agent.send(calls.messages({ stream: true }), {
    'x-mock': 'slow',
    'x-allot-labels': 'role=tester, task=caf%C3%A9',
    'x-claude-code-agent-id': 'sub-1',
    'x-claude-code-parent-agent-id': 'main',
  });
  const entry = await agent.settlement();
  assert.deepEqual(entry.labels, {
    role: 'tester',
    task: 'café',
    agent: 'sub-1',
    parent_agent: 'main',
    action: 'messages',
    model: 'mock',
  });
  assert.equal(entry.hold, reply.headers['x-allot-hold']);
  assert.equal(entry.http_status, 200);
  assert(entry.latency_ms > 0 && entry.first_token_ms <= entry.latency_ms);
  assert.equal(entry.amounts.time, entry.latency_ms);
  assert(!entry.estimated && !entry.overrun && !entry.failed);

  const journal = JSON.stringify(await agent.entries('reserved', 'reconciled'));
  assert.match(journal, /"output_lowered":true/);
  for (const secret of ['private prompt', KEY, agent.token]) assert(!journal.includes(secret));
});

test('a limit that fits is sent on as it was asked', async () => {
  const agent = await stack.agent();
  const call = calls.chat({ max_tokens: 100, n: 3 });
  const reply = await agent.send(call);
  assert.deepEqual(forwarded(), call.body);
  assert.equal(reply.headers['x-allot-output-lowered-to'], undefined);
  assert(nanoUsd(reply.headers['x-allot-held-cost']) >= stack.mock.bill);
});

test('a thinking budget is lowered with the limit', async () => {
  const agent = await stack.agent('--max-cost', '0.20');
  const thinking = { type: 'enabled', budget_tokens: 31_999 };
  await agent.send(calls.messages({ max_tokens: 32_000, thinking }));
  const sent = forwarded();
  assert(sent.max_tokens < 5000);
  assert(sent.thinking.budget_tokens >= 1024 && sent.thinking.budget_tokens < sent.max_tokens);
});

test('a limit on tokens lowers the output too', async () => {
  const agent = await stack.agent('--max-tokens', '20000');
  const reply = await agent.send(calls.responses());
  assert(forwarded().max_output_tokens <= 5000);
  assert(Number(reply.headers['x-allot-remaining-tokens']) > 10_000);
});

test('an input that only the context window bounds is counted before it is refused', async () => {
  const document = { type: 'document', source: { type: 'file', file_id: 'file_1' } };
  const asking = {
    '/v1/messages/count_tokens?beta=true': calls.messages({
      messages: [{ role: 'user', content: [document] }],
    }),
    '/v1/responses/input_tokens': calls.responses({ previous_response_id: 'resp_1' }),
    '/v1beta/models/mock:countTokens': calls.gemini({ cachedContent: 'cachedContents/1' }),
  };
  for (const [countPath, call] of Object.entries(asking)) {
    stack.mock.reset();
    const agent = await stack.agent('--max-cost', '0.10');
    const reply = await agent.send(call);
    assert.equal(reply.status, 200, reply.text);
    assert.equal(stack.mock.calls[0].url, countPath);
    assert(stack.mock.bill <= nanoUsd(reply.headers['x-allot-held-cost']));
    assert.deepEqual(await agent.entries('exhausted'), []);
  }
});

test('a long prompt is counted when its bytes would crowd out the output, and only then', async () => {
  const call = calls.messages({ system: 'word '.repeat(20_000) });
  await (await stack.agent('--max-cost', '1')).send(call);
  assert.equal(stack.mock.calls.length, 1);

  stack.mock.handler = (_, response) => response.end('{"input_tokens":20000}');
  await (await stack.agent('--max-cost', '0.20')).send(call);
  assert(forwarded().max_tokens > 4000);

  stack.mock.handler = (_, response) => response.end('{}');
  await (await stack.agent('--max-cost', '0.20')).send(call);
  assert(forwarded().max_tokens < 2500);
});

test('without a count, that input is refused', async () => {
  const agent = await stack.agent('--max-cost', '0.10');
  stack.mock.handler = (_, response) => response.writeHead(404).end();
  const reply = await agent.send(calls.responses({ previous_response_id: 'resp_1' }));
  assert.equal(reply.status, 402);
  assert.deepEqual(
    stack.mock.calls.map(({ url }) => url),
    ['/v1/responses/input_tokens'],
  );
  assert.equal((await agent.entries('exhausted')).length, 1);
});

test('the usage chunk reaches only a client that asked for it', async () => {
  const agent = await stack.agent();
  const unasked = await agent.send(calls.chat({ stream: true }));
  assert.deepEqual(forwarded().stream_options, { include_usage: true });
  assert(!unasked.text.includes('usage') && unasked.text.endsWith('data: [DONE]\n\n'));
  const asked = await agent.send(
    calls.chat({ stream: true, stream_options: { include_usage: true } }),
  );
  assert.equal(asked.text.replace(/data: .*"usage".*\n\n/, ''), unasked.text);
  assert.notEqual(asked.text, unasked.text);
  assert.equal((await agent.spent()).cost, stack.mock.bill);
});

test('a response that is compressed against our wish is still read', async () => {
  const agent = await stack.agent();
  const body = JSON.stringify(chat.whole({ model: 'mock', text: 'Hi', input: 7, output: 3 }));
  stack.mock.handler = (_, response) =>
    response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync(body));
  const reply = await agent.send(calls.chat(), { 'accept-encoding': 'gzip' });
  assert.equal(stack.mock.calls[0].headers['accept-encoding'], 'identity');
  assert.deepEqual([reply.text, reply.headers['content-encoding']], [body, undefined]);
  assert.equal((await agent.spent()).tokens, 10);
});

test('embeddings are held without output, and Gemini’s, which report no usage, as held', async () => {
  const agent = await stack.agent('--max-cost', '0.001');
  await agent.send({ path: '/openai/embeddings', body: { model: 'mock', input: ['a', 'b'] } });
  assert.equal((await agent.spent()).cost, stack.mock.bill);
  const content = { parts: [{ text: 'a' }] };
  await agent.send({ path: '/gemini/v1beta/models/mock:embedContent', body: { content } });
  assert.deepEqual(forwarded(), { content });
  assert((await agent.settlement()).estimated);
});

test('Gemini’s stream is read also when it is a JSON list', async () => {
  const agent = await stack.agent();
  const chunk = (output, partial) =>
    gemini.whole({ model: 'mock', text: 'Hi', input: 7, output, partial });
  stack.mock.handler = (_, response) => response.end(JSON.stringify([chunk(1, true), chunk(3)]));
  await agent.send({ ...calls.gemini(), path: '/gemini/v1beta/models/mock:streamGenerateContent' });
  assert.equal((await agent.spent()).tokens, 10);
});

test('an allowance admits a server tool, is held, and caps its uses', async () => {
  const agent = await stack.agent();
  const tools = [{ type: 'web_search_20250305', name: 'web_search', max_uses: 1000 }];
  const reply = await agent.send(calls.messages({ max_tokens: 100, tools }));
  assert(nanoUsd(reply.headers['x-allot-held-cost']) > 2e9);
  const uses = forwarded().tools[0].max_uses;
  assert(uses >= 1 && uses <= 10, `${uses} uses`); // Each can bill a context of $0.20.
});

test('OpenRouter may pick no route that is dearer than the hold allows for', async () => {
  const agent = await stack.agent();
  const provider = { sort: 'latency', max_price: { prompt: 0.5, completion: 99 } };
  for (const [asked, sent] of [
    [undefined, { max_price: { prompt: 1, completion: 10 } }],
    [provider, { ...provider, max_price: { prompt: 0.5, completion: 10 } }],
    [
      { max_price: { prompt: '0.5', completion: `${'0'.repeat(400)}999` } },
      { max_price: { prompt: 0.5, completion: 0 } },
    ],
  ]) {
    const { body } = calls.chat({ provider: asked, service_tier: 'default' });
    await agent.send({ path: '/openrouter/chat/completions', body });
    assert.deepEqual(forwarded().provider, sent);
  }
});

test('past the target, replies warn and the model is told to wrap up', async () => {
  const agent = await stack.agent('--max-cost', '1');
  const call = calls.messages({ max_tokens: 100 });
  assert.equal((await agent.send(call)).headers['x-allot-warning'], undefined);
  assert.deepEqual(forwarded(), call.body);

  await stack.allot('record', agent.pot, '--cost', '0.85');
  assert.match((await agent.send(call)).headers['x-allot-warning'], /max_cost|target|\$/);
  assert.match(forwarded().messages.at(-1).content.at(-1).text, /^\[Budget notice\]/);

  const unwrapped = calls.chat({ max_tokens: 100 });
  assert((await agent.send(unwrapped)).headers['x-allot-warning']);
  assert.deepEqual(forwarded(), unwrapped.body);
});

test('a header picks a pot below the token’s own, and no other', async () => {
  const agent = await stack.agent();
  await stack.allot('create', `${agent.pot}/tést`, '--max-cost', '1');
  assert.equal((await agent.send(calls.chat(), { 'x-allot-pot': 't%C3%A9st' })).status, 200);
  await agent.spent();
  const [child] = (await agent.status()).children;
  assert.equal(nanoUsd(child.dimensions.cost.spent), stack.mock.bill);

  assert.equal((await agent.send(calls.chat(), { 'x-allot-pot': '../pot-1' })).status, 400);
  assert.equal((await agent.send(calls.chat(), { 'x-allot-pot': 'pot-1' })).status, 404);
  assert.equal((await agent.send(calls.chat(), { 'x-allot-pots': 'a' })).status, 400);
  assert.equal(stack.mock.calls.length, 1);
});

test('retries count, also when they fail', async () => {
  const agent = await stack.agent('--max-retries', '2');
  const attempt = (count) =>
    agent.send(calls.chat(), { 'x-stainless-retry-count': count, 'x-mock': 'status=500' });
  for (const count of [0, 1, 2]) assert.equal((await attempt(count)).status, 500);
  assert.equal((await attempt(3)).json.error.allot.limit, 'max_retries');
  const spent = await agent.spent();
  assert.deepEqual([spent.retries, spent.cost, spent.calls ?? 0], [2, 0, 0]);
});

test('a retry class draws on its own limit', async () => {
  const agent = await stack.agent('--retry-limit', 'timeout=1');
  const retry = () => agent.send(calls.chat(), { 'x-allot-retry': 'timeout' });
  assert.equal((await retry()).headers['x-allot-retries-left'], '0');
  await agent.spent();
  assert.equal((await retry()).json.error.allot.limit, 'retry_limits.timeout');
});

test('free endpoints pass for nothing, even when the pot is empty', async () => {
  const agent = await stack.agent('--max-cost', '0');
  const free = [
    { path: '/openai/models' },
    { path: '/openai/models', method: 'HEAD' },
    { path: '/anthropic/v1/models?limit=1000' },
    { path: '/anthropic/v1/messages/count_tokens?beta=true', body: '{ "as": "sent" }' },
    { path: '/gemini/v1beta/models/mock:countTokens', body: {} },
  ];
  for (const call of free) assert.equal((await agent.send(call)).status, 200, call.path);
  assert.equal(String(stack.mock.calls[3].body), free[3].body);
  assert.deepEqual(await agent.entries('reserved'), []);
});

test('a tool is charged its price for each call that it serves', async () => {
  const agent = await stack.agent('--max-tool-calls', '2');
  const search = { path: '/search/search?q=a%20b', body: 'not JSON' };
  assert.equal((await agent.send(search, { 'x-mock': 'status=429' })).status, 429);
  assert.equal((await agent.send(search)).status, 200);
  const { url, body, headers } = stack.mock.calls.at(-1);
  assert.deepEqual(
    [url, String(body), headers['x-api-key'], headers.authorization, headers['content-type']],
    ['/api/search?q=a%20b', 'not JSON', KEY, undefined, undefined],
  );
  assert.equal((await agent.send({ path: '/search/search' })).json.error.code, 'unpriced');
  assert.equal((await agent.send({ path: '/search/pages/7' })).status, 200);
  assert.equal((await agent.send(search)).json.error.allot.limit, 'max_tool_calls');
  const spent = await agent.spent();
  assert.deepEqual([spent.cost, spent.tool_calls], [6e6, 2]);
});

test('a gateway-only token can read its balance', async () => {
  const agent = await stack.agent('--max-cost', '3');
  assert.equal((await agent.send({ path: '/-/balance' })).json.headroom.cost, '3');
});

test('SIGHUP takes up a changed file, and keeps the settings if it is bad', async () => {
  const agent = await stack.agent();
  await stack.reload({ added: stack.config.providers.openai });
  await stack.reload({ added: { api: 'opnai' } }, 'stay as they were');
  assert.equal((await agent.send({ path: '/added/models' })).status, 200);
});
