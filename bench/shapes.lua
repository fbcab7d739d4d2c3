-- Estates of different shapes, for commands.lua. Each `program(n)` declares about n resources, the first of which is
-- the group "main". `surround` fills the emulator with what belongs to others.
local azure = require "azure"
local core = require "azure.core"
local mixedEstate = require "bench.mixed_estate"

local function group(name, opts)
  return azure.resources.ResourceGroup(name, { resourceGroupName = name, location = "eastus" }, opts)
end

---One that could be guessed would have a slow digest, as the stack has no key.
local function randomText(seed)
  return core.cipher.toBase64(core.content.hmacSha256("bench", seed))
end

local function twoInGroup(name, opts)
  local parent = group(name, opts)
  azure.network.RouteTable(name .. "routes", {}, { parent = parent })
  azure.network.NetworkSecurityGroup(name .. "nsg", {}, { parent = parent })
end

---@type { name: string, program: (fun(n: integer): table?), isTooLargeToExport?: true, surround?: fun(emulator: azure.Emulator, n: integer) }[]
return {
  {
    name = "mixed",
    program = function(n)
      group "main"
      mixedEstate(n // 13, true)()
    end,
  },
  {
    name = "deep",
    isTooLargeToExport = true,
    program = function(n)
      local bus = azure.servicebus.Namespace(
        "bus",
        { sku = { name = "Standard" } },
        { parent = group "main" }
      )
      for number = 1, n // 7 do
        local topic = azure.servicebus.Topic("topic" .. number, {}, { parent = bus })
        for _, reader in ipairs { "a" .. number, "b" .. number } do
          local subscription = azure.servicebus.Subscription(reader, {}, { parent = topic })
          azure.servicebus.Rule(reader .. "first", {}, { parent = subscription })
          azure.servicebus.Rule(reader .. "second", {}, { parent = subscription })
        end
      end
    end,
  },
  {
    name = "zone",
    isTooLargeToExport = true,
    program = function(n)
      local zone = azure.type "Microsoft.Network/dnsZones"(
        "zone",
        { name = "example.com", location = "global" },
        { parent = group "main" }
      )
      local record, names = azure.type "Microsoft.Network/dnsZones/A", {}
      for number = 1, n do
        local args = { name = "host" .. number, TTL = 300, ARecords = { { ipv4Address = "192.0.2.1" } } }
        names["host" .. number] = record("host" .. number, args, { parent = zone }).id
      end
      return names
    end,
  },
  {
    name = "subscriptions",
    program = function(n)
      group "main"
      for number = 1, n // 30 do
        local client =
          assert(azure.client { subscriptionId = ("00000000-0000-4000-8000-1%011d"):format(number) })
        for index = 1, 10 do
          twoInGroup(("s%dg%d"):format(number, index), { client = client })
        end
      end
    end,
  },
  {
    name = "components",
    isTooLargeToExport = true,
    program = function(n)
      local parent = group "main"
      local service = azure.component("bench.Service", function(_, name)
        local identity = azure.managedidentity.UserAssignedIdentity("identity", {}, { parent = parent })
        azure.sql.Server("server", {
          administratorLogin = "operator",
          administratorLoginPassword = azure.secret(randomText(name)),
          tags = { client = identity.clientId },
        }, { parent = parent })
      end)
      for number = 1, n // 2 do
        service("service" .. number, {})
      end
    end,
  },
  {
    name = "neighbours",
    program = function()
      group "main"
      for number = 1, 30 do
        twoInGroup("ours" .. number)
      end
    end,
    surround = function(emulator, n)
      for number = 1, n do
        local id = ("/subscriptions/%s/resourceGroups/a%d"):format(emulator.subscriptionId, number)
        emulator:set(id, { location = "eastus" })
        for _, kind in ipairs { "routeTables", "networkSecurityGroups" } do
          emulator:set(("%s/providers/Microsoft.Network/%s/theirs"):format(id, kind), { location = "eastus" })
        end
      end
    end,
  },
}
