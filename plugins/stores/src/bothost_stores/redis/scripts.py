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

local function dequeue(id, item_id)
  local item = call('HGET', key('items', id), item_id)
  if not item then return end
  call('HDEL', key('items', id), item_id)
  call('LREM', key('queue', id .. '\\0' .. cjson.decode(item).queue), 1, item_id)
end

local function enqueue(content, item)
  local id = item.conversation_id
  local old = call('HGET', key('items', id), item.id)
  if old and cjson.decode(old).queue ~= item.queue then dequeue(id, item.id) end
  if call('HSET', key('items', id), item.id, content) == 1 then
    call('RPUSH', key('queue', id .. '\\0' .. item.queue), item.id)
  end
end

local function add_key(id, name, version, updated)
  call('HSET', key('keys', id), name, version)
  call('ZADD', key('index', name), updated, id)
end

-- A script that fails is not undone, so all that can fail comes before the first write.
local function read_work(first)
  local work = {}
  for i = first, #ARGV do table.insert(work, {ARGV[i], cjson.decode(ARGV[i])}) end
  return work
end

local function add_work(work)
  for _, entry in ipairs(work) do
    if entry[2].queue then enqueue(unpack(entry)) else schedule(unpack(entry)) end
  end
end

local function delete(id)
  for _, name in ipairs(call('HKEYS', key('jobs', id))) do cancel(id, name) end
  for _, item_id in ipairs(call('HKEYS', key('items', id))) do dequeue(id, item_id) end
  for _, name in ipairs(call('HKEYS', key('keys', id))) do call('ZREM', key('index', name), id) end
  call('UNLINK', key('head', id), key('events', id), key('keys', id))
  return call('ZREM', recent, id)
end
"""
"""It goes before each of the others."""

COMMIT = """
local id, version, summary, updated, message_id, snapshot = unpack(ARGV, 1, 6)
local names, last_event = cjson.decode(ARGV[7]), 8 + ARGV[8]
local head, events, work = key('head', id), key('events', id), read_work(last_event + 1)
if call('LLEN', events) ~= tonumber(version) then return 0 end

call('ZADD', recent, updated, id)
for i = 9, last_event do call('RPUSH', events, ARGV[i]) end
local length = call('LLEN', events)
call('HSET', head, 'summary', summary)
if message_id ~= '' then call('HSETNX', head, 'answer:' .. message_id, version .. ' ' .. length) end
if snapshot ~= '' then call('HSET', head, 'snapshot', snapshot, 'snapshot_version', length) end
for _, name in ipairs(names.keys) do add_key(id, name, length, updated) end
for _, name in ipairs(names.cancel) do cancel(id, name) end
for _, item_id in ipairs(names.dequeue) do dequeue(id, item_id) end
add_work(work)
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
  if is_unchanged and call('EXISTS', key('jobs', id), key('items', id)) == 0 then delete(id) end
end
"""

ADD_WORK = "add_work(read_work(1))"

DEQUEUE = "dequeue(ARGV[1], ARGV[2])"

PEEK = """
local id, queue, last, items = ARGV[1], key('queue', ARGV[1] .. '\\0' .. ARGV[2]), ARGV[3] - 1, {}
for _, item_id in ipairs(last >= 0 and call('LRANGE', queue, 0, last) or {}) do
  table.insert(items, call('HGET', key('items', id), item_id))
end
return items
"""

FIND = """
local name, last, matches = ARGV[1], ARGV[2] - 1, {}
for _, id in ipairs(last >= 0 and call('ZREVRANGE', key('index', name), 0, last) or {}) do
  table.insert(matches, {id, call('HGET', key('keys', id), name)})
end
return matches
"""

CONVERT_JOB = """
local id, name, index_key, version, updated = unpack(ARGV, 1, 5)
if call('HEXISTS', key('jobs', id), name) == 0 then return end  -- another process was first
if index_key ~= '' then add_key(id, index_key, version, updated) end
add_work(read_work(6))
cancel(id, name)
"""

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
