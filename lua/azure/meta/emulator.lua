---@meta
-- The tables that `azure.emulator` takes and gives. A duration is seconds, or text such as "250ms".

---@class azure.emulator.Options
---@field dir? string # where it saves itself; without one it lives in memory
---@field lro? number|string|false # how long an operation lasts (5 ms); false ends each with its first answer
---@field polling? azure.emulator.Polling # one form for every operation, instead of each provider's own
---@field pollHints? boolean # tell clients when an operation will end, in x-ms-retry-after-ms (true)
---@field latency? number|string # a delay before every answer
---@field throttle? boolean|azure.emulator.Throttle # true for ARM's published token buckets
---@field pageSize? integer # items in one page of a list (100)
---@field port? integer # any free one by default
---@field tls? boolean # HTTPS, with a new self-signed certificate
---@field validate? boolean # false accepts any body, name and API version
---@field seed? integer # for faults with a `rate`
---@field anyToken? boolean # also accept bearer tokens that the emulator did not issue
---@field tokenLifetime? number|string # of the tokens that sign-in gives (1 hour)
---@field registered? boolean # false makes each provider need registering first
---@field logSize? integer # requests that the log keeps (20,000)

---"async", "location", "both", "operation" or "state".
---@alias azure.emulator.Polling string

---A bucket that is left out has its published size.
---@class azure.emulator.Throttle
---@field reads? azure.emulator.Bucket
---@field writes? azure.emulator.Bucket
---@field deletes? azure.emulator.Bucket

---@class azure.emulator.Bucket
---@field size? integer
---@field refill? number # tokens a second

---@class azure.emulator.Fault
---@field method? string
---@field path? string # any part of the path, in any letter case
---@field skip? integer # matching requests to let through first
---@field times? number # 1, or without end if there is a `rate`; math.huge for always
---@field rate? number # the share of matching requests, picked at random
---@field status? integer # answer with this, and do not carry the request out
---@field code? string
---@field message? string
---@field body? string|table # in place of ARM's error body
---@field headers? table<string, string|integer>
---@field retryAfter? number|string
---@field drop? true|"after" # close the connection before, or after, the request takes effect
---@field truncate? boolean # carry the request out, and cut the answer off
---@field delay? number|string # carry the request out, and hold the answer back
---@field fail? boolean # accept the operation, then end it, and leave the resource, Failed
---@field lro? number|string|false # how long this operation lasts
---@field polling? azure.emulator.Polling

---@class azure.emulator.Request
---@field method string
---@field path string # unescaped
---@field query table<string, string>
---@field headers table<string, string> # names in lower case, without `authorization`
---@field body? any # decoded; never that of a sign-in
---@field status integer # 0 if the connection was dropped
---@field time number # seconds since 1970
