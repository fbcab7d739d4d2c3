// Prints, as JSON, the requests that each ARM scenario of @azure-tools/azure-http-specs describes.
// Its argument is the package's folder.
import { readdirSync } from 'node:fs';

const folder = `${process.argv[2]}/dist/specs/azure/resource-manager`;
const scenarios = {};
for (const name of readdirSync(folder)) {
  const { Scenarios } = await import(`${folder}/${name}/mockapi.js`);
  for (const [scenario, { apis }] of Object.entries(Scenarios)) {
    scenarios[scenario] = apis.map(({ method, uri, request, response }) => ({
      method,
      uri,
      names: request?.pathParams ?? {},
      apiVersion: request?.query?.['api-version'] ?? request?.pathParams?.['api-version'],
      body: request?.body?.rawContent?.serialize({}),
      status: response.status,
    }));
  }
}
console.log(JSON.stringify(scenarios));
