#include "core/graph/facts.h"

bool az_facts_set_body(struct az_facts *facts, json_t *body, struct az_error *err) {
  if (!az_json_set(&facts->body, body, err)) return false;
  facts->marks = az_value_marks(body);
  return true;
}

void az_sighting_clear(struct az_sighting *sighting) {
  json_decref(sighting->answer);
  json_decref(sighting->version);
  *sighting = (struct az_sighting){0};
}

void az_facts_clear(struct az_facts *facts) {
  json_decref(facts->body);
  json_decref(facts->location);
  az_sighting_clear(&facts->sighting);
  *facts = (struct az_facts){0};
}

void az_sighting_copy(struct az_sighting *to, const struct az_sighting *from) {
  az_sighting_clear(to);
  *to = *from;
  json_incref(to->answer);
  json_incref(to->version);
}

void az_facts_copy(struct az_facts *to, const struct az_facts *from) {
  az_facts_clear(to);
  *to = *from;
  json_incref(to->body);
  json_incref(to->location);
  json_incref(to->sighting.answer);
  json_incref(to->sighting.version);
}
