// Times Terraform's plan and our preview of the job in job.lua, on one stand-in server that has ARM's read bucket,
// 50 ms of latency and pages of 100. Both deploy before the bucket is switched on.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { text } from 'node:stream/consumers';

const { AZLUA, PEERS_TERRAFORM, REFERENCE_DATA, PATH } = process.env;
if (!PEERS_TERRAFORM) throw new Error('PEERS_TERRAFORM must name the folder that Terraform is installed in');
const { startStub, armError } = await import(path.resolve(REFERENCE_DATA, 'peers/arm-stub.mjs'));

const READS = { size: 250, refill: 25 };
const THROTTLED = 'SubscriptionRequestsThrottled';
const JOB = path.resolve('bench/job.lua');
const CONFIGURATION = (host) => `
provider "azurerm" {
  features {}
  metadata_host                   = "${host}"
  use_cli                         = false
  use_msi                         = false
  use_oidc                        = false
  resource_provider_registrations = "none"
}
resource "azurerm_resource_group" "peer" {
  name     = "peer"
  location = "westeurope"
}
resource "azurerm_network_security_group" "peer" {
  count               = 800
  name                = "nsg\${count.index}"
  location            = "westeurope"
  resource_group_name = azurerm_resource_group.peer.name
  tags                = { env = "bench", index = count.index }
  security_rule {
    name                       = "allow"
    priority                   = 100
    direction                  = "Inbound"
    access                     = "Allow"
    protocol                   = "Tcp"
    source_port_range          = "*"
    destination_port_range     = 1024 + count.index
    source_address_prefix      = "10.0.0.0/8"
    destination_address_prefix = "*"
  }
}
`;

const stub = await startStub({ latencyMs: 50, lroMs: 0, retryAfter: 0, pageSize: 100, maxSeconds: 1800 });
const work = fs.mkdtempSync(path.join(os.tmpdir(), 'limits-'));

// Every address in it is the server's, and providers come from disk.
const env = {
  PATH,
  HOME: work,
  SSL_CERT_FILE: stub.ca,
  ARM_RESOURCE_MANAGER_ENDPOINT: stub.https,
  ARM_ACTIVE_DIRECTORY_AUTHORITY_HOST: stub.https,
  ARM_SUBSCRIPTION_ID: stub.subscription,
  ARM_TENANT_ID: stub.tenant,
  ARM_CLIENT_ID: stub.tenant,
  ARM_CLIENT_SECRET: 'stub',
  ARM_PROVIDER_ENHANCED_VALIDATION: 'false',
  CHECKPOINT_DISABLE: '1',
  TF_CLI_CONFIG_FILE: path.join(work, 'terraformrc'),
  TF_INPUT: '0',
};

async function run(command, ...args) {
  const child = spawn(command, args, { cwd: work, env, stdio: ['ignore', 'ignore', 'pipe'] });
  const [errors, [status]] = await Promise.all([text(child.stderr), once(child, 'exit')]);
  if (status !== 0) throw new Error(`${command} ${args[0]} ended with status ${status}:\n${errors}`);
}

function installFullBucket() {
  const counts = { reads: 0, refused: 0 };
  let tokens = READS.size;
  let countedAt = performance.now();
  stub.intercept = (request) => {
    if (request.method !== 'GET' || !request.path.startsWith('/subscriptions/')) return undefined;
    const now = performance.now();
    tokens = Math.min(READS.size, tokens + ((now - countedAt) / 1000) * READS.refill);
    countedAt = now;
    if (tokens < 1) {
      counts.refused++;
      return armError(429, THROTTLED, 'Too many reads.', { 'retry-after': 1 });
    }
    tokens--;
    counts.reads++;
    return undefined;
  };
  return counts;
}

// A plan that finds a change ends with status 2. One that runs out of retries is a result, and no fault of the set-up.
async function time(label, ...argv) {
  const counts = installFullBucket();
  const started = performance.now();
  let result = 'ok';
  try {
    await run(...argv);
  } catch (error) {
    if (!error.message.includes(THROTTLED)) throw error;
    result = 'gave up after 429s';
  }

  const seconds = (performance.now() - started) / 1000;
  console.log(`| ${label} | ${seconds.toFixed(2)} | ${counts.reads} | ${counts.refused} | ${result} |`);
}

try {
  const terraform = path.join(PEERS_TERRAFORM, 'bin/terraform');
  const mirror = `filesystem_mirror { path = "${PEERS_TERRAFORM}/plugins" }`;
  fs.writeFileSync(env.TF_CLI_CONFIG_FILE, `disable_checkpoint = true\nprovider_installation {\n  ${mirror}\n}\n`);
  fs.writeFileSync(path.join(work, 'main.tf'), CONFIGURATION(new URL(stub.https).host));
  await run(terraform, 'init');
  await run(terraform, 'apply', '-auto-approve', '-parallelism=100');
  await run(AZLUA, 'up', '--yes', JOB);

  console.log('| run | seconds | reads | refused | result |\n|---|---|---|---|---|');
  await time('terraform plan', terraform, 'plan', '-detailed-exitcode');
  await time('terraform plan -parallelism=100', terraform, 'plan', '-detailed-exitcode', '-parallelism=100');
  await time('azlua preview', AZLUA, 'preview', '--detailed-exitcode', JOB);
} finally {
  stub.close();
  fs.rmSync(work, { recursive: true, force: true });
}
