"""The store's operations in Lua. Redis runs each as a whole, with no other command between."""

COMMON = """
local call = redis.call
local function key(kind, name) return KEYS[1] .. kind .. ':' .. name end
local recent = KEYS[1] .. 'recent'

local function cancel(id, name)
  local job = call('HGET', key('jobs', id), name)
  if not job then return end
  local kind = cjson.decode(job).kind
  call('HDEL', key('jobs', id), name)
  call('ZREM', key('due', kind), id .. '\\0' .. name)
  call('ZREM', key('claimed', kind), id .. '\\0' .. name)
end

local function schedule(content, job)
  cancel(job.conversation_id, job.name)
  call('HSET', key('jobs', job.conversation_id), job.name, content)
  call('ZADD', key('due', job.kind), job.due, job.conversation_id .. '\\0' .. job.name)
end

local function delete(id)
  for _, name in ipairs(call('HKEYS', key('jobs', id))) do cancel(id, name) end
  call('UNLINK', key('head', id), key('events', id))
  return call('ZREM', recent, id)
end
"""
"""It goes before each of the others."""

COMMIT = """
local id, version, summary, updated, message_id, snapshot = unpack(ARGV, 1, 6)
local last_event = 8 + ARGV[7]
local last_cancel = last_event + ARGV[8]
local head, events, jobs = key('head', id), key('events', id), {}
if call('LLEN', events) ~= tonumber(version) then return 0 end
-- A script that fails is not undone, so all that can fail comes before the first write.
for i = last_cancel + 1, #ARGV do jobs[i] = cjson.decode(ARGV[i]) end

call('ZADD', recent, updated, id)
for i = 9, last_event do call('RPUSH', events, ARGV[i]) end
local length = call('LLEN', events)
call('HSET', head, 'summary', summary)
if message_id ~= '' then call('HSETNX', head, 'answer:' .. message_id, version .. ' ' .. length) end
if snapshot ~= '' then call('HSET', head, 'snapshot', snapshot, 'snapshot_version', length) end
for i = last_event + 1, last_cancel do cancel(id, ARGV[i]) end
for i = last_cancel + 1, #ARGV do schedule(ARGV[i], jobs[i]) end
return 1
"""

LOAD = """
local head = call('HMGET', key('head', ARGV[1]), 'summary', 'snapshot', 'snapshot_version')
return {head[1], head[2], head[3], call('LRANGE', key('events', ARGV[1]), head[3] or 0, -1)}
"""

EVENTS = "return call('LRANGE', key('events', ARGV[1]), ARGV[2], -1)"

ANSWER = """
local span = call('HGET', key('head', ARGV[1]), 'answer:' .. ARGV[2])
if not span then return {} end
local from, to = string.match(span, '(%d+) (%d+)')
return call('LRANGE', key('events', ARGV[1]), from, to - 1)
"""

SUMMARY = "return call('HGET', key('head', ARGV[1]), 'summary')"

CONVERSATIONS = """
local limit, updated, id = tonumber(ARGV[1]), ARGV[2], ARGV[3]
local function precedes(a, b)  -- by bytes, as Redis sorts; Lua's < goes by the locale
  for i = 1, math.min(#a, #b) do
    if a:byte(i) ~= b:byte(i) then return a:byte(i) < b:byte(i) end
  end
  return #a < #b
end
-- The entry to start after may be gone, so bisect those of its time for its place.
local low = call('ZCOUNT', recent, '(' .. updated, '+inf')
local high, page = call('ZCOUNT', recent, updated, '+inf'), {}
while low < high do
  local middle = math.floor((low + high) / 2)
  local found = call('ZREVRANGE', recent, middle, middle)[1]
  if precedes(found, id) then high = middle else low = middle + 1 end
end
for _, found in ipairs(limit > 0 and call('ZREVRANGE', recent, low, low + limit - 1) or {}) do
  table.insert(page, call('HGET', key('head', found), 'summary'))
end
return page
"""

DELETE = "return delete(ARGV[1])"

EXPIRE = """
for i = 1, #ARGV, 2 do
  local id, updated = ARGV[i], tonumber(ARGV[i + 1])
  local is_unchanged = tonumber(call('ZSCORE', recent, id)) == updated
  if is_unchanged and call('EXISTS', key('jobs', id)) == 0 then delete(id) end
end
"""

SCHEDULE = "schedule(ARGV[1], cjson.decode(ARGV[1]))"

CANCEL = "cancel(ARGV[1], ARGV[2])"

CLAIM = """
local kind, now, hidden_until, limit = unpack(ARGV)
local due, claimed, jobs = key('due', kind), key('claimed', kind), {}
local function find(member)
  local at = string.find(member, '\\0', 1, true)
  return call('HGET', key('jobs', member:sub(1, at - 1)), member:sub(at + 1))
end
for _, member in ipairs(call('ZRANGEBYSCORE', claimed, '-inf', now)) do
  call('ZADD', due, cjson.decode(find(member)).due, member)
  call('ZREM', claimed, member)
end
for _, member in ipairs(call('ZRANGEBYSCORE', due, '-inf', now, 'LIMIT', 0, limit)) do
  call('ZADD', claimed, hidden_until, member)
  call('ZREM', due, member)
  table.insert(jobs, find(member))
end
return jobs
"""

FINISH = """
local job = cjson.decode(ARGV[1])
local id, name = job.conversation_id, job.name
local is_claimed = call('ZSCORE', key('claimed', job.kind), id .. '\\0' .. name)
if is_claimed and call('HGET', key('jobs', id), name) == ARGV[1] then cancel(id, name) end
"""
