-- For wrk: posts one invoice again and again, each time under a new number.
local before, after
local count = 0

function init(arguments)
   wrk.method = "POST"
   wrk.headers["Authorization"] = "Bearer " .. arguments[1]
   local text = assert(io.open(arguments[2])):read("*a")
   local from, to = text:find(arguments[3], 1, true)
   before, after = text:sub(1, from - 1), text:sub(to + 1)
end

function request()
   count = count + 1
   return wrk.format(nil, nil, nil, before .. "FV/" .. count .. after)
end

function done(summary, latency)
   local errors = summary.errors
   print(string.format(
      "%.0f a second, 99th percentile %.0f ms, %d errors",
      summary.requests / summary.duration * 1e6,
      latency:percentile(99) / 1000,
      errors.connect + errors.read + errors.write + errors.status + errors.timeout
   ))
end
