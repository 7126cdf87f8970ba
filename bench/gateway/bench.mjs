// What the gateway adds to a call, beside going direct and beside nginx as a plain proxy.
//
//   make bench-gateway ARGS='--seconds 3 --rounds 3 --streams 1000'
//
// For latency and throughput, wrk posts a chat of 10 KB or 1 MB to a provider that answers at once.
// For memory, the mock provider keeps streams open. Every call through the gateway is reserved and
// reconciled on a real ledger.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import { parseArgs, promisify } from 'node:util';
import { chat } from '../../tests/gateway/mock/responses.js';
import { Agent, KEY, Process, Stack, calls, readAll } from '../../tests/gateway/stack.js';

const SMALL_BYTES = 10_000;
const LARGE_BYTES = 1_000_000;
const CONNECTIONS = 64;

const number = (value) => ({ type: 'string', default: String(value) });
const { values: options } = parseArgs({
  options: { seconds: number(3), rounds: number(3), streams: number(1000) },
});

function conversation(fields, bytes = SMALL_BYTES) {
  const call = calls.chat({ max_tokens: 100, messages: [], ...fields });
  const content = 'The quick brown fox jumps over the lazy dog.\n'.repeat(Math.sqrt(bytes) / 10);
  for (let turn = 0; JSON.stringify(call.body).length < bytes; turn++)
    call.body.messages.push({ role: turn % 2 ? 'assistant' : 'user', content });
  return call;
}

async function freePort() {
  const server = net.createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await promisify(server.close).call(server);
  return port;
}

// One process, like the gateway.
async function startNginx(location, upstream = '') {
  const [folder, port] = [fs.mkdtempSync(`${os.tmpdir()}/nginx-`), await freePort()];
  process.on('exit', () => fs.rmSync(folder, { recursive: true }));
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'];
  fs.writeFileSync(
    `${folder}/nginx.conf`,
    `daemon off; master_process off; pid nginx.pid; error_log stderr notice;
     events { worker_connections ${2 * options.streams + 256}; }
     http {
       access_log off; keepalive_requests 100000000;
       client_max_body_size 2m; client_body_buffer_size 2m;
       ${temporary.map((name) => `${name}_temp_path ${name};`).join(' ')}
       ${upstream}
       server { listen 127.0.0.1:${port} backlog=4096; location / { ${location} } }
     }`,
  );
  const args = ['-p', folder, '-c', 'nginx.conf', '-e', 'stderr'];
  const nginx = await Process.start('nginx', args, process.env, /RLIMIT_NOFILE/);
  return Object.assign(nginx, { url: `http://127.0.0.1:${port}` });
}

const startProxy = (url) =>
  startNginx(
    `proxy_pass http://provider; proxy_http_version 1.1; proxy_set_header Connection "";
     proxy_buffering off;`,
    `upstream provider { server ${new URL(url).host}; keepalive 256; keepalive_requests 100000000; }`,
  );

async function wrk(url, connections, script) {
  const args = ['-t1', `-c${connections}`, `-d${options.seconds}s`, '-s', script];
  const { stdout } = await promisify(execFile)('wrk', [...args, url + conversation().path]);
  const result = JSON.parse(stdout.slice(stdout.indexOf('{')));
  assert(result.requests > 0 && result.errors === 0, stdout);
  return result;
}

function writeScript(path, token, bytes) {
  fs.writeFileSync(
    path,
    `wrk.method = "POST"
     wrk.body = [==[${JSON.stringify(conversation({}, bytes).body)}]==]
     wrk.headers["Authorization"] = "Bearer ${token}"
     wrk.headers["Content-Type"] = "application/json"
     function done(run, latency)
       local e = run.errors
       print(string.format('{"requests":%d,"rate":%f,"p50":%d,"p99":%d,"errors":%d}',
         run.requests, run.requests * 1e6 / run.duration, latency:percentile(50),
         latency:percentile(99), e.connect + e.read + e.write + e.status + e.timeout))
     end`,
  );
}

