#include "json.hpp"

#include <graft/command_line.hpp>

namespace graft {

void print_json(const std::vector<JsonField>& fields) {
  Json object = Json::object();
  for (const JsonField& field : fields) {
    std::visit([&](const auto& value) { object[field.name] = value; }, field.value);
  }
  print_document(object);
}

}  // namespace graft
