-- The engine's guards, for disable_guards.lua: each is disabled by putting `without` in the place of `text`.
local function guard(name, file, text, without)
  return { name = name, file = "src/core/" .. file, text = text, without = without }
end

-- A guard that is disabled by making a condition true or false.
local function forced(name, file, condition, value)
  return guard(name, file, condition, ("((%s) %s)"):format(condition, value and "|| true" or "&& false"))
end

local guards = {
  guard("a plan is confirmed", "run/run.c", "asks ? order->confirm", "false && asks ? order->confirm"),
  forced("a replacement needs allowReplace", "plan/planner.c", "plan->intent.allow_replace", true),
  forced("a stale saved plan is refused", "plan/saved.c", "differences.size == 0", true),
  forced(
    "a secret of a saved plan is compared",
    "plan/saved_steps.c",
    "!az_value_holds(body, AZ_SECRET)",
    true
  ),
  forced("protect refuses a delete", "plan/guards.c", "!declared && !recorded", true),
  forced(
    "a safeguard holds before its write",
    "apply/records.c",
    "!resource->protect && !resource->retain",
    true
  ),
  guard("retainOnDelete forgets", "plan/removals.c", "if (retained) return", "if (false) return"),
  forced(
    "retainOnDelete refuses a replacement",
    "plan/guards.c",
    "retained && az_removal_comes_back(step)",
    false
  ),
  forced(
    "a container keeps what is still declared",
    "plan/guards.c",
    "taker_comes_back && az_verb_makes(step->verb) && !must_stay(plan, step, id)",
    true
  ),
  forced(
    "a later round writes what was confirmed",
    "plan/confine.c",
    "step->progress != AZ_STEP_UNDECIDED",
    true
  ),
  guard(
    "a late id holds back the deletes",
    "plan/rounds.c",
    "step) step->deferred = true",
    "step) (void)step"
  ),
  guard(
    "what a template names stays",
    "plan/handovers.c",
    "if (names_it) return",
    "if (false && names_it) return"
  ),
  guard("a container keeps other people's", "plan/guards.c", "if (count == 0) return", "if (true) return"),
  guard(
    "force takes only what was shown",
    "apply/gate.c",
    "plan->intent.force && !step->contents_known",
    "plan->intent.force"
  ),
  forced("a target spares what others use", "plan/guards.c", "!goes || az_removal_comes_back(used)", true),
  forced(
    "a .get forgets",
    "plan/removals.c",
    "!comes_back && az_map_get(&graph_of(sorter)->read_ids, record->id)",
    false
  ),
  guard("the gate refuses a takeover", "apply/gate.c", "return is_ours || ", "return true || "),
  guard("an update makes nothing", "apply/gate.c", "return !was_there || ", "return true || "),
  forced("what was let go is remembered", "state/owners.c", "fate != AZ_RELEASED", true),
  guard(
    "an update keeps other people's members",
    "providers/arm/compare.c",
    "if (!goes && json_array_append(staying",
    "if (false && json_array_append(staying"
  ),
  forced(
    "an update keeps other people's properties",
    "model/diff/carry.c",
    "says_nothing && az_is_absent(place->baseline)",
    true
  ),
  guard(
    "a list keeps what a late id may claim",
    "providers/arm/compare.c",
    "if (wanted && !az_json_append(&out->held",
    "if (false && !az_json_append(&out->held"
  ),
  forced("an action runs once", "plan/draft.c", "status != AZ_CALL_DONE", true),
  guard(
    "the journal is written before a change",
    "apply/gate.c",
    "az_task_park(&attempt->job.task, &attempt->applier->unsynced)",
    "stage_send(&attempt->job.task, &(struct az_error){0})"
  ),
  forced(
    "only the resource's own 404 means gone",
    "providers/arm/answers.c",
    "!az_text_among(err->code, UNSEEN_PLACE)",
    true
  ),
  forced("records are sealed", "state/record.c", "value && seal && (field->traits & SEALED)", false),
  forced("a new secret leaves old records", "apply/records.c", "!az_redactor_knows_any(redactor)", true),
  guard(
    "errors are redacted",
    "graph/notes.c",
    "az_redact(notes->redactor, err->message, &message)",
    "az_buf_puts(&message, err->message)"
  ),
}

-- The histories reach these too seldom, or another guard stands behind them there. Specs must notice instead.
local LEFT_TO_SPECS = {
  ["a .get forgets"] = "spec/plan/late_ids_spec.lua",
  ["an update makes nothing"] = "spec/apply/last_checks_spec.lua",
  ["what was let go is remembered"] = "spec/plan/guests_spec.lua",
  ["errors are redacted"] = "spec/provider",
}
for _, each in ipairs(guards) do
  each.specs = LEFT_TO_SPECS[each.name]
end

return guards