async function measureSpeed() {
  const reply = chat.whole({ model: 'mock', text: 'Hello. '.repeat(50), input: 2500, output: 100 });
  const provider = await startNginx(
    `default_type application/json; return 200 '${JSON.stringify(reply)}';`,
  );
  const proxy = await startProxy(provider.url);
  const stack = await new Stack().start({ url: provider.url });
  const agent = await stack.agent('--max-cost', '1000000');
  const [script, largeScript] = [`${stack.folder}/small.lua`, `${stack.folder}/large.lua`];
  writeScript(script, agent.token, SMALL_BYTES);
  writeScript(largeScript, agent.token, LARGE_BYTES);

  // The routes take turns, so that a slow spell of the machine touches them all.
  const urls = [provider.url, proxy.url, stack.url];
  const runs = urls.map(() => []);
  for (let round = 0; round < options.rounds; round++)
    for (const [index, url] of urls.entries())
      runs[index].push({
        one: await wrk(url, 1, script),
        many: await wrk(url, CONNECTIONS, script),
        large: await wrk(url, 1, largeScript),
      });

  const served = runs[2].flatMap(Object.values).reduce((sum, run) => sum + run.requests, 0);
  assert((await agent.spent()).calls >= served, 'Not every call was charged.');
  await Promise.all([stack.stop(), proxy.stop(), provider.stop()]);
  const median = (values) => values.sort((a, b) => a - b)[values.length >> 1];
  return runs.map((rounds) => ({
    p50: median(rounds.map(({ one }) => one.p50)),
    p99: median(rounds.map(({ one }) => one.p99)),
    rate: median(rounds.map(({ many }) => many.rate)),
    largeP50: median(rounds.map(({ large }) => large.p50)),
  }));
}

// The process's peak resident megabytes, once all the streams have been open together.
async function holdStreams(agent, mock, { child }) {
  mock.reset();
  const call = conversation({ stream: true });
  const open = () => agent.open(call, { 'x-mock': 'gate' });
  const responses = await Promise.all(Array.from({ length: Number(options.streams) }, open));
  mock.openGate();
  for (const response of responses) assert.match(String(await readAll(response)), /\[DONE\]/);
  const status = fs.readFileSync(`/proc/${child.pid}/status`, 'utf8');
  return (/VmHWM:\s*(\d+)/.exec(status)[1] * 1024) / 1e6;
}

async function measureMemory() {
  const stack = await new Stack().start({ mock: { quiet: true } });
  const proxy = await startProxy(stack.mock.url);
  const megabytes = [
    null,
    await holdStreams(new Agent(proxy, null, KEY), stack.mock, proxy),
    await holdStreams(await stack.agent(), stack.mock, stack.gateway),
  ];
  await Promise.all([stack.stop(), proxy.stop()]);
  return megabytes;
}

const [speeds, megabytes] = [await measureSpeed(), await measureMemory()];
const whole = (value) => Math.round(value).toLocaleString('en-US');
const row = (...cells) => console.log(`| ${cells.join(' | ')} |`);
row(
  'Route',
  'Median, µs',
  'Added, µs',
  'p99, µs',
  'Median for 1 MB, µs',
  `Calls a second, ${CONNECTIONS} connections`,
  `Peak memory, ${whole(options.streams)} streams`,
);
row('---', ...Array(6).fill('---:'));
['Direct', 'nginx', 'allot-gateway'].forEach((name, index) => {
  const { p50, p99, largeP50, rate } = speeds[index];
  const [added, memory] = index
    ? [whole(p50 - speeds[0].p50), `${whole(megabytes[index])} MB`]
    : [];
  row(name, whole(p50), added, whole(p99), whole(largeP50), whole(rate), memory);
});
console.log(
  `\nMedians of ${options.rounds} runs of ${options.seconds} s, on ${os.cpus().length} cores ` +
    `(${os.cpus()[0].model}) that the client, the provider and the ledger share.`,
);
