local azure = require "azure"
local core = require "azure.core"
local fixture = require "spec.support.fixture"
local import = require "azure.import"

local RANDOM = "k3Jf9Qm2Xz7Lp0Vb8Tn4Rw6YcH5sDg1E"

local function judges(kind, expected, cases)
  for name, text in pairs(cases) do
    local given = math.type(name) and "note" or name
    assert.equal(expected, core.isSecret(kind, given, text), given .. " = " .. text)
  end
end

local function under(text, names)
  local cases = {}
  for name in names:gmatch "%S+" do
    cases[name] = text
  end
  return cases
end

describe("the classifier of secrets", function()
  it("knows a secret's name in any spelling", function()
    local names = [[adminPassword DB_PASSWORD dbpassword db-pwd client_secret Auth__ClientSecret apiKey APIKEY
      primaryKey2 GITHUB_TOKEN connectionString privateKeyPem passwordValue]]
    judges("property", true, under("canary", names .. " dbpass BASIC_AUTH"))
    judges("property", true, { Authorization = "Basic YTpi", auth = "Bearer canary" })
  end)

  it("takes more for secret among settings than among Azure's properties, unless it looks random", function()
    local names = "STRIPE_KEY SMTP_PASS credentials passwordForDb ConnectionStrings__Default"
    judges("setting", true, under("canary", names))
    judges("property", false, under("canary", names))
    judges("property", true, under(RANDOM, names .. " key code"))
  end)

  it("leaves what is only about a secret", function()
    local names =
      [[secretName passwordSecretRef keyVaultUri publicKey partitionKey creationToken bypass keyData
      TOKEN_ENDPOINT PASSWORD_FILE PASSWORD_MIN_LENGTH secretVersion thumbprint]]
    judges("setting", false, under(RANDOM, names))
    judges("setting", false, {
      DB_PASSWORD = "@Microsoft.KeyVault(VaultName=safe;SecretName=db)",
      apiKey = "Disabled",
      accessKey = "https://safe.vault.azure.net/secrets/key",
      adminPassword = "[parameters('adminPassword')]",
      REQUIRE_TOKEN = "true",
      MAX_TOKENS = "4096",
      Authorization = "Bearer @{body('login').token}",
      KEY1 = "VALUE1",
    })
  end)

  it("knows a credential by its shape, under any name", function()
    judges("property", true, {
      "DefaultEndpointsProtocol=https;AccountName=a;AccountKey=Y2FuYXJ5LTE=",
      "Endpoint=sb://a.servicebus.windows.net/;SharedAccessKeyName=send;SharedAccessKey=canary",
      "Server=db;User Id=app;Pwd='canary';",
      "Server=db; Password = canary",
      "cache.redis.cache.windows.net:6380,password=canary,ssl=True",
      "postgres://app:canary@db.example.com/shop",
      "redis://:canary@cache:6379",
      "https://a.blob.core.windows.net/c/b?sv=2020&sig=canary",
      "https://a.azurewebsites.net/api/hook?code=" .. RANDOM,
      '{"clientId": "app", "clientSecret": "canary"}',
      "setup.sh --user app --password canary",
      "--password canary",
      "setup.ps1 -AdminPassword canary",
      "db:\n  user: app\n  password: canary\n",
      "app:canary@tcp(db:3306)/shop",
      "-----BEGIN RSA PRIVATE KEY-----\ncanary",
      "eyJhbGciOiJub25lIn0.eyJzdWIiOiJjYW5hcnkifQ.",
      "Bearer " .. RANDOM,
      "ghp" .. "_" .. RANDOM .. "abcd",
      "abc8" .. "Q~" .. RANDOM .. "xy",
      RANDOM .. RANDOM:reverse() .. RANDOM:upper():sub(1, 22) .. "==",
    })
  end)

  it("leaves ordinary text, and blanks that are filled in later", function()
    judges("property", false, {
      RANDOM,
      "Server=db;Database=shop;Authentication=Active Directory Default",
      "Endpoint=sb://a.servicebus.windows.net/;SharedAccessKeyName=send",
      "[format('AccountKey={0}', listKeys('a', '2020').keys[0].value)]",
      "[concat('Password=', parameters('password'))]",
      "login --password $DB_PASSWORD --token ${TOKEN}",
      "Password=<your password>",
      "Logs | where Token == 'x' or token=='y'",
      "https://example.com:8443/a@b?code=404&key=colour",
      "ssh://git@example.com/shop.git",
      "ssh-rsa AAAAB3NzaC1yc2E" .. RANDOM,
      "-----BEGIN CERTIFICATE-----" .. RANDOM,
      "Reset your password here",
      "Password: at least twelve characters",
      "To sign in, type the password: again",
      "setup.ps1 -AdminPassword $PASSWORD",
    })
  end)
end)

describe("a secret that nobody has marked", function()
  local ID = "Microsoft.ContainerInstance/containerGroups/jobs"
  local function job()
    fixture.group()
    azure.type "Microsoft.ContainerInstance/containerGroups"("jobs", {
      name = "jobs",
      resourceGroupName = "rg",
      osType = "Linux",
      tags = { apiToken = "canary-1" },
      containers = {
        {
          name = "job",
          image = "job",
          command = { "run", "--level", "verbose", "--password", "canary-4" },
          resources = { requests = { cpu = 1, memoryInGB = 1 } },
          environmentVariables = {
            { name = "DB_PASSWORD", value = "canary-2" },
            { name = "STORE", value = "AccountName=a;AccountKey=canary-3" },
            { name = "LEVEL", value = "verbose" },
          },
        },
      },
    })
  end

  it("is kept out of an import if its resource is named like a secret", function()
    local world <close> = fixture.start()
    local account = world:id "Microsoft.Automation/automationAccounts/runner"
    assert(world.client:put(world:id(), { location = "eastus" }):wait())
    assert(world.client:put(account, { location = "eastus" }):wait())
    for name, value in pairs { SqlPassword = "canary", Region = "north" } do
      assert(world.client:put(account .. "/variables/" .. name, { properties = { value = value } }):wait())
    end

    local program = assert(import(world.client, world:id())).program
    assert.not_matches("canary", program)
    assert.matches("north", program)
  end)

  it("reaches Azure, and no plan, state or imported program", function()
    local world <close> = fixture.start()

    local plan = azure.json.encode(assert(world:preview(job)))
    assert(world:up())
    local program = assert(import(world.client, world:id())).program

    assert.matches("canary%-2", azure.json.encode(world.emulator:get(world:id(ID))))
    assert.not_matches("canary", plan .. world:files() .. program)
    assert.matches("verbose", world:files())
    assert.matches("verbose", program)
    assert.same({}, fixture.ops(world:preview()))
  end)

  it("stays in Azure when the imported program, which lacks it, is edited", function()
    local world <close> = fixture.start()
    assert(world:up(job))
    local program = assert(import(world.client, world:id())).program
    world.state = require("spec.support.shell").scratch()
    assert(world:up(assert(load(program))))

    local result = assert(world:up(assert(load((program:gsub("verbose", "quiet"))))))

    local stored = azure.json.encode(world.emulator:get(world:id(ID)))
    assert.matches("quiet", stored)
    assert.equal(4, select(2, stored:gsub("canary", "")))
    assert.same({}, result.warnings or {})
    assert.not_matches("canary", azure.json.encode(result) .. world:files())
    assert.same({}, fixture.ops(world:preview()))
  end)
end)
