// Drives the emulator that the ARM_* variables name through Microsoft's SDK, and prints what it saw as JSON.
const { ResourceManagementClient } = require("@azure/arm-resources");

const env = process.env;
const VERSION = "2023-11-01";
const QUICK = { updateIntervalInMs: 10 };

const credential = {
  async getToken(scopes) {
    const answer = await fetch(`${env.ARM_ACTIVE_DIRECTORY_AUTHORITY_HOST}/${env.ARM_TENANT_ID}/oauth2/v2.0/token`, {
      method: "POST",
      body: new URLSearchParams({
        grant_type: "client_credentials",
        client_id: env.ARM_CLIENT_ID,
        client_secret: env.ARM_CLIENT_SECRET,
        scope: [scopes].flat().join(" "),
      }),
    });
    const grant = await answer.json();
    return { token: grant.access_token, expiresOnTimestamp: Date.now() + grant.expires_in * 1000 };
  },
};

async function names(pages) {
  const found = [];
  for await (const item of pages) found.push(item.name);
  return found;
}

async function main() {
  const endpoint = env.ARM_RESOURCE_MANAGER_ENDPOINT;
  const { resourceGroups, resources } = new ResourceManagementClient(credential, env.ARM_SUBSCRIPTION_ID, {
    endpoint,
    $host: endpoint,
  });
  const group = await resourceGroups.createOrUpdate("sdk", { location: "West Europe" });
  const id = (name) => `${group.id}/providers/Microsoft.Network/networkSecurityGroups/${name}`;
  const create = (name, body) => resources.beginCreateOrUpdateByIdAndWait(id(name), VERSION, body, QUICK);

  const seen = { location: group.location, groups: await names(resourceGroups.list()) };
  const made = await Promise.all(["a", "b", "c"].map((name) => create(name, { location: "westeurope" })));
  seen.states = made.map((resource) => resource.properties.provisioningState);
  seen.refusal = await create("a", { location: "eastus" }).catch((error) => error.code);
  seen.listed = await names(resources.listByResourceGroup("sdk"));
  await resources.beginDeleteByIdAndWait(id("b"), VERSION, QUICK);
  seen.left = await names(resources.list());
  await resourceGroups.beginDeleteAndWait("sdk", QUICK);
  seen.groupExists = (await resourceGroups.checkExistence("sdk")).body;
  console.log(JSON.stringify(seen));
}

main();
